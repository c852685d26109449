#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

namespace ptxrun::sim {

struct Stream;

// A place in a stream: reached once that much of its work is done.
struct Milestone {
  std::shared_ptr<Stream> stream;  // Null for a place that is always reached.
  uint64_t count = 0;

  bool reached() const;
};

struct Work {
  enum class Kind : uint8_t { operation, timestamp, ordering };

  Kind kind = Kind::ordering;
  std::function<void()> run;
  std::function<bool()> can_start;  // Always, if it is empty.
};

struct Stream {
  bool is_blocking = false;  // Ordered against the default stream.
  std::deque<Work> queue;
  uint64_t done = 0;
};

inline bool Milestone::reached() const { return stream == nullptr || stream->done >= count; }

// All streams' work. Nothing runs until it is waited for, and then in a seeded order among those that are legal.
class WorkQueue {
 public:
  explicit WorkQueue(uint64_t seed) : random_(seed) {}
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;
  ~WorkQueue() { abandon(); }

  const std::shared_ptr<Stream>& default_stream() const { return default_stream_; }
  // Returns the place after the work.
  Milestone submit(const std::shared_ptr<Stream>& stream, Work work);
  static Milestone end_of(const std::shared_ptr<Stream>& stream) {
    return {stream, stream->done + stream->queue.size()};
  }
  std::vector<Milestone> ends_of_all() const;

  // Runs a little of one stream's work. Returns false if none can start.
  bool step();
  void abandon();

 private:
  void push(const std::shared_ptr<Stream>& stream, Work work);
  uint64_t next_random();

  uint64_t random_;
  std::shared_ptr<Stream> default_stream_ = std::make_shared<Stream>();
  std::vector<std::shared_ptr<Stream>> busy_;
  const Stream* previous_ = nullptr;
};

// Work that only holds its stream back.
Work wait_for(Milestone milestone);

}  // namespace ptxrun::sim

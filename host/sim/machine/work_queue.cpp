#include "sim/machine/work_queue.h"

#include <algorithm>

namespace ptxrun::sim {
namespace {

// Whether the queue starts with an operation between two timestamps.
bool starts_with_timed_operation(const std::deque<Work>& queue) {
  return queue.size() >= 3 && queue[0].kind == Work::Kind::timestamp && queue[1].kind == Work::Kind::operation &&
         queue[2].kind == Work::Kind::timestamp;
}

}  // namespace

Work wait_for(Milestone milestone) {
  return {.can_start = [milestone = std::move(milestone)] { return milestone.reached(); }};
}

Milestone WorkQueue::submit(const std::shared_ptr<Stream>& stream, Work work) {
  if (stream == default_stream_) {
    for (const Milestone& end : ends_of_all()) {
      if (end.stream->is_blocking) push(stream, wait_for(end));
    }
  } else if (stream->is_blocking && !default_stream_->queue.empty()) {
    push(stream, wait_for(end_of(default_stream_)));
  }
  push(stream, std::move(work));
  return end_of(stream);
}

void WorkQueue::push(const std::shared_ptr<Stream>& stream, Work work) {
  if (stream->queue.empty()) busy_.push_back(stream);
  stream->queue.push_back(std::move(work));
}

std::vector<Milestone> WorkQueue::ends_of_all() const {
  std::vector<Milestone> ends(busy_.size());
  std::ranges::transform(busy_, ends.begin(), end_of);
  return ends;
}

bool WorkQueue::step() {
  std::vector<std::shared_ptr<Stream>> ready;
  for (const auto& stream : busy_) {
    const Work& next = stream->queue.front();
    if (!next.can_start || next.can_start()) ready.push_back(stream);
  }
  if (ready.empty()) return false;
  // Staying with one stream lets it get far ahead of another, which an even choice would seldom do.
  auto chosen = std::ranges::find(ready, previous_, &std::shared_ptr<Stream>::get);
  if (chosen == ready.end() || next_random() % 4 == 0)
    chosen = ready.begin() + static_cast<ptrdiff_t>(next_random() % ready.size());
  Stream& stream = **chosen;
  previous_ = &stream;
  // No other stream's work comes between a pair of events, so that they time their operation alone.
  for (int left = starts_with_timed_operation(stream.queue) ? 3 : 1; left > 0; --left) {
    if (stream.queue.front().run) stream.queue.front().run();
    stream.queue.pop_front();
    ++stream.done;
  }
  if (stream.queue.empty()) {
    std::erase(busy_, *chosen);
    previous_ = nullptr;
  }
  return true;
}

void WorkQueue::abandon() {
  for (const auto& stream : busy_) {
    stream->done += stream->queue.size();
    stream->queue.clear();
  }
  busy_.clear();
  previous_ = nullptr;
}

// SplitMix64.
uint64_t WorkQueue::next_random() {
  uint64_t bits = random_ += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

}  // namespace ptxrun::sim

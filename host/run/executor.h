#pragma once

#include <vector>

#include "cuda/context.h"
#include "plan/plan.h"
#include "run/commands.h"
#include "run/gate.h"
#include "run/timing.h"

namespace ptxrun::run {

// Queues a plan's operations on their streams, with their waits and an event pair around each.
class Executor {
 public:
  Executor(const cuda::Context& context, const plan::Plan& plan, const std::vector<cuda::Stream>& streams,
           Commands& commands);

  // Returns when the device is idle again.
  Timing execute();

 private:
  // A run of operations that are all timed or all untimed. Each ends before the next begins.
  struct Phase {
    uint32_t begin = 0;
    uint32_t end = 0;
    cuda::Event origin;
  };
  // An event between a programmatic launch and the kernel before it would keep them from overlapping, so such a chain
  // shares one pair: its first launch records the start, and its last the end.
  struct EventPair {
    cuda::Event start;
    cuda::Event end;
    uint32_t first = 0;
    uint32_t last = 0;
  };

  void create_events();
  void submit(const Phase& phase, Timing& timing);
  void submit_operation(uint32_t index);
  void read_times(const Phase& phase, Timing& timing) const;
  double microseconds_between(const cuda::Event& from, const cuda::Event& to) const;
  CUstream stream_of(uint32_t operation) const { return streams_[plan_.operations[operation].stream].get(); }

  const cuda::Context& context_;
  const plan::Plan& plan_;
  const std::vector<cuda::Stream>& streams_;
  Commands& commands_;
  std::vector<Phase> phases_;
  std::vector<EventPair> events_;
  std::vector<uint32_t> pair_of_;  // For each operation.
  Gate gate_;
};

}  // namespace ptxrun::run

#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "cuda/context.h"
#include "cuda/cupti.h"
#include "plan/plan.h"
#include "run/submit/gate.h"
#include "run/submit/submitter.h"
#include "run/timing.h"

namespace ptxrun::run {

// Executes a plan's operations behind a gate, and times them.
class Executor {
 public:
  // `trace` is for Timer::cupti, and must outlive this.
  Executor(const cuda::Context& context, const plan::Plan& plan, const std::vector<cuda::Stream>& streams,
           Commands& commands, const Method& method, cuda::ActivityTrace* trace);

  // Returns when the device is idle again; nothing if CUPTI's records do not match the commands one to one.
  // `follow_up` may queue more before the last wait.
  std::optional<Timing> execute(const std::function<void()>& follow_up = {});
  // Likewise for the timed operations, and only those untimed ones that they depend on. Calls `prepare` just before.
  std::optional<Timing> execute_timed(const std::function<void()>& prepare);
  // Safe from another thread while `execute` runs. Only the events timer can tell.
  std::optional<uint32_t> first_unfinished() const;
  // The host's time for capturing and instantiating, in graph mode.
  std::optional<double> graph_build_ms() const { return graph_build_ms_; }

 private:
  // A run of operations that are all timed or all untimed. Each ends before the next begins.
  struct Phase {
    uint32_t begin = 0;
    uint32_t end = 0;
    std::vector<CUstream> streams;  // Those that it runs on; the gate holds the first.
    // Each event costs the GPU time, so a stream has none where its waits already tie it to the others.
    std::vector<CUstream> starters;  // Those that begin with no wait, and so must wait for the origin.
    std::vector<CUstream> enders;    // Those whose last operation nothing awaits.
    cuda::Event origin;
    std::vector<cuda::Event> finishes;  // For each of the enders, where only the total is timed.
    cuda::GraphExec graph;
    Submitter::CommandOwners owners;
  };

  void find_streams(Phase& phase) const;
  void build(Phase& phase);
  bool execute(Phase& phase, Timing& timing, const std::function<void()>& follow_up = {});
  void submit(Phase& phase, Timing& timing);
  void submit_directly(Phase& phase, Timing& timing);
  void read_events(const Phase& phase, Timing& timing) const;
  bool read_trace(const Phase& phase, Timing& timing);
  double microseconds_between(const cuda::Event& from, const cuda::Event& to) const;

  const cuda::Context& context_;
  const plan::Plan& plan_;

  Method method_;
  cuda::ActivityTrace* trace_;
  Submitter submitter_;
  std::vector<Phase> phases_;
  std::optional<double> graph_build_ms_;
  bool needs_prologue_;
  cuda::Tracing tracing_;
  uint64_t zero_ns_ = 0;  // CUPTI's clock counts from 1970, which is too far for a double to hold nanoseconds.
  Gate gate_;
};

}  // namespace ptxrun::run

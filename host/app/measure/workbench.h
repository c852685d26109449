#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "app/measure/candidate.h"
#include "app/options.h"
#include "app/supervisor.h"
#include "run/baseline.h"
#include "run/runner.h"
#include "run/sampler.h"

namespace ptxrun::app {

// A candidate that is loaded, and has given the right results so far.
struct Contender {
  uint64_t index = 0;
  plan::Plan plan;
  std::optional<run::Runner> runner;
  run::Timing timing;  // Of its latest full run.

  run::FinalData final_data() {
    return [this](uint32_t buffer) { return runner->final_data(buffer); };
  }
};

using Contenders = std::vector<std::unique_ptr<Contender>>;

// The worker's side of bench, compare and sweep. It keeps the record's results up to date, and the supervisor too.
// A fault is thrown, with the supervisor focused on its result; any other failure of a candidate stays in its result.
class Workbench {
 public:
  Workbench(const spec::Spec& spec, const Options& options, const Supervisor& supervisor, record::Record& record);

  const cuda::Device& device() const { return context_.device(); }

  // Plans, loads, runs and checks a candidate. Null if that fails, or has failed in an earlier worker.
  std::unique_ptr<Contender> prepare(const Candidate& candidate);
  // Later candidates must leave the same data as this one, which was the last to be prepared.
  void set_baseline(Contender& contender);
  // Samples them side by side and checks them again, dropping any that are now wrong. `title` is for the status line.
  void measure(Contenders& contenders, double default_budget_seconds, const std::string& title);
  // Makes the record's operations, checks and modules those of this one's latest full run.
  void describe(const Contender& contender);

 private:
  bool attempt(uint64_t index, const std::function<void(record::Result&)>& action);
  void load(const Candidate& candidate, Contender& contender, record::Result& result);
  void run_and_check(Contender& contender, record::Result& result);
  void drop_printed() const;
  void keep_samples(const Contenders& contenders, const run::Samples& samples);

  const spec::Spec& spec_;
  const Options& options_;
  const Supervisor& supervisor_;
  record::Record& record_;
  cuda::Context context_;
  run::MemoryPool pool_;
  std::optional<run::Sampler> sampler_;  // None on the simulator.
  std::optional<run::Baseline> baseline_;
  std::optional<run::Timer> recorded_timer_;
  std::shared_ptr<cuda::ActivityTrace> trace_;  // Kept between candidates, since starting CUPTI is slow.
};

}  // namespace ptxrun::app

#pragma once

#include <map>
#include <optional>

#include "api/settings.h"
#include "record/record.h"
#include "run/runner.h"

namespace ptxrun::api {

using BoundOutputs = std::map<std::string, std::span<std::byte>, std::less<>>;

// A spec that is planned, compiled and allocated under one set of settings and sizes.
class LoadedSpec {
 public:
  // `record` describes the spec and the device, and gets what loading finds out, whether or not it gets through.
  LoadedSpec(const cuda::Context& context, const spec::Spec& spec, const Settings& settings,
             const plan::GivenBuffers& inputs, record::Record& record);

  const plan::Plan& plan() const { return plan_; }

  // Refuses one of the wrong size.
  void aim_at(const BoundOutputs& outputs);
  // Returns the checks.
  const std::vector<record::Check>& run();
  // Adds the operations and the last run's results. Kept out of `run`, since few callers want it each time.
  void describe(record::Record& record);

 private:
  data::Array final_data(uint32_t buffer);
  bool outputs_overlap_inputs() const;
  void fetch_late();

  const cuda::Context& context_;
  const plan::GivenBuffers& inputs_;
  Settings settings_;
  plan::Plan plan_;
  run::Runner runner_;
  std::vector<run::Runner::Fetch> fetches_;
  bool are_fetched_ = false;
  std::optional<run::Timing> timing_;
  std::vector<record::Check> checks_;
  std::vector<record::Output> outputs_;
  record::Record warnings_;  // The simulator tells each only once.
};

}  // namespace ptxrun::api

#include "run/cross_check.h"

#include <algorithm>

#include "run/baseline.h"
#include "run/describe.h"
#include "run/runner.h"

namespace ptxrun::run {

void cross_check(const cuda::Context& simulator, const plan::Plan& plan, const FinalData& final_data,
                 const Announce& announce, record::Record& record) {
  Runner runner(simulator, plan,
                [&](const Activity& activity) { announce({activity.kind, activity.text + " on the simulator"}); });
  record::Record simulated;
  record_operations(plan, simulated);
  record_timing(runner.run(), simulator.driver(), simulated);

  const Baseline reference(plan, [&](uint32_t buffer) { return runner.final_data(buffer); }, Baseline::Coverage::all);
  const auto tolerance_of = [&](uint32_t buffer) {
    const auto expectation = std::ranges::find(plan.expectations, buffer, &plan::Expectation::buffer);
    return expectation != plan.expectations.end() ? expectation->tolerance : data::Tolerance{.nan = true};
  };
  Diagnostics diagnostics;
  record::CrossCheck& against = record.against.emplace();
  against.checks = reference.check(plan, final_data, tolerance_of, diagnostics);
  against.simulator_us = simulated.total_us;
  for (const record::Operation& operation : simulated.operations) against.instructions += operation.instructions;
  for (record::Check& check : against.checks) {
    check.against_baseline = false;
    if (!check.passed) record.status = Status::mismatch;
  }
  record.diagnostics.insert(record.diagnostics.end(), simulated.diagnostics.begin(), simulated.diagnostics.end());
}

}  // namespace ptxrun::run

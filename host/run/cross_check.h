#pragma once

#include "cuda/context.h"
#include "plan/plan.h"
#include "record/record.h"
#include "run/activity.h"
#include "run/results.h"

namespace ptxrun::run {

// Runs the plan on the simulator too, and holds every buffer of `final_data` to what that leaves, within the tolerance
// of the buffer's expectation, or exactly if it has none.
void cross_check(const cuda::Context& simulator, const plan::Plan& plan, const FinalData& final_data,
                 const Announce& announce, record::Record& record);

}  // namespace ptxrun::run

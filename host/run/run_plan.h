#pragma once

#include <cstdint>

#include "cuda/context.h"
#include "plan/plan.h"
#include "record/record.h"
#include "run/activity.h"
#include "run/method.h"

namespace ptxrun::run {

// Runs and checks the plan `repetitions` times, or until a check fails, then writes its outputs. Completes `record`,
// which describes the plan, as far as it gets.
void run_plan(const cuda::Context& context, const plan::Plan& plan, const Method& method, uint64_t repetitions,
              const Announce& announce, record::Record& record);

}  // namespace ptxrun::run

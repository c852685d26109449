#pragma once

#include <cstdint>

#include "cuda/context.h"
#include "plan/plan.h"
#include "record/record.h"
#include "run/activity.h"
#include "run/method.h"

namespace ptxrun::run {

struct RunOptions {
  Method method;
  uint64_t repetitions = 1;
  const cuda::Context* against = nullptr;  // The simulator, to compare the last repetition with.
  bool guard = false;                      // The simulator always checks every access, so this is for a GPU.
};

// Runs and checks the plan as often as asked, or until a check fails, then writes its outputs. Completes `record`,
// which describes the plan, as far as it gets.
void run_plan(const cuda::Context& context, const plan::Plan& plan, const RunOptions& options, const Announce& announce,
              record::Record& record);

}  // namespace ptxrun::run

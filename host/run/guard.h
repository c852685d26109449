#pragma once

#include "cuda/context.h"
#include "plan/plan.h"
#include "run/activity.h"

namespace ptxrun::run {

// Runs the plan on a GPU one operation at a time, several times over, and throws a fault that names the launch and the
// buffer if a kernel reaches outside a buffer or changes what it may only read.
//
// The first pass surrounds every buffer with canaries, which tell exactly where a stray write lands. Only an unmapped
// page shows a stray read, and the GPU does not say which page it was; so each later pass puts one end of one buffer
// against such a page.
void run_guarded(const cuda::Context& context, const plan::Plan& plan, const Announce& announce);

}  // namespace ptxrun::run

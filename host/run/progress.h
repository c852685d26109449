#pragma once

#include "cuda/context.h"
#include "plan/plan.h"
#include "run/activity.h"

namespace ptxrun::run {

// While it lives, announces how far the simulator has got with a long launch.
class ProgressWatch {
 public:
  ProgressWatch(const cuda::Context& context, const plan::Plan& plan, const Announce& announce);
  ProgressWatch(const ProgressWatch&) = delete;
  ProgressWatch& operator=(const ProgressWatch&) = delete;
  ~ProgressWatch();

 private:
  cuda::SimulatorHooks* simulator_;
};

}  // namespace ptxrun::run

#pragma once

#include <functional>
#include <optional>
#include <thread>

#include "cuda/context.h"
#include "plan/plan.h"
#include "run/activity.h"

namespace ptxrun::run {

// While it lives, announces which operation a long run has got to, so that a hang can be named.
class ProgressWatch {
 public:
  // On a GPU it asks `first_unfinished`, from another thread.
  ProgressWatch(const cuda::Context& context, const plan::Plan& plan, const Announce& announce,
                std::function<std::optional<uint32_t>()> first_unfinished);
  ProgressWatch(const ProgressWatch&) = delete;
  ProgressWatch& operator=(const ProgressWatch&) = delete;
  ~ProgressWatch();

 private:
  cuda::SimulatorHooks* simulator_;
  std::jthread spotter_;
};

}  // namespace ptxrun::run

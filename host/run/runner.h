#pragma once

#include <vector>

#include "cuda/context.h"
#include "plan/plan.h"
#include "run/activity.h"
#include "run/buffers.h"
#include "run/commands.h"
#include "run/executor.h"

#include "run/modules.h"

namespace ptxrun::run {

// Loads and allocates once, then runs a plan any number of times. The context and the plan must outlive it.
class Runner {
 public:
  Runner(const cuda::Context& context, const plan::Plan& plan, Announce announce);

  // Each run starts from the initial data.
  Timing run();

  // Valid until the next run.
  data::Array final_data(uint32_t buffer) { return buffers_.final_data(buffer); }
  const Modules& modules() const { return modules_; }

 private:
  Error blame_launch(Error fault) const;

  const cuda::Context& context_;
  const plan::Plan& plan_;
  Announce announce_;
  std::string launched_names_;
  Modules modules_;
  std::vector<cuda::Stream> streams_;

  Buffers buffers_;
  Commands commands_;
  Executor executor_;
  bool has_run_ = false;
};

}  // namespace ptxrun::run

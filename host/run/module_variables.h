#pragma once

#include <vector>

#include "cuda/context.h"
#include "plan/plan.h"
#include "run/modules.h"

namespace ptxrun::run {

// The values that the modules' writable variables were loaded with, so that each repetition starts from them.
class ModuleVariables {
 public:
  ModuleVariables(const cuda::Context& context, const plan::Plan& plan, const Modules& modules, CUstream stream);

  // Queues the copies on the stream.
  void restore() const;

 private:
  struct Saved {
    CUdeviceptr variable = 0;
    size_t bytes = 0;
    cuda::DeviceMemory copy;
  };

  const cuda::Context& context_;
  CUstream stream_;
  std::vector<Saved> saved_;
};

}  // namespace ptxrun::run

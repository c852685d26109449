#pragma once

#include <cuda.h>

#include <utility>

#include "base/diagnostic.h"

namespace ptxrun::sim {

// A kernel's fault, or code that the simulator cannot run, with the driver's code for it.
class KernelError : public Error {
 public:
  KernelError(CUresult code, Error error) : Error(std::move(error)), code_(code) {}

  CUresult code() const { return code_; }

 private:
  CUresult code_;
};

}  // namespace ptxrun::sim

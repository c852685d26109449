#pragma once

#include <fmt/core.h>

#include <string>

#include "base/diagnostic.h"
#include "cuda/driver.h"

namespace ptxrun::cuda {

// Whether `result` is a kernel's fault. Any later call reports it, and only a new process clears it.
bool is_fault(CUresult result);

// "an illegal memory access was encountered (CUDA_ERROR_ILLEGAL_ADDRESS)".
std::string describe(const Driver& driver, CUresult result);

// `action` says what was being done: "allocating 4 MiB for 'x'".
Error driver_error(const Driver& driver, CUresult result, const std::string& action);

// The action's text is made only on failure.
template <typename... Arguments>
void check(const Driver& driver, CUresult result, fmt::format_string<Arguments...> action, Arguments&&... arguments) {
  if (result != CUDA_SUCCESS)
    throw driver_error(driver, result, fmt::format(action, std::forward<Arguments>(arguments)...));
}

}  // namespace ptxrun::cuda

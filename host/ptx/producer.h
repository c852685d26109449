#pragma once

#include "ptx/module.h"

namespace ptxrun::ptx {

// Guesses at the compiler behind a kernel, good for advice and for nothing that must be right.
bool is_from_triton(const Module& module, const Function& kernel);
bool is_from_numba(const Function& kernel);

}  // namespace ptxrun::ptx

#pragma once

#include <cstdint>

#include "cuda/driver.h"

namespace ptxrun::sim {

struct Options {
  uint64_t seed = 0;          // Picks among the legal orders of queued work.
  uint64_t failing_call = 0;  // That driver call, counted from 1, fails; 0 for none.
  bool wide_vectors = true;   // Use AVX2 and FMA where the processor has them. Results are the same either way.
};

// The driver table of the simulated machine. As with libcuda, there is one machine for the process.
const cuda::Driver& driver();

// Starts the machine afresh, as a new process would: no handles, no sticky error.
void reset(const Options& options = {});

// Allocations, modules, streams, events and context references that have not been released.
uint64_t live_handles();
// Driver calls since the last reset.
uint64_t call_count();

}  // namespace ptxrun::sim

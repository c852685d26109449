#pragma once

#include "sim/exec/block.h"

namespace ptxrun::sim {

struct SharedWindow {
  Block* owner;    // Another block of the cluster, for distributed shared memory.
  uint64_t start;  // The shared address of the owner's first byte.
};

// Whose shared memory `address`, in the shared state space, lies in.
inline SharedWindow shared_window_of(Block& block, uint64_t /*address*/) { return {&block, kSharedStart}; }

}  // namespace ptxrun::sim

#pragma once

#include <array>
#include <vector>

#include "sim/isa/families.h"

namespace ptxrun::sim {

// A cp.async that has read its source, and not yet written to shared memory.
struct QueuedCopy {
  const Op* op = nullptr;
  uint64_t destination = 0;
  uint64_t group = 0;
  std::array<std::byte, 16> bytes{};
};

// Removes the thread's copies from its queue, for something else to complete.
std::vector<QueuedCopy> take_queued_copies(Warp& warp, unsigned lane);
void complete_copy(Warp& warp, unsigned lane, const QueuedCopy& copy);

// Takes .L2::cache_hint, whose operand comes last. Returns how many operands come before it.
size_t operands_before_cache_hint(Decoder& decoder);
// The whole address, offset included, in a wide row.
Value flat_address(Decoder& decoder, const ptx::Operand& operand, ptx::Space space);

}  // namespace ptxrun::sim

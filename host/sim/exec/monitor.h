#pragma once

#include <cstdint>
#include <vector>

#include "sim/exec/program.h"

namespace ptxrun::sim {

class Block;
class LaunchMonitor;

// Counts what one block does, and checks its memory accesses. Whatever orders accesses must tell it so.
class BlockMonitor {
 public:
  explicit BlockMonitor(Block& block);

  void start();
  // Adds the block's counts and warnings to the launch's.
  void finish();

  void count(uint32_t segment, uint64_t lanes) { visits_[segment] += lanes; }

  // These warps have met at a barrier, whether they waited or only arrived.
  void on_barrier(Mask warps);
  void on_warp_sync(const Warp& warp, Mask lanes);
  // What lanes did before a release happens before what lanes do after a later acquire of the same `object`, such as
  // an mbarrier's shared address.
  void release(const Warp& warp, Mask lanes, uint64_t object);
  void acquire(const Warp& warp, Mask lanes, uint64_t object);

 private:
  Block& block_;
  std::vector<uint64_t> visits_;  // Lanes, for each segment.
};

}  // namespace ptxrun::sim

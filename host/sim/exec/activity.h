#pragma once

#include "sim/exec/program.h"

namespace ptxrun::sim {

constexpr uint64_t mix_hash(uint64_t hash, uint64_t value) { return (hash ^ hash >> 29 ^ value) * 0x9E3779B97F4A7C15; }

// What a block has been doing, from which a Watchdog tells work from waiting.
struct Activity {
  // A warp ran `segment` while it was watched.
  [[gnu::noinline]] void note(const Segment& segment, const Warp& by, Mask lanes);
  void note_clock() {
    has_effects = true;
    steps_at_clock = steps;
  }

  uint64_t steps = 0;  // Instructions of warps, whatever their lanes.
  uint64_t steps_at_clock = 0;
  bool is_watched = false;

  // Since the watch began.
  bool has_effects = false;  // It did something that its registers may not show.
  bool polls = false;        // It read memory as one does that expects another block to write there.
  const Warp* warp = nullptr;
  unsigned lane = 0;
  const ptx::Instruction* place = nullptr;  // Where that thread was: an mbarrier's wait, or else a branch.
};

}  // namespace ptxrun::sim

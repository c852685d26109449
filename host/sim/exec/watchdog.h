#pragma once

#include <span>

#include "sim/exec/cluster.h"

namespace ptxrun::sim {

// The instructions that a block's warps may run without reading a clock. Tests lower it.
inline constexpr uint64_t kStepBudget = uint64_t{1} << 30;
void set_step_budget(uint64_t steps);

// Watches clusters that run together, for a few turns at a time and ever more rarely, to see if they get anywhere.
class Watchdog {
 public:
  enum class Verdict : uint8_t {
    working,
    waiting,    // Perhaps for a block that is not among them.
    stuck,      // They are in a state that they were in before, with memory as it was.
    exhausted,  // A block has spent its budget.
  };

  // Call it after each turn, with the same clusters until one finishes or another verdict than `working` is given.
  Verdict after_turn(std::span<const std::unique_ptr<Cluster>> clusters);
  // The fault, for a verdict of `stuck` or `exhausted`.
  [[noreturn]] void report(Verdict verdict) const;

 private:
  void begin_watch(uint64_t steps);
  Verdict judge();
  uint64_t fingerprint() const;

  std::vector<Block*> blocks_;  // Those being watched.
  uint64_t interval_ = 0;
  uint64_t next_watch_ = 0;
  uint64_t watch_length_ = 4;
  uint64_t turns_left_ = 0;
  uint64_t fingerprint_ = 0;
};

}  // namespace ptxrun::sim

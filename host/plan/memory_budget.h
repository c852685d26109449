#pragma once

#include <cstdint>

#include "base/source.h"

namespace ptxrun::plan {

// The limit on steps does not bound a plan's size: one step can have long names, many accesses, or a dependency on
// every stream. This turns such a plan into a refusal before the system kills the process for it.
class MemoryBudget {
 public:
  // A small machine lowers the limit, since the runner and the record each need as much again.
  explicit MemoryBudget(uint64_t limit);

  // `place` is the step that needs the memory.
  void spend(uint64_t bytes, Span place);
  void refund(uint64_t bytes) { spent_ -= bytes; }

 private:
  uint64_t limit_;
  bool is_machines_limit_;
  uint64_t spent_ = 0;
};

}  // namespace ptxrun::plan

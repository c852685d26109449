#pragma once

#include "sim/isa/families.h"

namespace ptxrun::sim {

// A function that the driver supplies.
struct SystemCall {
  std::string_view name;
  std::vector<ptx::Type> results;  // At most one.
  std::vector<ptx::Type> parameters;
  Handler run;       // Slots: the results, then the parameters. `op.immediate` points to the Heap.
  bool needs_order;  // Blocks must run on one worker.
};

// Null if there is none.
const SystemCall* find_system_call(std::string_view name);

}  // namespace ptxrun::sim

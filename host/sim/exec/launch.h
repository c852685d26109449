#pragma once

#include <vector>

#include "sim/exec/address_space.h"
#include "sim/exec/program.h"

namespace ptxrun::sim {

inline constexpr uint32_t kMultiprocessors = 132;

class LaunchMonitor;

struct Launch {
  const Program* program = nullptr;
  const AddressSpace* memory = nullptr;
  Dim3 grid{};
  Dim3 block{};
  uint32_t dynamic_shared_bytes = 0;
  std::vector<std::byte> parameters;
  LaunchMonitor* monitor = nullptr;
};

// Runs every block and returns the thread-instructions executed. A fault is thrown as a KernelError.
uint64_t run_grid(const Launch& launch);

}  // namespace ptxrun::sim

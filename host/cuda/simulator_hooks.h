#pragma once

#include <cuda.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"

namespace ptxrun::cuda {

// What the simulator can be told, and can tell, beyond the driver's interface.
class SimulatorHooks {
 public:
  struct Failure {
    std::optional<uint64_t> launch;       // The tag of the launch that failed.
    std::vector<Diagnostic> diagnostics;  // The cause first, at its line of PTX.
  };

  using Progress = std::function<void(uint64_t tag, uint64_t blocks_done, uint64_t blocks)>;

  virtual ~SimulatorHooks() = default;

  // Whether to look for races on shared memory, as it does at first.
  virtual void set_race_check(bool on) = 0;
  // Called a few times a second during a long launch, from any one thread at a time. It must not call the driver.
  virtual void set_progress(Progress progress) = 0;

  // Names let a report say "y[1024]" and "scale.ptx:40".
  virtual void name_allocation(CUdeviceptr start, std::string name, size_t element_size) = 0;
  virtual void name_next_module(std::string file) = 0;
  virtual void tag_next_launch(uint64_t tag) = 0;

  // Why the calling thread's last call failed: a kernel's fault, or an instruction that the simulator lacks.
  virtual std::optional<Failure> last_failure() = 0;
  // The thread-instructions that the latest finished launch with this tag executed.
  virtual uint64_t instruction_count(uint64_t tag) = 0;
};

}  // namespace ptxrun::cuda

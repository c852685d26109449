#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/os/system.h"

namespace ptxrun::cuda {

// When the device did one kernel, copy or fill, by its own clock.
struct DeviceInterval {
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;
  std::string kernel;  // Its name in its module; empty for a copy or a fill.
};

// Throws Status::error, with what to install, if there is none.
SharedLibrary open_cupti(int driver_version);

// To time kernels side by side, CUPTI adds code to each block, which slows a kernel of many short ones. Without that,
// it runs them one at a time.
enum class Tracing : uint8_t { off, serial, concurrent };

// Collects CUPTI's activity records while it lives.
class ActivityTrace {
 public:
  // CUPTI serves the whole process, so all users share one trace. Throws Status::error, with the reason, if CUPTI is
  // not installed or does not work with this driver.
  static std::shared_ptr<ActivityTrace> share(int driver_version);

  ActivityTrace(const ActivityTrace&) = delete;
  ActivityTrace& operator=(const ActivityTrace&) = delete;
  ~ActivityTrace();

  // It starts as `concurrent`.
  void set(Tracing tracing);

  // The commands that have finished since the last call, in the order of their submission.
  // With `may_be_busy`, some may stay for a later call; without, those still running are lost.
  std::vector<DeviceInterval> take(bool may_be_busy = false);

 private:
  explicit ActivityTrace(int driver_version);

  Tracing tracing_ = Tracing::off;
};

}  // namespace ptxrun::cuda

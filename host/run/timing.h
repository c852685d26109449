#pragma once

#include <optional>
#include <vector>

namespace ptxrun::run {

struct OperationTime {
  double start_us = 0;  // From the first operation's start.
  double duration_us = 0;
  bool gated = false;
};

struct Timing {
  std::vector<OperationTime> operations;
  std::optional<double> total_us;  // Nothing if no operation is timed.
};

}  // namespace ptxrun::run

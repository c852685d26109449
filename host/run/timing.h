#pragma once

#include <optional>
#include <vector>

namespace ptxrun::run {

struct OperationTime {
  std::optional<double> start_us;  // From the first operation's start. Nothing where only the total is timed.
  double duration_us = 0;
  bool gated = false;
  bool shares_time = false;  // It was timed together with a neighbour.
};

struct Timing {
  std::vector<OperationTime> operations;
  std::optional<double> total_us;  // Nothing if no operation is timed.
};

}  // namespace ptxrun::run

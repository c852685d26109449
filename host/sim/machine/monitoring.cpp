#include "sim/machine/monitoring.h"

namespace ptxrun::sim {

std::function<void()> monitored_run(Machine& machine, std::shared_ptr<Kernel> kernel, Launch launch) {
  const std::optional<uint64_t> tag = std::exchange(caller().next_launch_tag, std::nullopt);
  return [&machine, kernel = std::move(kernel), launch = std::move(launch), tag] {
    machine.running_launch = tag;
    const uint64_t instructions = run_grid(launch);
    if (tag) machine.instruction_counts[*tag] = instructions;
  };
}

}  // namespace ptxrun::sim

#pragma once

#include <functional>

#include "sim/exec/launch.h"
#include "sim/machine/machine.h"

namespace ptxrun::sim {

// The work of running `launch`, under what the calling thread has said of its next launch.
std::function<void()> monitored_run(Machine& machine, std::shared_ptr<Kernel> kernel, Launch launch);

}  // namespace ptxrun::sim

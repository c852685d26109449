#pragma once

#include <functional>
#include <map>
#include <string>

#include "plan/plan.h"
#include "record/record.h"
#include "run/activity.h"

namespace ptxrun::app {

using UsageByKernel = std::map<std::string, record::KernelUsage, std::less<>>;

// Compiles a module's PTX files for an H100, if the machine has ptxas. Its complaints are only warnings, since the
// driver that runs the module may be newer.
UsageByKernel compile_with_ptxas(const plan::Module& module, const run::Announce& announce, record::Record& record);

}  // namespace ptxrun::app

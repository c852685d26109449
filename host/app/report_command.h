#pragma once

#include "app/options.h"

namespace ptxrun::app {

// Shows saved records again and writes their reports. The exit code tells of that work, not of the recorded runs.
int report_command(const Options& options);

}  // namespace ptxrun::app

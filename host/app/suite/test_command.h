#pragma once

#include "app/options.h"

namespace ptxrun::app {

// Runs every spec in the operands, on one worker for as long as none spoils it. Returns the exit code.
int test_command(const Options& options);

}  // namespace ptxrun::app

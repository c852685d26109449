#pragma once

#include "app/options.h"

// Each returns the exit code.
namespace ptxrun::app {

int bench_command(const Options& options);
int compare_command(const Options& options);
int sweep_command(const Options& options);

}  // namespace ptxrun::app

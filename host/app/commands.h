#pragma once

#include "app/options.h"

// Each returns the exit code.
namespace ptxrun::app {

int run_command(const Options& options);
int check_command(const Options& options);
int inspect_command(const Options& options);
int init_command(const Options& options);
int devices_command(const Options& options);

}  // namespace ptxrun::app

#pragma once

#include <string>

#include "app/options.h"

namespace ptxrun::app {

bool names_saved_record(const std::string& path);

// The options' spec is the baseline's record, and their operands are the others. Returns the exit code.
int compare_saved_records(const Options& options);

}  // namespace ptxrun::app

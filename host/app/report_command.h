#pragma once

#include "app/options.h"
#include "record/record.h"

namespace ptxrun::app {

// Refuses a record that the reports could not rely on.
record::Record load_record(const std::string& path);

// Shows saved records again and writes their reports. The exit code tells of that work, not of the recorded runs.
int report_command(const Options& options);

}  // namespace ptxrun::app

#pragma once

#include "app/options.h"
#include "app/supervisor.h"
#include "record/record.h"

namespace ptxrun::app {

// Fills in the record's files, kernels and variables from the modules on the command line.
void inspect(const Options& options, const Supervisor& supervisor, record::Record& record);

}  // namespace ptxrun::app

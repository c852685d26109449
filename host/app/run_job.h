#pragma once

#include "app/options.h"
#include "app/supervisor.h"

namespace ptxrun::app {

// What `ptxrun run` does in its worker. The options must outlive the job.
Job run_job(const Options& options);

// A GPU reports a fault without saying whose it was. If the record has such a fault, this runs the spec again in a new
// worker, one operation at a time, and puts what that finds in its place.
void name_culprit(record::Record& record, const Options& options);

}  // namespace ptxrun::app

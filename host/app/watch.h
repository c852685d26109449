#pragma once

#include "app/task.h"

namespace ptxrun::app {

// Does the task, and again on the same context whenever the spec or a file that it names changes, until interrupted.
int watch(const Task& task, const Options& options);

}  // namespace ptxrun::app

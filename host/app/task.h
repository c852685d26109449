#pragma once

#include <functional>
#include <string>

#include "app/options.h"
#include "app/supervisor.h"

namespace ptxrun::app {

// A command, as work for a worker.
struct Task {
  std::string command;
  Job job;
  // In the parent, before a record is published.
  std::function<void(record::Record&)> conclude = [](record::Record& /*record*/) {};
};

// Does the task once, or on every change under --watch, and publishes its record. Where a worker fails over one of the
// record's results, that result takes the failure and a new worker goes on. Returns the exit code.
int perform(const Task& task, const Options& options);

}  // namespace ptxrun::app

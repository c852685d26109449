#pragma once

#include <functional>

#include "app/options.h"
#include "app/worker_output.h"
#include "base/worker_process.h"
#include "record/record.h"
#include "run/activity.h"

namespace ptxrun::app {

// A job's line to its supervisor.
class Supervisor {
 public:
  Supervisor(const WorkerProcess::Send& send, const WorkerOutput& output) : send_(send), output_(output) {}

  run::Announce announcer() const;
  // What to report if the worker does not live to say more.
  void checkpoint(const record::Record& record) const;
  // Moves what kernels have printed since the last call into the record. None may be running.
  void collect_printed(record::Record& record) const;

 private:
  const WorkerProcess::Send& send_;
  const WorkerOutput& output_;
};

// Fills in the record. What it throws becomes the record's status and diagnostics.
using Job = std::function<void(record::Record&, const Supervisor&)>;

struct Outcome {
  record::Record record;
  int interrupted_by = 0;  // The signal, if one cut the job short.
};

// Does `job` in a fresh worker process: a fault is sticky for a process, a hung kernel cannot be stopped, and the
// driver's compiler can crash. Whatever becomes of the worker, this returns a record that says so.
Outcome supervise(record::Record record, const Options& options, const Job& job);

}  // namespace ptxrun::app

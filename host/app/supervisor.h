#pragma once

#include <functional>

#include "app/options.h"
#include "base/worker_process.h"
#include "record/record.h"
#include "run/activity.h"

namespace ptxrun::app {

// A job's line to its supervisor.
class Supervisor {
 public:
  explicit Supervisor(const WorkerProcess::Send& send) : send_(send) {}

  run::Announce announcer() const;
  // What to report if the worker does not live to say more.
  void checkpoint(const record::Record& record) const;

 private:
  const WorkerProcess::Send& send_;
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

#include "app/task.h"

#include "app/publisher.h"
#include "app/watch.h"

namespace ptxrun::app {
namespace {

// Returns the record to go on from.
record::Record blame_focus(Outcome failed, const record::Record& fresh) {
  record::Result& result = failed.record.result_at(*failed.focus);
  result.discard_times();
  result.status = failed.record.status;
  result.diagnostics.insert(result.diagnostics.begin(), failed.record.diagnostics.begin(),
                            failed.record.diagnostics.end());
  record::Record next = fresh;
  next.results = std::move(failed.record.results);
  next.printed = std::move(failed.record.printed);
  return next;
}

}  // namespace

int perform(const Task& task, const Options& options) {
  if (options.watch) return watch(task, options);
  Publisher publisher(options);
  const record::Record fresh{.command = task.command, .spec = options.spec};
  Outcome outcome = supervise(fresh, options, task.job);
  while (outcome.focus && outcome.interrupted_by == 0)
    outcome = supervise(blame_focus(std::move(outcome), fresh), options, task.job);
  task.conclude(outcome.record);
  const int exit_code = publisher.publish(std::move(outcome.record));
  if (outcome.interrupted_by != 0) die_of(outcome.interrupted_by);
  return exit_code;
}

}  // namespace ptxrun::app

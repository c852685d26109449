#include "app/task.h"

#include "app/device_choice.h"
#include "app/publisher.h"
#include "app/watch.h"

namespace ptxrun::app {

int perform(const Task& task, const Options& options) {
  configure_simulator(options);
  if (options.watch) return watch(task, options);
  Publisher publisher(options);
  Outcome outcome = supervise({.command = task.command, .spec = options.spec}, options, task.job);
  while (outcome.blame_focus()) outcome = supervise(std::move(outcome.record), options, task.job);
  task.conclude(outcome.record);
  const int exit_code = publisher.publish(std::move(outcome.record));
  if (outcome.interrupted_by != 0) die_of(outcome.interrupted_by);
  return exit_code;
}

}  // namespace ptxrun::app

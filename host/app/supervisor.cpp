#include "app/supervisor.h"

#include <fmt/core.h>

#include <csignal>

#include "base/log.h"
#include "record/json.h"

namespace ptxrun::app {
namespace {

using Clock = std::chrono::steady_clock;
using ActivityKind = run::Activity::Kind;

// An activity's message has the activity's own kind.
constexpr char kCheckpointMessage = 'k';
constexpr char kResultMessage = 'r';

constexpr std::chrono::seconds kQuietCompileTime(2);

void work(record::Record record, const WorkerOutput& output, const Job& job, const WorkerProcess::Send& send) {
  output.capture();
  const Supervisor supervisor(send, output);
  try {
    job(record, supervisor);
  } catch (const Error& error) {
    record.fail(error);
  } catch (const std::bad_alloc&) {
    record.fail(Error(Status::error, "out of host memory"));
  } catch (const std::exception& error) {
    record.fail(Error(Status::error, fmt::format("an unexpected failure: {}", error.what())));
  }
  supervisor.collect_printed(record);
  send(kResultMessage, record::to_json(record));
}

Error death_of_worker(const WorkerProcess::Ended& ended, const run::Activity& activity) {
  if (ended.signal == SIGKILL) {
    return {Status::error, "the worker process was killed while " + activity.text,
            "the system does that when it runs out of memory"};
  }
  const std::string cause =
      ended.signal != 0 ? signal_name(ended.signal) : fmt::format("exit code {}", ended.exit_code);
  const std::string_view who =
      activity.kind == ActivityKind::compiling ? "the driver's compiler" : "the worker process";
  return {Status::fault, fmt::format("{} crashed ({}) while {}", who, cause, activity.text)};
}

Clock::time_point deadline_for(const run::Activity& activity, const Options& options) {
  constexpr double kLongestSeconds = 1e9;
  if (activity.kind == ActivityKind::compiling) return Clock::now() + kQuietCompileTime;
  if (activity.kind != ActivityKind::executing || options.timeout_seconds == 0) return Clock::time_point::max();
  const std::chrono::duration<double> limit(std::min(options.timeout_seconds, kLongestSeconds));
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(limit);
}

WorkerProcess::Event next_event(WorkerProcess& worker, WorkerOutput& output, Clock::time_point deadline) {
  constexpr std::chrono::milliseconds kRelayInterval(100);
  while (true) {
    WorkerProcess::Event event = worker.next_event(std::min(deadline, Clock::now() + kRelayInterval));
    output.relay_errors();
    if (!std::holds_alternative<WorkerProcess::TimedOut>(event) || Clock::now() >= deadline) return event;
  }
}

Outcome watch(record::Record record, const Options& options, const Job& job, WorkerOutput& output) {
  WorkerProcess worker([&](const WorkerProcess::Send& send) { work(record, output, job, send); });
  run::Activity activity{ActivityKind::preparing, "starting"};
  Clock::time_point deadline = Clock::time_point::max();
  std::string checkpoint;
  const auto cut_short = [&](const Error& error, int signal = 0) {
    if (!checkpoint.empty()) record = record::from_json(checkpoint, "the worker's message");
    record.fail(error);
    return Outcome{std::move(record), signal};
  };
  while (true) {
    WorkerProcess::Event event = next_event(worker, output, deadline);
    if (auto* message = std::get_if<WorkerProcess::Message>(&event)) {
      if (message->kind == kResultMessage) return {record::from_json(message->payload, "the worker's message")};
      if (message->kind == kCheckpointMessage) {
        checkpoint = std::move(message->payload);
        continue;
      }
      activity = {static_cast<ActivityKind>(message->kind), std::move(message->payload)};
      deadline = deadline_for(activity, options);
    } else if (const auto* ended = std::get_if<WorkerProcess::Ended>(&event)) {
      return cut_short(death_of_worker(*ended, activity));
    } else if (const auto* interrupted = std::get_if<WorkerProcess::Interrupted>(&event)) {
      return cut_short(
          {Status::error, fmt::format("stopped by {} while {}", signal_name(interrupted->signal), activity.text)},
          interrupted->signal);
    } else if (activity.kind == ActivityKind::compiling) {
      log_info(fmt::format("still {}; this is outside the timings and the time limit", activity.text));
      deadline = Clock::time_point::max();
    } else {
      return cut_short({Status::timeout,
                        fmt::format("out of time after {} s while {}", options.timeout_seconds, activity.text),
                        "if it is slow and not stuck, raise --timeout; 0 means no limit"});
    }
  }
}

}  // namespace

run::Announce Supervisor::announcer() const {
  return [&send = send_](const run::Activity& activity) {
    log_detail(activity.text);
    send(static_cast<char>(activity.kind), activity.text);
  };
}

void Supervisor::checkpoint(const record::Record& record) const { send_(kCheckpointMessage, record::to_json(record)); }

void Supervisor::collect_printed(record::Record& record) const { record.printed += output_.take_printed(); }

Outcome supervise(record::Record record, const Options& options, const Job& job) {
  WorkerOutput output;
  Outcome outcome = watch(std::move(record), options, job, output);
  output.finish(outcome.record);
  return outcome;
}

}  // namespace ptxrun::app

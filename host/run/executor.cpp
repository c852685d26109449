#include "run/executor.h"

#include <algorithm>
#include <cmath>

namespace ptxrun::run {
namespace {

// The driver's queues hold about 1,000 commands, and a call that finds one full blocks.
constexpr size_t kMostCommandsBehindGate = 900;

// Events count nanoseconds at best; further digits would be noise from the driver's floats.
double to_nanosecond(double microseconds) { return std::round(microseconds * 1000) / 1000; }

void set_total_and_zero(const plan::Plan& plan, Timing& timing) {
  if (timing.operations.empty()) return;
  const double zero = std::ranges::min(timing.operations, {}, &OperationTime::start_us).start_us;
  double first = INFINITY;
  double last = 0;
  for (size_t index = 0; index < timing.operations.size(); ++index) {
    OperationTime& time = timing.operations[index];
    time.start_us = to_nanosecond(time.start_us - zero);
    time.duration_us = to_nanosecond(time.duration_us);
    if (!plan.operations[index].timed) continue;
    first = std::min(first, time.start_us);
    last = std::max(last, time.start_us + time.duration_us);
    timing.total_us = to_nanosecond(last - first);
  }
}

}  // namespace

Executor::Executor(const cuda::Context& context, const plan::Plan& plan, const std::vector<cuda::Stream>& streams,
                   Commands& commands)
    : context_(context), plan_(plan), streams_(streams), commands_(commands), gate_(context) {
  for (uint32_t index = 0; index < plan.operations.size(); ++index) {
    if (index == 0 || plan.operations[index].timed != plan.operations[index - 1].timed) {
      phases_.push_back({.begin = index, .origin = context.create_event()});
    }
    phases_.back().end = index + 1;
  }
  create_events();
}

void Executor::create_events() {
  const std::vector<plan::Operation>& operations = plan_.operations;
  std::vector<bool> is_awaited(operations.size());
  std::vector<std::optional<uint32_t>> previous_launch(streams_.size());
  for (uint32_t index = 0; index < operations.size(); ++index) {
    const plan::Operation& operation = operations[index];
    for (const uint32_t earlier : operation.waits_for) is_awaited[pair_of_[earlier]] = true;
    const auto* launch = std::get_if<plan::Launch>(&operation.action);
    const auto previous =
        std::exchange(previous_launch[operation.stream], launch != nullptr ? std::optional(index) : std::nullopt);
    if (launch != nullptr && launch->programmatic && previous && operation.waits_for.empty() &&
        !is_awaited[pair_of_[*previous]] && operations[*previous].timed == operation.timed) {
      pair_of_.push_back(pair_of_[*previous]);
      events_[pair_of_.back()].last = index;
    } else {
      pair_of_.push_back(static_cast<uint32_t>(events_.size()));
      events_.push_back({context_.create_event(), context_.create_event(), index, index});
    }
  }
}

Timing Executor::execute() {
  Timing timing{.operations = std::vector<OperationTime>(plan_.operations.size())};
  for (const Phase& phase : phases_) {
    try {
      submit(phase, timing);
    } catch (...) {
      // Queued copies must not outlive the memory that unwinding frees.
      gate_.open();
      context_->CtxSynchronize();
      throw;
    }
    gate_.open();
    for (const cuda::Stream& stream : streams_) context_.synchronize(stream.get());
    read_times(phase, timing);
  }
  set_total_and_zero(plan_, timing);
  return timing;
}

void Executor::submit(const Phase& phase, Timing& timing) {
  // Only one stream is held, and the rest follow it by an event, which is an order that the driver can see.
  CUstream held = stream_of(phase.begin);
  gate_.shut(held);
  context_.check(context_->EventRecord(phase.origin.get(), held), "recording an event");
  for (const cuda::Stream& stream : streams_) {
    if (stream.get() != held)
      context_.check(context_->StreamWaitEvent(stream.get(), phase.origin.get(), 0), "queueing a wait");
  }
  size_t queued = streams_.size();
  for (uint32_t index = phase.begin; index < phase.end; ++index) {
    queued += 3 + plan_.operations[index].waits_for.size();
    if (gate_.is_still_shut() && (queued > kMostCommandsBehindGate || commands_.may_block(index))) gate_.open();
    submit_operation(index);
    timing.operations[index].gated = gate_.is_still_shut();
  }
}

void Executor::submit_operation(uint32_t index) {
  CUstream stream = stream_of(index);
  for (const uint32_t earlier : plan_.operations[index].waits_for) {
    context_.check(context_->StreamWaitEvent(stream, events_[pair_of_[earlier]].end.get(), 0), "queueing a wait");
  }
  commands_.arguments().refresh_textures(index, stream);
  const EventPair& events = events_[pair_of_[index]];
  if (index == events.first) context_.check(context_->EventRecord(events.start.get(), stream), "recording an event");
  commands_.enqueue(index, stream);
  if (index == events.last) context_.check(context_->EventRecord(events.end.get(), stream), "recording an event");
}

void Executor::read_times(const Phase& phase, Timing& timing) const {
  const double offset = microseconds_between(phases_.front().origin, phase.origin);
  for (uint32_t index = phase.begin; index < phase.end; ++index) {
    const EventPair& events = events_[pair_of_[index]];
    timing.operations[index].start_us = offset + microseconds_between(phase.origin, events.start);
    timing.operations[index].duration_us = microseconds_between(events.start, events.end);
  }
}

double Executor::microseconds_between(const cuda::Event& from, const cuda::Event& to) const {
  float milliseconds = 0;
  context_.check(context_->EventElapsedTime(&milliseconds, from.get(), to.get()), "reading an event's time");
  return 1000.0 * milliseconds;
}

}  // namespace ptxrun::run

#include "run/submit/executor.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/stopwatch.h"

namespace ptxrun::run {
namespace {

// The driver's queues hold about 1,000 entries, and a call that finds one full blocks.
constexpr size_t kMostEntriesBehindGate = 900;

// Timers count nanoseconds at best; further digits would be noise from the driver's floats.
double to_nanosecond(double microseconds) { return std::round(microseconds * 1000) / 1000; }

// Whether a timed operation touches a buffer that an untimed one before it writes.
bool uses_untimed_results(const plan::Plan& plan) {
  std::vector<bool> is_written(plan.buffers.size());
  for (const plan::Operation& operation : plan.operations) {
    for (const plan::Access& access : operation.accesses) {
      if (operation.timed && is_written[access.region.buffer]) return true;
      if (!operation.timed && access.writes) is_written[access.region.buffer] = true;
    }
  }
  return false;
}

// A trial under another timer is to show what a run without CUPTI would take.
cuda::Tracing tracing_for(const plan::Plan& plan, const Method& method) {
  if (method.timer != Timer::cupti) return cuda::Tracing::off;
  const bool may_overlap = method.as_graph || std::ranges::count_if(plan.operations, &plan::Operation::timed) > 1;
  return may_overlap ? cuda::Tracing::concurrent : cuda::Tracing::serial;
}

void set_total_and_zero(const plan::Plan& plan, Timing& timing) {
  double zero = INFINITY;
  for (const OperationTime& time : timing.operations) zero = std::min(zero, time.start_us.value_or(INFINITY));
  double first = INFINITY;
  double last = 0;
  for (size_t index = 0; index < timing.operations.size(); ++index) {
    OperationTime& time = timing.operations[index];
    if (!time.start_us) continue;
    time.start_us = to_nanosecond(*time.start_us - zero);
    time.duration_us = to_nanosecond(time.duration_us);
    if (!plan.operations[index].timed) continue;
    first = std::min(first, *time.start_us);
    last = std::max(last, *time.start_us + time.duration_us);
    timing.total_us = to_nanosecond(last - first);
  }
}

}  // namespace

Executor::Executor(const cuda::Context& context, const plan::Plan& plan, const std::vector<cuda::Stream>& streams,
                   Commands& commands, const Method& method, cuda::ActivityTrace* trace)
    : context_(context),
      plan_(plan),
      method_(method),
      trace_(trace),
      submitter_(context, plan, streams, commands, method),
      needs_prologue_(uses_untimed_results(plan)),
      tracing_(tracing_for(plan, method)),
      gate_(context, method.uses_gate) {
  if (trace_ != nullptr) trace_->set(tracing_);
  for (uint32_t index = 0; index < plan.operations.size(); ++index) {
    if (index == 0 || plan.operations[index].timed != plan.operations[index - 1].timed)
      phases_.push_back({.begin = index});
    phases_.back().end = index + 1;
  }
  for (Phase& phase : phases_) build(phase);
}

void Executor::find_streams(Phase& phase) const {
  std::map<CUstream, uint32_t> unawaited_tails;
  for (uint32_t index = phase.begin; index < phase.end; ++index) {
    bool waits = false;
    for (const uint32_t earlier : plan_.operations[index].waits_for) {
      waits = waits || earlier >= phase.begin;
      const auto tail = unawaited_tails.find(submitter_.stream_of(earlier));
      if (tail != unawaited_tails.end() && tail->second == earlier) unawaited_tails.erase(tail);
    }
    CUstream stream = submitter_.stream_of(index);
    unawaited_tails[stream] = index;
    if (std::ranges::find(phase.streams, stream) != phase.streams.end()) continue;
    if (!waits && index != phase.begin) phase.starters.push_back(stream);
    phase.streams.push_back(stream);
  }
  std::ranges::copy_if(phase.streams, std::back_inserter(phase.enders),
                       [&](CUstream stream) { return unawaited_tails.contains(stream); });
}

void Executor::build(Phase& phase) {
  find_streams(phase);
  if (method_.as_graph) {
    const Stopwatch stopwatch;
    phase.graph = capture_graph(context_, phase.streams, [&] {
      for (uint32_t index = phase.begin; index < phase.end; ++index)
        submitter_.submit(index, phase.begin, phase.owners);
    });
    phase.streams.resize(1);
    phase.starters.clear();
    phase.enders = phase.streams;
    graph_build_ms_ = graph_build_ms_.value_or(0) + stopwatch.milliseconds();
  }
  if (method_.timer != Timer::none) phase.origin = context_.create_event();
  while (method_.timer == Timer::total && phase.finishes.size() < phase.enders.size())
    phase.finishes.push_back(context_.create_event());
}

std::optional<Timing> Executor::execute(const std::function<void()>& follow_up) {
  Timing timing{.operations = std::vector<OperationTime>(plan_.operations.size())};
  for (Phase& phase : phases_) {
    if (!execute(phase, timing, &phase == &phases_.back() ? follow_up : nullptr)) return std::nullopt;
  }
  set_total_and_zero(plan_, timing);
  return timing;
}

std::optional<Timing> Executor::execute_timed(const std::function<void()>& prepare) {
  Timing timing{.operations = std::vector<OperationTime>(plan_.operations.size())};
  for (Phase& phase : phases_) {
    const bool is_timed = plan_.operations[phase.begin].timed;
    if (!is_timed && !needs_prologue_) continue;
    if (is_timed) prepare();
    if (!execute(phase, timing)) return std::nullopt;
    if (is_timed) break;
  }
  set_total_and_zero(plan_, timing);
  return timing;
}

bool Executor::execute(Phase& phase, Timing& timing, const std::function<void()>& follow_up) {
  if (method_.timer == Timer::cupti) trace_->take();
  if (trace_ != nullptr) trace_->set(tracing_);
  try {
    submit(phase, timing);
    if (follow_up) follow_up();
    for (CUstream stream : phase.streams) context_.synchronize(stream);
  } catch (...) {
    // Queued copies must not outlive the memory that unwinding frees.
    gate_.open();
    context_->CtxSynchronize();
    throw;
  }
  read_events(phase, timing);
  return method_.timer != Timer::cupti || read_trace(phase, timing);
}

std::optional<uint32_t> Executor::first_unfinished() const {
  for (uint32_t index = 0; method_.timer == Timer::events && index < plan_.operations.size(); ++index) {
    if (context_->EventQuery(submitter_.events_of(index).end.get()) == CUDA_ERROR_NOT_READY) return index;
  }
  return std::nullopt;
}

void Executor::submit(Phase& phase, Timing& timing) {
  // Only one stream is held, and the rest follow it by an event, which is an order that the driver can see.
  CUstream held = phase.streams.front();
  if (phase.origin) {
    gate_.shut(held);
    context_.record(phase.origin, held);
    for (CUstream stream : phase.starters)
      context_.check(context_->StreamWaitEvent(stream, phase.origin.get(), 0), "queueing a wait");
  }
  if (phase.graph) {
    // A large graph fills the queue by itself.
    const bool fits = 3 * phase.owners.size() <= kMostEntriesBehindGate;
    if (!fits) gate_.open();
    context_.check(context_->GraphLaunch(phase.graph.get(), held), "launching the graph");
    const bool gated = gate_.is_still_shut();
    for (uint32_t index = phase.begin; index < phase.end; ++index) timing.operations[index].gated = gated;
  } else {
    submit_directly(phase, timing);
  }
  for (size_t index = 0; index < phase.finishes.size(); ++index)
    context_.record(phase.finishes[index], phase.enders[index]);
  gate_.open_after(phase.streams);
}

void Executor::submit_directly(Phase& phase, Timing& timing) {
  phase.owners.clear();
  size_t queued = phase.streams.size();
  bool gated = true;
  for (uint32_t index = phase.begin; index < phase.end; ++index) {
    // A copy of pageable memory waits for the device.
    if (gated && (queued > kMostEntriesBehindGate || copies_pageable_memory(plan_, plan_.operations[index])))
      gate_.open();
    queued += submitter_.submit(index, phase.begin, phase.owners);
    timing.operations[index].gated = gated = gated && gate_.is_still_shut();
  }
}

void Executor::read_events(const Phase& phase, Timing& timing) const {
  for (const cuda::Event& finish : phase.finishes) {
    if (!plan_.operations[phase.begin].timed) break;
    timing.total_us = std::max(timing.total_us.value_or(0), to_nanosecond(microseconds_between(phase.origin, finish)));
  }
  if (method_.timer != Timer::events) return;
  const bool follows_another = phase.begin > 0 && timing.operations.front().start_us;
  const double offset = follows_another ? microseconds_between(phases_.front().origin, phase.origin) : 0;
  for (uint32_t index = phase.begin; index < phase.end; ++index) {
    const Submitter::Events& events = submitter_.events_of(index);
    OperationTime& time = timing.operations[index];
    time.start_us = offset + microseconds_between(phase.origin, events.start);
    time.duration_us = microseconds_between(events.start, events.end);
    time.shares_time = events.first != events.last;
  }
}

bool Executor::read_trace(const Phase& phase, Timing& timing) {
  const std::vector<cuda::DeviceInterval> intervals = trace_->take();
  const Submitter::CommandOwners& owners = phase.owners;
  if (intervals.size() != owners.size()) return false;
  if (zero_ns_ == 0 && !intervals.empty()) zero_ns_ = intervals[0].start_ns;
  const auto microseconds = [&](uint64_t time) {
    return static_cast<double>(static_cast<int64_t>(time - zero_ns_)) / 1000;
  };
  for (size_t command = 0; command < owners.size(); ++command) {
    if (!owners[command]) continue;
    OperationTime& time = timing.operations[*owners[command]];
    if (!time.start_us) time.start_us = microseconds(intervals[command].start_ns);
    time.duration_us = microseconds(intervals[command].end_ns) - *time.start_us;
  }
  // An operation on no bytes has no command, and happens when the one before it ends.
  double previous_end = intervals.empty() ? 0 : microseconds(intervals[0].start_ns);
  for (OperationTime& time : std::span(timing.operations).subspan(phase.begin, phase.end - phase.begin)) {
    if (!time.start_us) time.start_us = previous_end;
    previous_end = *time.start_us + time.duration_us;
  }
  return true;
}

double Executor::microseconds_between(const cuda::Event& from, const cuda::Event& to) const {
  float milliseconds = 0;
  context_.check(context_->EventElapsedTime(&milliseconds, from.get(), to.get()), "reading an event's time");
  return 1000.0 * milliseconds;
}

}  // namespace ptxrun::run

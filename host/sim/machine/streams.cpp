#include <atomic>

#include "sim/machine/machine.h"

// Streams and events.
namespace ptxrun::sim {
namespace {

void synchronize_context(Machine& machine) { machine.finish_all(); }

void priority_range(Machine& /*machine*/, int* least, int* greatest) {
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = -5;
}

// A priority is a hint, so every order stays legal.
void create_stream(Machine& machine, CUstream* out, unsigned flags, int /*priority*/) {
  require(flags == CU_STREAM_DEFAULT || flags == CU_STREAM_NON_BLOCKING);
  machine.streams.add(out, std::make_shared<Stream>(Stream{.is_blocking = flags == CU_STREAM_DEFAULT}));
}

void destroy_stream(Machine& machine, CUstream stream) {
  machine.captures.erase(stream);
  machine.streams.remove(stream);
}

void synchronize_stream(Machine& machine, CUstream stream) {
  require(machine.capture_of(stream) == nullptr, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  machine.reach(machine.work.submit(machine.stream(stream), {}));
}

void wait_for_event(Machine& machine, CUstream stream, CUevent event, unsigned flags) {
  require(flags == CU_EVENT_WAIT_DEFAULT);
  const Event& awaited = *machine.events.at(event);
  const std::shared_ptr<Graph> graph = awaited.graph.lock();
  if (graph == nullptr) {
    require(machine.capture_of(stream) == nullptr, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    machine.enqueue(stream, wait_for(awaited.latest));
    return;
  }
  // Waiting for a captured event draws a stream into the capture.
  machine.stream(stream);
  if (machine.capture_of(stream) == nullptr) machine.captures[stream] = {graph, graph->lanes++};
  require(machine.capture_of(stream)->graph == graph, CUDA_ERROR_STREAM_CAPTURE_MERGE);
  graph->nodes.push_back({.lane = machine.capture_of(stream)->lane, .awaited = awaited.node});
}

bool word_passes(uint32_t word, uint32_t value, unsigned test) {
  switch (test) {
    case CU_STREAM_WAIT_VALUE_GEQ:
      return static_cast<int32_t>(word - value) >= 0;
    case CU_STREAM_WAIT_VALUE_EQ:
      return word == value;
    case CU_STREAM_WAIT_VALUE_AND:
      return (word & value) != 0;
    default:
      return ~(word | value) != 0;
  }
}

void wait_for_value(Machine& machine, CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  auto* const word = reinterpret_cast<uint32_t*>(machine.memory.host_pointer(address, sizeof(uint32_t)));
  require(word != nullptr && address % sizeof(uint32_t) == 0 && flags <= CU_STREAM_WAIT_VALUE_NOR);
  machine.work.submit(machine.stream(stream),
                      {.can_start = [=] { return word_passes(std::atomic_ref(*word).load(), value, flags); }});
}

void create_event(Machine& machine, CUevent* out, unsigned flags) {
  require((flags & ~unsigned{CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING}) == 0);
  machine.events.add(out, std::make_shared<Event>(Event{.is_timed = (flags & CU_EVENT_DISABLE_TIMING) == 0}));
}

void destroy_event(Machine& machine, CUevent event) { machine.events.remove(event); }

void record_event_with_flags(Machine& machine, CUevent handle, CUstream stream, unsigned flags) {
  const std::shared_ptr<Event>& event = machine.events.at(handle);
  const Capture* capture = machine.capture_of(stream);
  require(flags == CU_EVENT_RECORD_DEFAULT || (flags == CU_EVENT_RECORD_EXTERNAL && capture != nullptr),
          CUDA_ERROR_ILLEGAL_STATE);
  if (capture == nullptr) {
    machine.record(*event, machine.stream(stream));
  } else if (flags == CU_EVENT_RECORD_EXTERNAL) {
    capture->graph->nodes.push_back({.lane = capture->lane, .event = event});
  } else {
    // Only an edge, with no time.
    *event = {.is_timed = event->is_timed, .graph = capture->graph, .node = capture->graph->nodes.size()};
    machine.enqueue(stream, {});
  }
}

void record_event(Machine& machine, CUevent event, CUstream stream) {
  record_event_with_flags(machine, event, stream, CU_EVENT_RECORD_DEFAULT);
}

void query_event(Machine& machine, CUevent event) {
  require(machine.try_reach(machine.events.at(event)->latest), CUDA_ERROR_NOT_READY);
}

void synchronize_event(Machine& machine, CUevent event) { machine.reach(Milestone(machine.events.at(event)->latest)); }

void elapsed_time(Machine& machine, float* milliseconds, CUevent first, CUevent second) {
  const Event& start = *machine.events.at(first);
  const Event& end = *machine.events.at(second);
  require(start.is_timed && end.is_timed && start.time != nullptr && end.time != nullptr, CUDA_ERROR_INVALID_HANDLE);
  require(start.latest.reached() && end.latest.reached(), CUDA_ERROR_NOT_READY);
  answer(milliseconds, std::chrono::duration<double, std::milli>(*end.time - *start.time).count());
}

}  // namespace

const Capture* Machine::capture_of(CUstream handle) const {
  const auto found = captures.find(handle);
  return found != captures.end() ? &found->second : nullptr;
}

Milestone Machine::enqueue(CUstream handle, Work piece) {
  const Capture* capture = capture_of(handle);
  if (capture == nullptr) return work.submit(stream(handle), std::move(piece));
  capture->graph->nodes.push_back({.lane = capture->lane, .work = std::move(piece)});
  return {};
}

Milestone Machine::record(Event& event, const std::shared_ptr<Stream>& on) {
  const auto time = std::make_shared<std::chrono::steady_clock::time_point>();
  const Work::Kind kind = event.is_timed ? Work::Kind::timestamp : Work::Kind::ordering;
  event = {event.is_timed, work.submit(on, {kind, [time] { *time = std::chrono::steady_clock::now(); }}), time};
  return event.latest;
}

void add_stream_entries(cuda::Driver& driver) {
  driver.EventRecordWithFlags = kEntry<record_event_with_flags>;
  driver.CtxSynchronize = kEntry<synchronize_context>;
  driver.CtxGetStreamPriorityRange = kEntry<priority_range>;
  driver.StreamCreateWithPriority = kEntry<create_stream>;
  driver.StreamDestroy = kEntry<destroy_stream, Needs::release>;
  driver.StreamSynchronize = kEntry<synchronize_stream>;
  driver.StreamWaitEvent = kEntry<wait_for_event>;
  driver.StreamWaitValue32 = kEntry<wait_for_value>;
  driver.EventCreate = kEntry<create_event>;
  driver.EventDestroy = kEntry<destroy_event, Needs::release>;
  driver.EventRecord = kEntry<record_event>;
  driver.EventQuery = kEntry<query_event>;
  driver.EventSynchronize = kEntry<synchronize_event>;
  driver.EventElapsedTime = kEntry<elapsed_time>;
}

}  // namespace ptxrun::sim

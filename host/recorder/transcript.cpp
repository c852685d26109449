#include "recorder/transcript.h"

#include <algorithm>
#include <cstring>
#include <thread>

#include "base/stopwatch.h"
#include "base/text.h"
#include "cuda/errors.h"
#include "ptx/names/names.h"

namespace ptxrun::recorder {
namespace {

// These keep the spec under its limit of 64 MiB.
constexpr uint32_t kMostOperations = 100'000;
constexpr uint64_t kMostArgumentBytes = 8 << 20;

uint32_t announce_gpu(const Program& program, calls::TraceWriter& trace) {
  const cuda::Driver& driver = program.driver;
  CUdevice device = 0;
  check(driver, driver.CtxGetDevice(&device), "finding the program's GPU");
  std::array<char, 256> name{};
  int major = 0;
  int minor = 0;
  driver.DeviceGetName(name.data(), name.size(), device);
  driver.DeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  driver.DeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  const calls::Gpu gpu{name.data(),
                       device,
                       static_cast<uint32_t>(10 * major + minor),
                       program.stack_bytes,
                       program.heap_bytes,
                       std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count()};
  trace.write(gpu);
  return gpu.architecture;
}

std::string host_rows(uint64_t address, uint64_t pitch, const MemoryCall& call) {
  std::string bytes;
  for (uint64_t row = 0; row < call.rows; ++row)
    bytes.append(reinterpret_cast<const char*>(address + row * pitch), call.width);
  return bytes;
}

}  // namespace

Transcript::Transcript(Program& program, const calls::Settings& settings, calls::TraceWriter& trace)
    : program_(program),
      settings_(settings),
      trace_(trace),
      modules_(program.driver, trace, announce_gpu(program, trace)),
      snapshots_(program.driver, program.addresses, modules_, trace, settings.most_bytes) {
  program.driver.CtxGetCurrent(&context_);
}

std::optional<calls::Omission> Transcript::obstacle_to(Kernel& kernel) {
  if (!kernel.image) kernel.image = program_.catalogue.recover_image(kernel.name);
  const auto omission = [&](std::string_view reason, std::string hint) {
    return calls::Omission{fmt::format("'{}' is left out: {}", ptx::short_name(kernel.name), reason), std::move(hint)};
  };
  if (!kernel.image) {
    return omission("the loading of its code was not seen",
                    "in Python, call ptxrun.prepare_capture() before the first use of the GPU");
  }
  try {
    modules_.variables_of(kernel);
  } catch (const Error& error) {
    return omission(error.what(), "");
  }
  return std::nullopt;
}

std::vector<std::optional<calls::Operation>>& Transcript::begin(const Work& work) {
  if (operation_count_ + work.nodes.size() > kMostOperations || argument_bytes_ > kMostArgumentBytes) {
    throw Error(Status::error,
                fmt::format("a captured spec holds at most {} operations and {} of arguments",
                            with_commas(kMostOperations), format_bytes(kMostArgumentBytes)),
                "choose fewer launches with --kernel, --skip and --count");
  }
  wait_for_gpu();
  operations_.clear();
  downloads_.clear();
  for (const Node& node : work.nodes) find_hidden_tensors(node);
  for (const Node& node : work.nodes) {
    std::optional<calls::Operation>& operation = operations_.emplace_back();
    if (const auto* launch = std::get_if<KernelCall>(&node.call)) operation = describe(*launch);
    if (const auto* transfer = std::get_if<MemoryCall>(&node.call)) operation = describe(*transfer);
    if (operation) operation->is_in_graph = work.is_graph;
  }
  const std::vector<uint32_t> indirect = snapshots_.seal(operation_count_);
  for (std::optional<calls::Operation>& operation : operations_) {
    if (operation && operation->kind == OperationKind::launch && !work.is_graph)
      operation->launch.indirect_blocks = indirect;
  }
  return operations_;
}

// An argument between a segment's known tensors makes the segment stand for them all. That must be settled before any
// argument is described, or one piece of work would reach the same memory as two blocks.
void Transcript::find_hidden_tensors(const Node& node) {
  const auto look_up = [&](uint64_t word) { program_.addresses.find(word, AddressSpace::Source::argument); };
  if (const auto* transfer = std::get_if<MemoryCall>(&node.call)) {
    look_up(transfer->to);
    look_up(transfer->from);
  } else if (const auto* launch = std::get_if<KernelCall>(&node.call)) {
    for (const std::vector<uint8_t>& bytes : launch->parameters) {
      uint64_t word = 0;
      if (bytes.size() == sizeof word) std::memcpy(&word, bytes.data(), sizeof word);
      look_up(word);
    }
  }
}

calls::Operation Transcript::describe(const KernelCall& call) {
  const Kernel& kernel = *call.kernel;
  calls::Launch launch{modules_.index_of(kernel.image, kernel.name), kernel.name, call.shape};
  for (const Extent& variable : modules_.variables_of(kernel)) {
    program_.addresses.add(variable);
    snapshots_.reach(*program_.addresses.find(variable.address, AddressSpace::Source::data), variable.address);
  }
  for (const std::vector<uint8_t>& bytes : call.parameters) launch.parameters.push_back(describe(bytes));
  return {.kind = OperationKind::launch, .launch = std::move(launch)};
}

calls::Parameter Transcript::describe(const std::vector<uint8_t>& bytes) {
  using Source = AddressSpace::Source;
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  calls::Parameter parameter{
      bytes, snapshots_.reach_addresses(text, bytes.size() == sizeof(uint64_t) ? Source::argument : Source::field)};
  for (const calls::Address& address : parameter.addresses) {
    const auto map = program_.tensor_maps.find(std::string(text.substr(address.at, sizeof(CUtensorMap))));
    if (map != program_.tensor_maps.end()) parameter.tensor_maps.emplace_back(map->second).at = address.at;
  }
  argument_bytes_ += bytes.size();
  return parameter;
}

std::optional<calls::Operation> Transcript::describe(MemoryCall call) {
  if (call.width == 0 || call.rows == 0) return std::nullopt;
  if (call.rows == 1 || (call.to_pitch == call.width && (call.pattern || call.from_pitch == call.width))) {
    call.to_pitch = call.from_pitch = call.width *= std::exchange(call.rows, 1);
  }
  calls::Transfer transfer{.width = call.width, .rows = call.rows, .pattern = call.pattern.value_or(0)};
  const auto is_on_device = [&](uint64_t address, uint64_t pitch, calls::Place& place, uint64_t& saved_pitch) {
    const Extent* extent = program_.addresses.find(address, AddressSpace::Source::argument);
    saved_pitch = call.width;
    if (extent == nullptr || address == extent->end()) {
      transfer.is_pageable = true;
      return false;
    }
    if (extent->kind == Extent::Kind::pinned && !call.pattern) return false;
    if (address + (call.rows - 1) * pitch + call.width > extent->end())
      throw Error(Status::error, "a copy or a fill runs past the end of its allocation");
    place = snapshots_.reach(*extent, address);
    saved_pitch = pitch;
    return true;
  };
  const bool is_to_device = is_on_device(call.to, call.to_pitch, transfer.to, transfer.to_pitch);
  if (call.pattern) {
    if (!is_to_device) return std::nullopt;
    return calls::Operation{.kind = OperationKind::fill, .transfer = transfer};
  }
  if (is_on_device(call.from, call.from_pitch, transfer.from, transfer.from_pitch)) {
    if (!is_to_device) downloads_.push_back(call);
    return calls::Operation{.kind = is_to_device ? OperationKind::copy : OperationKind::download, .transfer = transfer};
  }
  if (!is_to_device) return std::nullopt;
  const std::string bytes = host_rows(call.from, call.from_pitch, call);
  transfer.data = snapshots_.store_once(bytes);
  transfer.addresses = snapshots_.reach_addresses(bytes, AddressSpace::Source::data);
  return calls::Operation{.kind = OperationKind::upload, .transfer = std::move(transfer)};
}

void Transcript::finish() {
  std::erase_if(operations_, std::logical_not());
  try {
    wait_for_gpu();
  } catch (const Error& error) {
    // A spec that repeats the fault is what its user wants most.
    if (error.status() != Status::fault) throw;
    std::erase_if(operations_, [](const auto& operation) { return operation->kind == OperationKind::download; });
    for (auto& operation : operations_) operation->has_faulted = true;
    write_operations();
    throw;
  }
  auto download = downloads_.begin();
  for (auto& operation : operations_) {
    if (operation->kind != OperationKind::download) continue;
    const std::string bytes = host_rows(download->to, download->to_pitch, *download);
    operation->transfer.data = trace_.store(bytes);
    for (const uint64_t at : snapshots_.find_addresses(bytes, AddressSpace::Source::data))
      operation->transfer.addresses.push_back({at});
    ++download;
  }
  snapshots_.save_changes(operation_count_);
  write_operations();
}

void Transcript::write_operations() {
  for (const auto& operation : operations_) trace_.write(*operation);
  operation_count_ += operations_.size();
}

// By polling, since a kernel may be waiting for something that the program has yet to do.
void Transcript::wait_for_gpu() const {
  const cuda::Driver& driver = program_.driver;
  CUevent event = nullptr;
  CUresult result = driver.EventCreate(&event, CU_EVENT_DISABLE_TIMING);
  if (result == CUDA_SUCCESS) result = driver.CtxRecordEvent(context_, event);
  if (result == CUDA_SUCCESS) {
    const Stopwatch stopwatch;
    while ((result = driver.EventQuery(event)) == CUDA_ERROR_NOT_READY &&
           (settings_.timeout_seconds == 0 || stopwatch.seconds() < settings_.timeout_seconds))
      std::this_thread::sleep_for(std::chrono::duration<double>(stopwatch.seconds() < 1e-3 ? 0 : 1e-4));
  }
  if (event != nullptr) driver.EventDestroy(event);
  if (result == CUDA_ERROR_NOT_READY) {
    throw Error(Status::timeout, fmt::format("the GPU was still busy after {} s", settings_.timeout_seconds),
                "a kernel that waits for the host or for a later launch cannot be captured; for a long one, raise "
                "--timeout");
  }
  check(driver, result, "waiting for the GPU");
}

}  // namespace ptxrun::recorder

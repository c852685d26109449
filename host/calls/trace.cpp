#include "calls/trace.h"

#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/diagnostic.h"
#include "base/files/input_file.h"
#include "base/files/paths.h"

namespace ptxrun {

void to_json(nlohmann::json& json, OperationKind kind) { json = name_of(kind); }

void from_json(const nlohmann::json& json, OperationKind& kind) {
  const auto named = enum_named<OperationKind>(json.get<std::string>());
  if (!named) refuse({}, "the kind of operation is unknown");
  kind = *named;
}

}  // namespace ptxrun

namespace ptxrun::calls {

#define PTXRUN_JSON NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT
PTXRUN_JSON(Gpu, name, ordinal, architecture, stack_bytes, heap_bytes, started_ns)
PTXRUN_JSON(Module, file)
PTXRUN_JSON(Stream, is_default, priority)
PTXRUN_JSON(Place, block, offset)
PTXRUN_JSON(Address, at, target)
PTXRUN_JSON(Block, operation, bytes, data, addresses, symbol, module, is_mapped, is_fresh, replaces)
PTXRUN_JSON(Change, operation, block, begin, end, data, address_offsets)
PTXRUN_JSON(TensorMap, at, type, sizes, strides, box, element_strides, interleave, swizzle, l2_promotion,
            fills_with_nan)
PTXRUN_JSON(Parameter, bytes, addresses, tensor_maps)
PTXRUN_JSON(LaunchShape, grid, block, cluster, shared_bytes, cooperative, programmatic)
PTXRUN_JSON(Launch, module, kernel, shape, parameters, indirect_blocks)
PTXRUN_JSON(Transfer, from, to, width, rows, from_pitch, to_pitch, data, addresses, is_pageable, pattern)
PTXRUN_JSON(Operation, kind, stream, follows, is_in_graph, has_faulted, launch, transfer)
PTXRUN_JSON(Omission, message, hint)
PTXRUN_JSON(KernelTime, kernel, launches, nanoseconds)
PTXRUN_JSON(Settings, folder, kernel, skip, count, most_bytes, timeout_seconds, only_lists)
#undef PTXRUN_JSON

// Each kind of item, with its key and its list.
#define PTXRUN_TRACE_ITEMS(X)           \
  X(Module, "module", modules)          \
  X(Stream, "stream", streams)          \
  X(Block, "block", blocks)             \
  X(Change, "change", changes)          \
  X(Operation, "operation", operations) \
  X(Omission, "omission", omissions)    \
  X(KernelTime, "time", times)

namespace {

const char* key_of(const Gpu& /*item*/) { return "gpu"; }
#define PTXRUN_KEY(Item, key, list) \
  const char* key_of(const Item& /*item*/) { return key; }
PTXRUN_TRACE_ITEMS(PTXRUN_KEY)
#undef PTXRUN_KEY

void add_item(const nlohmann::json& line, Trace& trace) {
  if (line.contains("gpu")) trace.gpu = line["gpu"];
#define PTXRUN_ADD(Item, key, list) \
  if (line.contains(key)) trace.list.push_back(line[key]);
  PTXRUN_TRACE_ITEMS(PTXRUN_ADD)
#undef PTXRUN_ADD
}

std::string dump(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

Trace read_trace(const std::string& folder) {
  const std::string path = join_path(folder, kEventFile);
  const std::string text = read_file(path, UINT32_MAX);
  Trace trace{.folder = folder};
  size_t line = 1;
  for (size_t begin = 0, end = 0; (end = text.find('\n', begin)) != std::string::npos; begin = end + 1, ++line) {
    try {
      add_item(nlohmann::json::parse(std::string_view(text).substr(begin, end - begin)), trace);
    } catch (const std::exception& error) {
      refuse({}, fmt::format("line {} of '{}' is damaged: {}", line, path, error.what()));
    }
  }
  return trace;
}

TraceWriter::TraceWriter(std::string folder) : folder_(std::move(folder)) {
  std::filesystem::create_directories(folder_);
  events_ = create_file(join_path(folder_, kEventFile));
  data_ = create_file(join_path(folder_, kDataFile));
  if (!events_ || !data_) fail();
}

template <typename Item>
void TraceWriter::write(const Item& item) {
  nlohmann::json json = item;
  if constexpr (std::is_same_v<Item, Operation>) json.erase(item.kind == OperationKind::launch ? "transfer" : "launch");
  if (!write_all(events_.get(), dump({{key_of(item), std::move(json)}}) + "\n")) fail();
}

#define PTXRUN_WRITE(Item, key, list) template void TraceWriter::write(const Item&);
PTXRUN_WRITE(Gpu, , )
PTXRUN_TRACE_ITEMS(PTXRUN_WRITE)
#undef PTXRUN_WRITE

uint64_t TraceWriter::store(std::string_view bytes) {
  overwrite(stored_bytes_, bytes);
  return std::exchange(stored_bytes_, stored_bytes_ + bytes.size());
}

void TraceWriter::overwrite(uint64_t offset, std::string_view bytes) {
  if (!write_all(data_.get(), bytes, offset)) fail();
}

void TraceWriter::fail() const {
  throw Error(Status::error, fmt::format("cannot write in '{}': {}", folder_, last_system_error()));
}

std::string to_text(const Settings& settings) { return dump(settings); }

Settings parse_settings(std::string_view text) { return nlohmann::json::parse(text); }

}  // namespace ptxrun::calls

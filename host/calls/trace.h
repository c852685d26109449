#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/arithmetic.h"
#include "base/os/file.h"
#include "base/terms.h"

// What one process did on its GPU, as the recorder writes it and the spec's maker reads it. A trace is a folder: the
// items below as lines of JSON, the bytes that they refer to by offset, and the modules. Items refer to each other by
// their index among their kind.
namespace ptxrun::calls {

inline constexpr const char* kEventFile = "calls.jsonl";
inline constexpr const char* kDataFile = "data.bin";

struct Gpu {
  std::string name;
  int ordinal = 0;
  uint32_t architecture = 90;
  uint64_t stack_bytes = 0;  // These two are 0 unless the program set them.
  uint64_t heap_bytes = 0;
  int64_t started_ns = 0;  // Since 1970, to put processes in order.
};

// As the program loaded it. Triton's files for it lie beside it.
struct Module {
  std::string file;
};

struct Stream {
  bool is_default = false;
  int priority = 0;
};

struct Place {
  uint32_t block = 0;
  uint64_t offset = 0;
};

// The eight bytes from `at` hold the address of `target`.
struct Address {
  uint64_t at = 0;
  Place target;
};

// An allocation, a tensor or a variable, as `operation` first found it. Memory that something else has changed since
// becomes a new block.
struct Block {
  uint32_t operation = 0;
  uint64_t bytes = 0;
  uint64_t data = 0;
  std::vector<Address> addresses;
  std::string symbol;
  uint32_t module = 0;  // Of the symbol.
  bool is_mapped = false;
  bool is_fresh = false;  // No work on the GPU can have written it since it was allocated.
  int64_t replaces = -1;
};

// Operations from `operation` on, one or all those of a graph, changed some bytes of [begin, end).
struct Change {
  uint32_t operation = 0;
  uint32_t block = 0;
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t data = 0;  // The whole block, which later changes overwrite.
  std::vector<uint64_t> address_offsets;
};

// The arguments of cuTensorMapEncodeTiled.
struct TensorMap {
  uint64_t at = 0;
  uint32_t type = 0;
  std::vector<uint64_t> sizes;
  std::vector<uint64_t> strides;
  std::vector<uint32_t> box;
  std::vector<uint32_t> element_strides;
  uint32_t interleave = 0;
  uint32_t swizzle = 0;
  uint32_t l2_promotion = 0;
  bool fills_with_nan = false;
};

struct Parameter {
  std::vector<uint8_t> bytes;
  std::vector<Address> addresses;
  std::vector<TensorMap> tensor_maps;  // Each starts with one of the addresses.
};

struct LaunchShape {
  Dim3 grid = {1, 1, 1};
  Dim3 block = {1, 1, 1};
  Dim3 cluster = {0, 0, 0};
  uint32_t shared_bytes = 0;
  bool cooperative = false;
  bool programmatic = false;
};

struct Launch {
  uint32_t module = 0;
  std::string kernel;
  LaunchShape shape;
  std::vector<Parameter> parameters;
  std::vector<uint32_t> indirect_blocks;  // Those that only addresses in memory lead to. Not known in a graph.
};

// A copy or a fill. An end on the host has no place, and its rows are packed at `data`.
struct Transfer {
  Place from;
  Place to;
  uint64_t width = 0;  // In bytes.
  uint64_t rows = 1;
  uint64_t from_pitch = 0;
  uint64_t to_pitch = 0;
  uint64_t data = 0;
  std::vector<Address> addresses;  // In `data`.
  bool is_pageable = false;
  uint32_t pattern = 0;  // Of a fill, which repeats these four bytes.
};

// For each stream, how many operations had been recorded up to the last of its own that is known to have ended.
using Clock = std::vector<uint32_t>;

struct Operation {
  OperationKind kind = OperationKind::launch;
  uint32_t stream = 0;
  Clock follows;
  bool is_in_graph = false;  // Then its own changes are not known.
  bool has_faulted = false;
  Launch launch;
  Transfer transfer;
};

// What was left out, or why the recording stopped.
struct Omission {
  std::string message;
  std::string hint;
};

struct KernelTime {
  std::string kernel;
  uint64_t launches = 0;
  uint64_t nanoseconds = 0;
};

struct Trace {
  std::string folder;
  Gpu gpu;
  std::vector<Module> modules;
  std::vector<Stream> streams;
  std::vector<Block> blocks;
  std::vector<Change> changes;
  std::vector<Operation> operations;
  std::vector<Omission> omissions;
  std::vector<KernelTime> times;
};

// A process may have been killed at any moment, so a last line that is cut short is no error.
Trace read_trace(const std::string& folder);

// Each item is in the file when `write` returns.
class TraceWriter {
 public:
  explicit TraceWriter(std::string folder);

  const std::string& folder() const { return folder_; }
  template <typename Item>
  void write(const Item& item);
  // Returns their offset.
  uint64_t store(std::string_view bytes);
  void overwrite(uint64_t offset, std::string_view bytes);
  uint64_t stored_bytes() const { return stored_bytes_; }

 private:
  [[noreturn]] void fail() const;

  std::string folder_;
  Descriptor events_;
  Descriptor data_;
  uint64_t stored_bytes_ = 0;
};

// What the recorder is to do. It finds this as JSON in the environment variable.
struct Settings {
  static constexpr const char* kVariable = "PTXRUN_CAPTURE";

  std::string folder;  // Each process makes its trace in there.
  std::string kernel;  // A regular expression.
  uint64_t skip = 0;
  uint64_t count = UINT64_MAX;
  uint64_t most_bytes = 1 << 30;
  double timeout_seconds = 60;
  bool only_lists = false;
};

std::string to_text(const Settings& settings);
Settings parse_settings(std::string_view text);

}  // namespace ptxrun::calls

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "record/kernel.h"
#include "record/overlap.h"
#include "record/result.h"

// What a command found out. Every report is made from this alone. docs/record.md describes each field.
namespace ptxrun::record {

inline constexpr uint32_t kFormatVersion = 1;

struct Device {
  std::string kind;  // "gpu" or "cpu"; empty if none was opened.
  std::string name;
  std::string driver;
  uint32_t ordinal = 0;
  std::string architecture;
  uint32_t sm_count = 0;
  uint64_t memory_bytes = 0;
  uint32_t copy_engines = 0;
  double peak_bytes_per_second = 0;  // Of its memory.
  double clock_mhz = 0;              // The highest.

  bool is_simulator() const { return kind == "cpu"; }
};

struct Dependency {
  uint32_t operation = 0;
  std::string bytes;  // What both touch: "x[0:256]". Empty where "after" asks for it.
};

struct Operation {
  std::string name;
  std::string kind;
  std::string stream;
  std::optional<double> start_us;
  std::optional<double> duration_us;
  std::vector<uint32_t> waits_for;
  uint32_t step = 0;  // Operations that one step of a loop made share it.
  uint32_t line = 0;
  std::vector<uint64_t> turn;
  std::string subject;  // The memory of a copy or a fill, or a launch's shape.
  bool timed = true;
  bool gated = true;
  double bytes = 0;
  double flops = 0;
  uint64_t instructions = 0;
  NamedValues instructions_by_class;
  NamedValues bytes_read;  // By state space.
  NamedValues bytes_written;
  // Those named by "after", and the latest conflicting operation of each stream, its own included.
  std::vector<Dependency> depends_on;
  bool pageable = false;     // A copy of host memory that is not pinned.
  bool shares_time = false;  // A programmatic launch and the kernel before it have one event pair, and so one time.
  uint64_t blocks = 0;
  double waves = 0;  // Its blocks, over those that the GPU can hold at once; 0 if that is unknown.

  // "scale[3]".
  std::string label() const;
};

struct Output {
  std::string buffer;
  std::string file;
  std::string text;  // Where the file is "-".
};

struct Record {
  uint32_t version = kFormatVersion;
  Status status = Status::ok;
  std::string command;
  std::string spec;
  std::string description;
  std::vector<std::string> inputs;        // The files that the spec names.
  std::vector<std::string> destinations;  // The files that its outputs go to.
  NamedValues params;
  Device device;
  NamedValues environment;
  std::vector<Module> modules;
  std::string mode = "streams";
  std::optional<double> graph_build_ms;
  std::string timer = "events";
  std::optional<double> total_us;
  std::vector<double> repetitions_us;
  std::vector<Operation> operations;
  std::optional<Overlap> overlap;
  std::vector<Check> checks;
  std::optional<CrossCheck> against;
  std::vector<Output> outputs;
  std::optional<Campaign> campaign;
  std::vector<Result> results;
  uint64_t skipped = 0;  // By `test`: JSON files that are not specs.
  std::vector<Diagnostic> diagnostics;
  std::vector<Device> devices;
  std::string printed;  // By device printf.
  std::string ptxas;    // Its path, if it stood in for a GPU's compiler.
  std::vector<CodeFile> files;
  std::optional<std::vector<Kernel>> kernels;
  std::vector<Variable> variables;
  std::string starter;  // The spec that `init` made.

  void fail(const Error& error);
  // Adds it, in order, if it is not there.
  Result& result_at(uint64_t index);
};

}  // namespace ptxrun::record

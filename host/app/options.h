#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/log.h"
#include "plan/planner.h"
#include "run/method.h"
#include "spec/overrides.h"

namespace ptxrun::app {

struct DeviceChoice {
  enum class Kind : uint8_t { automatic, gpu, cpu };

  Kind kind = Kind::automatic;
  int ordinal = 0;
};

// Takes "auto", "gpu", "cpu" or a GPU's number.
DeviceChoice parse_device_choice(const std::string& text);

enum class Mode : uint8_t { streams, serial, graph };

inline constexpr std::array<std::string_view, 3> kModeNames = {"streams", "serial", "graph"};

inline constexpr double kDefaultTimeoutSeconds = 60;

// The `number`th, from 1, of `count` equal shares.
struct Shard {
  uint64_t number = 1;
  uint64_t count = 1;

  bool has(uint64_t index) const { return index % count == number - 1; }
};

// The flags, which mean the same in every command.
struct Options {
  std::string spec;
  std::vector<std::string> operands;  // Of a command that takes no spec.
  std::optional<std::string> metadata;
  spec::Overrides overrides;
  plan::Options planning;
  DeviceChoice device;
  Mode mode = Mode::streams;
  std::optional<run::Timer> timer;  // Each command has its own default.
  std::optional<uint64_t> repeat;
  bool watch = false;
  bool against_simulator = false;
  bool guard = false;
  bool race_check = true;
  run::Cache cache = run::Cache::cold;
  std::optional<double> budget_seconds;
  data::Tolerance tolerance;             // Against the baseline.
  std::optional<double> slowdown_limit;  // A fraction.
  std::vector<std::string> conditions;
  Shard shard;
  double timeout_seconds = kDefaultTimeoutSeconds;  // For one run of the steps; 0 for none.
  std::optional<std::string> json;
  std::optional<std::string> trace;
  std::optional<std::string> html;
  std::optional<std::string> csv;
  std::optional<std::string> junit;
  std::vector<std::string> records;
  Verbosity verbosity = Verbosity::normal;

  run::Method method(run::Timer by_default) const { return {mode == Mode::graph, timer.value_or(by_default)}; }
  bool prints_record() const { return json == "-"; }
};

}  // namespace ptxrun::app

#include "engine/profiling/hardware.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/stopwatch.h"
#include "cuda/counters.h"
#include "record/statistics/statistics.h"

namespace ptxrun::engine {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kPercentages = {
    {{"compute", "sm__throughput.avg.pct_of_peak_sustained_elapsed"},
     {"memory", "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed"},
     {"dram", "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"},
     {"l1_hits", "l1tex__t_sector_hit_rate.pct"},
     {"l2_hits", "lts__t_sector_hit_rate.pct"},
     {"occupancy", "sm__warps_active.avg.pct_of_peak_sustained_active"}}};

// Those that every GPU since Volta counts.
constexpr std::array<std::string_view, 13> kStalls = {
    "long_scoreboard",    "short_scoreboard", "barrier",     "membar",
    "math_pipe_throttle", "mio_throttle",     "lg_throttle", "tex_throttle",
    "branch_resolving",   "no_instruction",   "wait",        "sleeping",
    "not_selected"};

std::vector<std::string> metric_names() {
  std::vector<std::string> names;
  names.reserve(kPercentages.size() + kStalls.size());
  for (const auto& [name, metric] : kPercentages) names.emplace_back(metric);
  for (const std::string_view stall : kStalls)
    names.push_back(fmt::format("smsp__warp_issue_stalled_{}_per_warp_active.pct", stall));
  return names;
}

void keep_values(const std::vector<double>& values, record::LaunchProfile& profile) {
  constexpr size_t kChiefStalls = 3;
  std::vector<std::pair<double, std::string_view>> stalls;
  for (size_t index = 0; index < values.size(); ++index) {
    if (!std::isfinite(values[index])) continue;
    if (index < kPercentages.size()) {
      profile.counters.emplace_back(kPercentages[index].first, fmt::format("{:.1f}", values[index]));
    } else {
      stalls.emplace_back(values[index], kStalls[index - kPercentages.size()]);
    }
  }
  std::ranges::sort(stalls, std::greater());
  stalls.resize(std::min(stalls.size(), kChiefStalls));
  for (const auto& [percent, name] : stalls) profile.stalls.emplace_back(name, fmt::format("{:.1f}", percent));
}

// The steps have run well several times by now, so a fault under the profiler is no verdict on them.
Diagnostic why_unread(const Error& error) {
  if (error.status() != Status::fault)
    return make_diagnostic(Severity::note, {}, fmt::format("the GPU's counters cannot be read: {}", error.what()));
  return make_diagnostic(Severity::warning, {},
                         "the GPU's counters cannot be read: the GPU faulted under CUPTI's profiler, on steps that "
                         "had run well without it",
                         "profile again while no other program uses the GPU");
}

}  // namespace

void time_launches(Loaded& loaded, const std::vector<LaunchGroup>& groups,
                   std::vector<record::LaunchProfile>& profiles) {
  constexpr int kMostRuns = 9;
  constexpr double kBudgetSeconds = 0.3;
  std::vector<std::vector<double>> times(groups.size());
  const Stopwatch stopwatch;
  for (int run = 0; run < kMostRuns && (run == 0 || stopwatch.seconds() < kBudgetSeconds); ++run) {
    const run::Timing timing = loaded.runner().run();
    for (size_t group = 0; group < groups.size(); ++group) {
      for (const uint32_t index : groups[group]) {
        const run::OperationTime& time = timing.operations[index];
        if (time.start_us && !time.shares_time) times[group].push_back(time.duration_us);
      }
    }
  }
  for (size_t group = 0; group < groups.size(); ++group) {
    if (!times[group].empty()) profiles[group].time_us = record::median(times[group]);
  }
}

void read_counters(const cuda::Context& context, run::Runner& runner, const std::vector<LaunchGroup>& groups,
                   std::vector<record::LaunchProfile>& profiles, record::Record& record) {
  try {
    cuda::Counters counters(context, metric_names());
    size_t next = 0;
    runner.run_stepwise([&](const plan::Operation& operation, const std::function<void()>& execute) {
      if (next == groups.size()) return;
      if (&operation != &runner.plan().operations[groups[next].front()]) return execute();
      keep_values(counters.read(execute), profiles[next++]);
    });
  } catch (const Error& error) {
    if (error.status() != Status::error && error.status() != Status::fault) throw;
    record::mention(why_unread(error), record.diagnostics);
  }
}

}  // namespace ptxrun::engine

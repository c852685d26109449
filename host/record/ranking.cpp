#include "record/ranking.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"
#include "record/verdict.h"

namespace ptxrun::record {
namespace {

void check_same_sweep(const Record& first, const Record& shard, const std::string& first_name,
                      const std::string& name) {
  const auto axes_of = [](const Record& record) {
    std::vector<std::string> axes;
    for (const auto& [axis, value] : record.results.front().swept) axes.push_back(axis);
    return axes;
  };
  const bool have_results = !first.results.empty() && !shard.results.empty();
  if (shard.campaign->combinations == first.campaign->combinations &&
      shard.campaign->shards == first.campaign->shards && (!have_results || axes_of(first) == axes_of(shard))) {
    return;
  }
  refuse({}, fmt::format("'{}' and '{}' are not shards of one sweep", first_name, name), "report them one at a time");
}

}  // namespace

std::vector<const Result*> ranked(const std::vector<Result>& results) {
  std::vector<const Result*> order;
  for (const Result& result : results) order.push_back(&result);
  std::ranges::stable_sort(order, {}, [](const Result* result) {
    return std::tuple(result->status != Status::ok, !result->remeasured, result->median_us.value_or(INFINITY),
                      result->partial, result->instructions);
  });
  return order;
}

void conclude_sweep(Record& record) {
  if (record.results.empty() || !record.campaign) return;
  const Result best = *ranked(record.results).front();
  const bool is_complete = record.status == Status::ok;
  for (Result& result : record.results) {
    if (result.status != Status::invalid || best.status != Status::ok)
      record.status = std::max(record.status, result.status);
    if (result.status == Status::mismatch) result.verdict = "wrong";
    // Shards were not measured in the same rounds.
    const bool is_paired = result.index % record.campaign->shards == best.index % record.campaign->shards;
    if (result.remeasured && result.index != best.index)
      judge(best, result, is_paired ? Pairing::paired : Pairing::separate);
  }
  if (is_complete && best.median_us) record.campaign->best = best.index;
}

Record merge_shards(const std::vector<Record>& shards, const std::vector<std::string>& names) {
  Record merged = shards.front();
  merged.status = Status::ok;
  merged.results.clear();
  merged.diagnostics.clear();
  const auto warn = [&](std::string message) {
    merged.diagnostics.push_back(make_diagnostic(Severity::warning, {}, std::move(message)));
  };
  std::set<uint64_t> seen;
  for (size_t k = 0; k < shards.size(); ++k) {
    const Record& shard = shards[k];
    check_same_sweep(shards.front(), shard, names.front(), names[k]);
    if (!seen.insert(shard.campaign->shard).second)
      refuse({}, fmt::format("'{}' repeats shard {}", names[k], shard.campaign->shard));
    if (shard.device.name != merged.device.name) {
      warn(fmt::format("the devices differ: '{}' has {}, and '{}' has {}", names.front(), merged.device.name, names[k],
                       shard.device.name));
    }
    for (const Result& result : shard.results) {
      Result& entry = merged.result_at(result.index) = result;
      entry.verdict = entry.advice = "";
      entry.speedup.reset();
      entry.speedup_interval.clear();
    }
  }
  merged.campaign->best.reset();
  merged.campaign->shards = std::max<uint64_t>(merged.campaign->shards, 1);
  conclude_sweep(merged);
  if (merged.results.size() < merged.campaign->combinations) {
    warn(fmt::format("these {} of {} shards hold only {} of the {}", seen.size(), merged.campaign->shards,
                     merged.results.size(), counted(merged.campaign->combinations, "combination")));
  }
  merged.campaign->shard = merged.campaign->shards = 1;
  return merged;
}

}  // namespace ptxrun::record

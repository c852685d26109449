#include "sim/exec/watchdog.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "base/text.h"

namespace ptxrun::sim {
namespace {

// Enough work that a watch, which hashes every register, costs little beside it.
constexpr uint64_t kStepsBeforeWatch = 1 << 17;
constexpr uint64_t kWarpStepsBeforeWatch = 1 << 13;
constexpr uint64_t kLongestInterval = 1 << 26;

std::atomic<uint64_t> step_budget = kStepBudget;

bool is_mbarrier_wait(const ptx::Instruction& instruction) {
  return instruction.opcode == "mbarrier" && (instruction.has("try_wait") || instruction.has("test_wait"));
}

// A swap shows in a register what it replaced, so one that repeats changes nothing.
bool has_hidden_effect(const ptx::Instruction& instruction) {
  constexpr std::array<std::string_view, 8> kWriters = {"st",   "red",  "cp",        "stmatrix",
                                                        "wmma", "call", "tensormap", "mbarrier"};
  if (instruction.opcode == "atom") return !instruction.has("cas") && !instruction.has("exch");
  return (std::ranges::count(kWriters, instruction.opcode) > 0 && !is_mbarrier_wait(instruction)) ||
         instruction.has("arrive");
}

bool is_poll(const ptx::Instruction& instruction) {
  if (instruction.has("shared") || instruction.has("shared::cta")) return false;
  if (instruction.opcode == "atom")
    return instruction.has("cas") || instruction.has("acquire") || instruction.has("or");
  return instruction.opcode == "ld" &&
         (instruction.has("volatile") || instruction.has("acquire") || instruction.has("relaxed"));
}

bool is_exhausted(Block* block) {
  const Activity& activity = block->activity();
  return activity.warp != nullptr && activity.steps - activity.steps_at_clock > step_budget;
}

}  // namespace

void set_step_budget(uint64_t steps) { step_budget = steps; }

void Activity::note(const Segment& segment, const Warp& by, Mask lanes) {
  for (const ptx::Instruction* instruction : segment.written) {
    has_effects = has_effects || has_hidden_effect(*instruction);
    polls = polls || is_poll(*instruction);
    if (warp == nullptr) warp = &by;
    if (warp != &by || (place != nullptr && is_mbarrier_wait(*place))) continue;
    if (place != nullptr && instruction->opcode != "bra" && !is_mbarrier_wait(*instruction)) continue;
    place = instruction;
    lane = first_lane(lanes);
  }
}

Watchdog::Verdict Watchdog::after_turn(std::span<const std::unique_ptr<Cluster>> clusters) {
  if (turns_left_ > 0) return judge();
  uint64_t steps = 0;
  uint64_t warps = 0;
  for (const auto& cluster : clusters) {
    for (const auto& block : cluster->blocks()) {
      block->activity().is_watched = false;
      steps += block->activity().steps;
      warps += block->warps().size();
    }
  }
  if (interval_ == 0) {
    interval_ = std::min(step_budget.load(), std::max(kStepsBeforeWatch, warps * kWarpStepsBeforeWatch));
    next_watch_ = steps + interval_;
  }
  if (steps < next_watch_) return Verdict::working;
  blocks_.clear();
  for (const auto& cluster : clusters) {
    for (const auto& block : cluster->blocks()) blocks_.push_back(block.get());
  }
  begin_watch(steps);
  return Verdict::working;
}

void Watchdog::begin_watch(uint64_t steps) {
  for (Block* block : blocks_) {
    Activity& activity = block->activity();
    activity = {.steps = activity.steps, .steps_at_clock = activity.steps_at_clock, .is_watched = true};
  }
  if (interval_ < kLongestInterval) {
    interval_ *= 2;
    watch_length_ += 8;
  }
  next_watch_ = steps + interval_;
  turns_left_ = watch_length_;
  fingerprint_ = fingerprint();
}

Watchdog::Verdict Watchdog::judge() {
  const auto any = [&](bool Activity::* flag) {
    return std::ranges::any_of(blocks_, [&](Block* block) { return block->activity().*flag; });
  };
  const bool repeats = fingerprint() == fingerprint_;
  const bool has_effects = any(&Activity::has_effects);
  if (!repeats && !has_effects && --turns_left_ > 0) return Verdict::working;
  turns_left_ = 0;
  if (repeats && !has_effects) return Verdict::stuck;
  // A block that polls may have spent its budget on waiting for one that has not.
  const bool some_go_on = std::ranges::any_of(
      blocks_, [](Block* block) { return block->activity().warp != nullptr && !is_exhausted(block); });
  if (std::ranges::any_of(blocks_, is_exhausted) && !(some_go_on && any(&Activity::polls))) return Verdict::exhausted;
  return repeats || any(&Activity::polls) ? Verdict::waiting : Verdict::working;
}

uint64_t Watchdog::fingerprint() const {
  uint64_t hash = 0;
  for (Block* block : blocks_) {
    for (const Warp& warp : block->warps()) hash = mix_hash(hash, warp.fingerprint());
  }
  return hash;
}

void Watchdog::report(Verdict verdict) const {
  const auto culprit = std::ranges::find_if(blocks_, [&](Block* block) {
    return verdict == Verdict::exhausted ? is_exhausted(block) : block->activity().warp != nullptr;
  });
  const Activity& activity = (*culprit)->activity();
  std::string what = "endless loop: nothing that could end it changes any more";
  const char* hint =
      "check the loop's condition; it cannot wait for another kernel, or for a block that a GPU would have no room to "
      "start";
  if (verdict == Verdict::exhausted) {
    what = fmt::format("endless loop, it seems: its block's warps have run over {} instructions",
                       with_commas(step_budget.load()));
    hint = "check the loop's condition; if the block really has so much to do, use a smaller size on the simulator";
  } else if (is_mbarrier_wait(*activity.place)) {
    what = "deadlock: it waits here for an mbarrier phase that can never complete";
    hint = "compare the mbarrier's count with its arrivals, the bytes expected with those copied, and the parity";
  }
  activity.warp->fault({.instruction = activity.place}, activity.lane, CUDA_ERROR_LAUNCH_FAILED, what, hint);
}

}  // namespace ptxrun::sim

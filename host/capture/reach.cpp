#include "capture/reach.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace ptxrun::capture {
namespace {

constexpr size_t kMostRaces = 5;
constexpr size_t kMostRanges = 8;

// Bytes that an operation is known to touch.
struct Claim {
  const Step* step = nullptr;
  Range range;
  spec::Access access = spec::Access::in;
};

bool conflict(spec::Access a, spec::Access b) { return a != b || a == spec::Access::inout; }

bool follows(const Step& later, const Step& earlier) {
  const calls::Clock& clock = later.operation.follows;
  return earlier.operation.stream < clock.size() && earlier.index < clock[earlier.operation.stream];
}

Range span_of(calls::Place start, uint64_t pitch, const calls::Transfer& transfer) {
  return {start.offset, start.offset + (transfer.rows - 1) * pitch + transfer.width};
}

// Whether the rows of two 2D copies or fills lie side by side.
bool are_apart(const Claim& a, const Claim& b, uint64_t pitch) {
  if (pitch == 0 || a.step->operation.transfer.rows < 2 || b.step->operation.transfer.rows < 2) return false;
  const auto columns = [&](const Claim& claim) {
    return Range{claim.range.begin % pitch, claim.range.begin % pitch + claim.step->operation.transfer.width};
  };
  return !columns(a).overlaps(columns(b));
}

class ReachFinder {
 public:
  ReachFinder(const Model& model, Slicing slicing) : model_(model), slicing_(slicing), claims_(model.buffers.size()) {
    for (const Step& step : model.steps) {
      for (const auto& [buffer, claim] : claims_of(step)) claims_[buffer][step.operation.stream].push_back(claim);
      for (const Use& use : step.uses) positions_[key_of(step, use)].insert(use.address.target.offset);
    }
  }

  Reaches find() && {
    for (const Step& step : model_.steps) {
      for (const auto& [buffer, claim] : claims_of(step)) {
        for (const Claim& other : neighbours_of(step, buffer).unordered) {
          if (conflict(claim.access, other.access) && claim.range.overlaps(other.range) &&
              !are_apart(claim, other, model_.buffers[buffer].pitch))
            report(step, other, buffer);
        }
      }
      std::vector<Reach>& reaches = found_.of_uses.emplace_back();
      for (const Use& use : step.uses) reaches.push_back(reach_of(step, use));
    }
    return std::move(found_);
  }

 private:
  using Key = std::tuple<const Kernel*, uint32_t, uint64_t, uint32_t>;
  struct Neighbours {
    std::vector<Claim> unordered;
    std::vector<Claim> latest_before;  // Of each stream.
  };

  static Key key_of(const Step& step, const Use& use) {
    return {step.kernel, use.parameter, use.address.at, use.address.target.block};
  }

  spec::Access access_of(const Step& step, const Use& use) const {
    if (use.proved.only_accumulation() != ptx::Accumulation::none) return spec::Access::atomic;
    // An output can happen to hold its result already, as after a warm-up.
    const bool may_be_output = use.finds_it_unchanged && model_.buffers[use.address.target.block].is_written_first;
    const bool is_seen_unchanged =
        !step.kernel->effects->is_known && !step.operation.is_in_graph && use.changed.empty() && !may_be_output;
    return use.proved.may_write && !is_seen_unchanged ? spec::Access::inout : spec::Access::in;
  }

  Range whole_elements(Range range, uint32_t buffer) const {
    const uint64_t size = size_of(model_.buffers[buffer].type);
    return {range.begin / size * size, round_up(range.end, size)};
  }

  std::vector<std::pair<uint32_t, Claim>> claims_of(const Step& step) const {
    std::vector<std::pair<uint32_t, Claim>> claims;
    if (!step.index) return claims;
    for (const Use& use : step.uses) {
      const uint32_t buffer = use.address.target.block;
      if (use.proved.may_write && !use.changed.empty())
        claims.push_back({buffer, {&step, whole_elements(use.changed, buffer), access_of(step, use)}});
    }
    if (step.kernel != nullptr) return claims;
    const calls::Transfer& transfer = step.operation.transfer;
    claims.push_back(
        {transfer.to.block, {&step, span_of(transfer.to, transfer.to_pitch, transfer), spec::Access::inout}});
    if (step.operation.kind != OperationKind::fill)
      claims.push_back({transfer.from.block, {&step, span_of(transfer.from, transfer.from_pitch, transfer)}});
    return claims;
  }

  // On each stream, those that are unordered with the step lie together.
  Neighbours neighbours_of(const Step& step, uint32_t buffer) const {
    Neighbours neighbours;
    for (const auto& [stream, claims] : claims_[buffer]) {
      auto next = std::ranges::partition_point(claims, [&](const Claim& claim) { return follows(step, *claim.step); });
      if (next != claims.begin()) neighbours.latest_before.push_back(*std::prev(next));
      for (; stream != step.operation.stream && next != claims.end() && !follows(*next->step, step); ++next)
        neighbours.unordered.push_back(*next);
    }
    return neighbours;
  }

  Reach reach_of(const Step& step, const Use& use) {
    const auto [buffer, offset] = use.address.target;
    const Range whole{0, model_.buffers[buffer].bytes};
    Reach reach{.access = access_of(step, use), .ranges = {whole}};
    reach.is_declared =
        !step.kernel->effects->is_known
            ? reach.access == spec::Access::in
            : reach.access == spec::Access::atomic && use.proved.proved_accumulation() == ptx::Accumulation::none;
    if (!use.proved.may_read && !use.proved.may_write) return {.access = spec::Access::in};
    if (slicing_ == Slicing::everything) return reach;

    const std::set<uint64_t>& positions = positions_.at(key_of(step, use));
    const Range chunk{offset, offset == *positions.rbegin() ? whole.end : *positions.upper_bound(offset)};
    const bool writes_elsewhere = reach.access != spec::Access::in && !use.changed.empty() && !chunk.holds(use.changed);
    const bool is_chunk = slicing_ == Slicing::chunks && positions.size() > 1 && !writes_elsewhere;
    if (is_chunk) reach.ranges = {chunk};
    keep_to_unshared(step, use, is_chunk, reach);
    found_.is_narrowed |= reach.ranges != std::vector{whole};
    return reach;
  }

  void keep_to_unshared(const Step& step, const Use& use, bool is_chunk, Reach& reach) {
    const uint32_t buffer = use.address.target.block;
    const uint64_t offset = use.address.target.offset;
    const Neighbours neighbours = neighbours_of(step, buffer);
    std::vector<Range> left = reach.ranges;
    const Claim* rival = nullptr;
    for (const Claim& other : neighbours.unordered) {
      if (!conflict(reach.access, other.access) || !other.range.overlaps(reach.ranges[0])) continue;
      subtract(left, other.range);
      rival = &other;
    }
    if (rival == nullptr) return;
    const auto is_left = [&](const Range& part) {
      return std::ranges::any_of(left, [&](const Range& range) { return range.holds(part); });
    };
    // A kernel that is given the buffer's start and an index has its part wherever its input has just arrived.
    const auto is_its_input = [&](const Claim& claim) { return is_left(claim.range); };
    const bool writes = reach.access != spec::Access::in && !use.changed.empty();
    const bool has_own_part = writes                   ? is_left(use.changed)
                              : is_chunk || offset > 0 ? is_left({offset, offset + 1})
                                                       : std::ranges::any_of(neighbours.latest_before, is_its_input);
    if (!has_own_part) {
      // Nothing is seen of a launch in a graph.
      if (!writes && !step.operation.is_in_graph) report(step, *rival, buffer);
      return;
    }
    if (writes) std::erase_if(left, [&](const Range& range) { return !range.overlaps(use.changed); });
    if (left.size() <= kMostRanges) reach.ranges = std::move(left);
  }

  void report(const Step& step, const Claim& other, uint32_t buffer) {
    const Step* first = std::min(&step, other.step);
    const Step* second = std::max(&step, other.step);
    if (found_.races.size() == kMostRaces || !reported_.insert({name_of(*first), name_of(*second), buffer}).second)
      return;
    found_.races.push_back(make_diagnostic(
        Severity::warning, {},
        fmt::format("possible race in the program: nothing orders '{}' (operation {}) and '{}' (operation {}), which "
                    "both use '{}' while one writes it",
                    name_of(*first), first->index.value() + 1, name_of(*second), second->index.value() + 1,
                    model_.buffers[buffer].name),
        "make one's stream wait for an event of the other's; the spec runs them in the order of their calls"));
  }

  const Model& model_;
  Slicing slicing_;
  std::vector<std::map<uint32_t, std::vector<Claim>>> claims_;  // By buffer and stream.
  std::map<Key, std::set<uint64_t>> positions_;
  std::set<std::tuple<std::string, std::string, uint32_t>> reported_;
  Reaches found_;
};

}  // namespace

Reaches find_reaches(const Model& model, Slicing slicing) { return ReachFinder(model, slicing).find(); }

void subtract(std::vector<Range>& ranges, const Range& cut) {
  if (cut.empty()) return;
  std::vector<Range> left;
  for (const Range& range : ranges) {
    for (const Range part :
         {Range{range.begin, std::min(range.end, cut.begin)}, {std::max(range.begin, cut.end), range.end}}) {
      if (!part.empty()) left.push_back(part);
    }
  }
  ranges = std::move(left);
}

}  // namespace ptxrun::capture

#include <algorithm>
#include <functional>
#include <queue>

#include "sim/lower/code.h"

namespace ptxrun::sim {
namespace {

// Many registers that are live across many segments would take quadratic time to follow. After this many edges, the
// rest keep their rows for the whole function.
constexpr uint64_t kWalkAllowance = 1 << 20;
constexpr uint64_t kWalkForEachStep = 64;

enum class Touch : uint8_t { read, partial_write, write };

// Calls `visit(register, touch, step)` in the order of execution. The exit is the last step.
void visit_registers(const Code& code, const CodeSegment& segment,
                     const std::function<void(uint32_t, Touch, uint32_t)>& visit) {
  for (uint32_t index = 0; index <= segment.steps.size(); ++index) {
    const Step& step = index < segment.steps.size() ? segment.steps[index] : segment.exit;
    if (step.guard) visit(step.guard->index, Touch::read, index);
    for (const Value& source : step.sources) {
      if (source.is_virtual) visit(source.index, Touch::read, index);
    }
    for (const Value& result : step.results) {
      if (!result.is_virtual) continue;
      const bool partial = step.guard && !code.registers[result.index].is_temporary;
      visit(result.index, partial ? Touch::partial_write : Touch::write, index);
    }
  }
}

// The steps, numbered through the function, between which a register must keep its row.
struct Lifetime {
  uint32_t first = kNone;
  uint32_t last = 0;

  void include(uint32_t position) {
    first = std::min(first, position);
    last = std::max(last, position);
  }
};

std::vector<Lifetime> find_lifetimes(const Code& code) {
  const size_t count = code.segments.size();
  std::vector<Lifetime> lifetimes(code.registers.size());
  std::vector<std::vector<uint32_t>> writers(code.registers.size());
  std::vector<std::vector<uint32_t>> predecessors(count);
  std::vector<uint32_t> starts = {0};
  for (uint32_t at = 0; at < count; ++at) {
    const CodeSegment& segment = code.segments[at];
    for (const uint32_t next : segment.successors()) predecessors[next].push_back(at);
    visit_registers(code, segment, [&](uint32_t reg, Touch touch, uint32_t step) {
      lifetimes[reg].include(starts[at] + step);
      if (touch == Touch::write) writers[reg].push_back(at);
    });
    starts.push_back(starts[at] + static_cast<uint32_t>(segment.steps.size()) + 1);
  }
  // Walks back from each read to the writes that it may see.
  std::vector<std::vector<uint32_t>> exposed = exposed_reads(code);
  std::vector<uint32_t> stops_walk_of(count, kNone);
  uint64_t walked = 0;
  for (uint32_t reg = 0; reg < lifetimes.size(); ++reg) {
    std::vector<uint32_t>& pending = exposed[reg];
    if (!pending.empty() && walked > kWalkAllowance + kWalkForEachStep * starts.back()) {
      lifetimes[reg] = {0, starts.back()};
      continue;
    }
    for (const uint32_t at : writers[reg]) stops_walk_of[at] = reg;
    while (!pending.empty()) {
      const uint32_t at = pending.back();
      pending.pop_back();
      lifetimes[reg].include(starts[at]);
      walked += predecessors[at].size();
      for (const uint32_t before : predecessors[at]) {
        lifetimes[reg].include(starts[before + 1] - 1);
        if (std::exchange(stops_walk_of[before], reg) != reg) pending.push_back(before);
      }
    }
  }
  return lifetimes;
}

// A linear scan over one file. A result never shares a row with another operand of its step, unless the PTX says so.
Slot assign_rows(const Code& code, const std::vector<Lifetime>& lifetimes, File file, Slot end,
                 std::vector<Slot>& slots) {
  using Entry = std::pair<uint32_t, uint32_t>;
  std::vector<Entry> by_start;
  for (uint32_t reg = 0; reg < lifetimes.size(); ++reg) {
    if (code.registers[reg].file == file && lifetimes[reg].first != kNone)
      by_start.emplace_back(lifetimes[reg].first, reg);
  }
  std::ranges::sort(by_start);
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> rows_by_end;
  for (const auto& [start, reg] : by_start) {
    if (!rows_by_end.empty() && rows_by_end.top().first < start) {
      slots[reg] = rows_by_end.top().second;
      rows_by_end.pop();
    } else {
      slots[reg] = std::exchange(end, end + row_bytes(file));
    }
    rows_by_end.emplace(lifetimes[reg].last, slots[reg]);
  }
  return end;
}

}  // namespace

std::vector<std::vector<uint32_t>> exposed_reads(const Code& code) {
  std::vector<std::vector<uint32_t>> exposed(code.registers.size());
  std::vector<uint32_t> settled_in(code.registers.size(), kNone);
  for (uint32_t at = 0; at < code.segments.size(); ++at) {
    visit_registers(code, code.segments[at], [&](uint32_t reg, Touch touch, uint32_t /*step*/) {
      if (touch == Touch::partial_write) return;
      if (std::exchange(settled_in[reg], at) != at && touch == Touch::read) exposed[reg].push_back(at);
    });
  }
  return exposed;
}

std::vector<Slot> allocate_registers(const Code& code, Slot first, Routine& routine) {
  const std::vector<Lifetime> lifetimes = find_lifetimes(code);
  std::vector<Slot> slots(code.registers.size());
  routine.wide_rows = static_cast<Slot>(round_up(first, sizeof(CacheLine)));
  routine.narrow_rows = assign_rows(code, lifetimes, File::wide, routine.wide_rows, slots);
  routine.predicates = assign_rows(code, lifetimes, File::narrow, routine.narrow_rows, slots);
  routine.end = assign_rows(code, lifetimes, File::predicate, routine.predicates, slots);
  return slots;
}

}  // namespace ptxrun::sim

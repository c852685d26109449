#include <functional>
#include <queue>

#include "sim/lower/code.h"

namespace ptxrun::sim {
namespace {

// Each reachable segment's successors, less the edges that close loops.
std::vector<std::vector<uint32_t>> forward_edges(const Code& code) {
  enum class State : uint8_t { unseen, open, closed };
  struct Visit {
    uint32_t segment;
    std::vector<uint32_t> pending;
  };
  std::vector<std::vector<uint32_t>> edges(code.segments.size());
  std::vector<State> states(code.segments.size(), State::unseen);
  std::vector<Visit> path = {{0, code.segments[0].successors()}};
  states[0] = State::open;
  while (!path.empty()) {
    Visit& visit = path.back();
    if (visit.pending.empty()) {
      states[visit.segment] = State::closed;
      path.pop_back();
      continue;
    }
    const uint32_t next = visit.pending.back();
    visit.pending.pop_back();
    if (states[next] != State::open) edges[visit.segment].push_back(next);
    if (states[next] != State::unseen) continue;
    states[next] = State::open;
    path.push_back({next, code.segments[next].successors()});
  }
  return edges;
}

}  // namespace

std::vector<uint32_t> CodeSegment::successors() const {
  std::vector<uint32_t> all = table;
  if (target != kNone) all.push_back(target);
  if (exit.op.next != kNone) all.push_back(exit.op.next);
  return all;
}

// A topological sort that keeps the written order where it can.
void order_segments(Code& code) {
  const auto edges = forward_edges(code);
  std::vector<uint32_t> awaited(edges.size());
  for (const auto& successors : edges) {
    for (const uint32_t next : successors) ++awaited[next];
  }
  std::vector<CodeSegment> ordered;
  std::vector<uint32_t> numbers(edges.size(), kNone);
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> ready;
  for (ready.push(0); !ready.empty();) {
    const uint32_t segment = ready.top();
    ready.pop();
    numbers[segment] = static_cast<uint32_t>(ordered.size());
    ordered.push_back(std::move(code.segments[segment]));
    for (const uint32_t next : edges[segment]) {
      if (--awaited[next] == 0) ready.push(next);
    }
  }
  for (CodeSegment& segment : ordered) {
    if (segment.target != kNone) segment.target = numbers[segment.target];
    if (segment.exit.op.next != kNone) segment.exit.op.next = numbers[segment.exit.op.next];
    for (uint32_t& entry : segment.table) entry = numbers[entry];
  }
  code.segments = std::move(ordered);
}

}  // namespace ptxrun::sim

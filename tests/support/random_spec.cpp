#include "support/random_spec.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

namespace ptxrun::test {
namespace {

constexpr uint32_t kBuffers = 4;
constexpr uint32_t kStreams = 4;
constexpr uint32_t kMostSteps = 24;

enum class StepKind : uint8_t { launch, upload, download, copy, fill, count };

struct Slice {
  uint32_t buffer = 0;
  uint32_t begin = 0;
};

struct Step {
  StepKind kind = StepKind::launch;
  Slice from;
  Slice to;
  uint32_t length = 0;
  uint32_t value = 0;
  uint32_t stream = 0;

  // A step that reads and writes the same device bytes would race with itself.
  bool overlaps_itself() const {
    return (kind == StepKind::launch || kind == StepKind::copy) && from.buffer == to.buffer &&
           from.begin < to.begin + length && to.begin < from.begin + length;
  }
};

std::vector<Step> draw_steps(uint32_t seed, uint32_t length) {
  std::mt19937 engine(seed);
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(engine() % limit); };
  std::vector<Step> steps(1 + below(kMostSteps));
  for (Step& step : steps) {
    do {
      step.kind = static_cast<StepKind>(below(static_cast<uint32_t>(StepKind::count)));
      step.length = 1 + below(length);
      step.from = {below(kBuffers), below(length - step.length + 1)};
      step.to = {below(kBuffers), below(length - step.length + 1)};
    } while (step.overlaps_itself());
    step.value = below(1'000'000);
    step.stream = below(kStreams);
  }
  return steps;
}

std::string text_of(const Step& step) {
  const auto quoted = [&](const Slice& slice) {
    return fmt::format(R"("b{}[{}:{}]")", slice.buffer, slice.begin, slice.begin + step.length);
  };
  if (step.kind == StepKind::launch) {
    return fmt::format(R"("launch": "mix", "threads": {0}, "block": 32, "args": [{{"in": {1}}}, {2}, {3}, {0}])",
                       step.length, quoted(step.from), quoted(step.to), step.value);
  }
  if (step.kind == StepKind::fill) return fmt::format(R"("fill": {}, "value": {})", quoted(step.to), step.value);
  const char* verb = step.kind == StepKind::upload ? "upload" : step.kind == StepKind::download ? "download" : "copy";
  return fmt::format(R"("{}": {}, "to": {})", verb, quoted(step.from), quoted(step.to));
}

std::string keys_of(const std::vector<Step>& steps, uint32_t length) {
  std::string keys = fmt::format(R"("streams": {{"s": {{"count": {}}}}}, "buffers": {{)", kStreams);
  for (uint32_t buffer = 0; buffer < kBuffers; ++buffer) {
    keys += fmt::format(R"("b{0}": {{"type": "u32", "shape": {1}, "formula": "{0} * {1} + i"}},)", buffer, length);
  }
  keys += "}, \"steps\": [\n";
  for (const Step& step : steps) keys += fmt::format("{{{}, \"stream\": \"s[{}]\"}},\n", text_of(step), step.stream);
  return keys + "]";
}

std::vector<std::vector<uint32_t>> model_of(const std::vector<Step>& steps, uint32_t length) {
  const auto is_target = [&](StepKind kind, uint32_t buffer) {
    return std::ranges::any_of(steps, [&](const Step& step) { return step.kind == kind && step.to.buffer == buffer; });
  };
  std::vector host(kBuffers, std::vector<uint32_t>(length));
  std::vector device(kBuffers, std::vector<uint32_t>(length, UINT32_MAX));
  for (uint32_t buffer = 0; buffer < kBuffers; ++buffer) {
    for (uint32_t i = 0; i < length; ++i) host[buffer][i] = buffer * length + i;
    if (!is_target(StepKind::upload, buffer)) device[buffer] = host[buffer];
  }
  for (const Step& step : steps) {
    const uint32_t* from = &(step.kind == StepKind::upload ? host : device)[step.from.buffer][step.from.begin];
    uint32_t* to = &(step.kind == StepKind::download ? host : device)[step.to.buffer][step.to.begin];
    for (uint32_t i = 0; i < step.length; ++i) {
      if (step.kind == StepKind::launch) {
        to[i] = 3 * to[i] + from[i] + step.value;
      } else {
        to[i] = step.kind == StepKind::fill ? step.value : from[i];
      }
    }
  }
  for (uint32_t buffer = 0; buffer < kBuffers; ++buffer) {
    if (is_target(StepKind::download, buffer)) device[buffer] = host[buffer];
  }
  return device;
}

}  // namespace

bool RandomSpec::is_met_by(SpecRun& run) const {
  for (size_t buffer = 0; buffer < expected.size(); ++buffer) {
    if (run.values(fmt::format("b{}", buffer)) != expected[buffer]) return false;
  }
  return true;
}

RandomSpec random_spec(uint32_t seed, uint32_t length) {
  const std::vector<Step> steps = draw_steps(seed, length);
  return {keys_of(steps, length), model_of(steps, length)};
}

}  // namespace ptxrun::test

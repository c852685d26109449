#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace ptxrun::run {

enum class Timer : uint8_t {
  events,  // An event pair around each operation.
  cupti,   // The device's own records, with nothing put between operations.
  total,   // Events at the two ends alone.
  none     // For the library: the command always times.
};

inline constexpr std::array<std::string_view, 3> kTimerNames = {"events", "cupti", "total"};

inline std::string_view name_of(Timer timer) {
  return timer == Timer::none ? "none" : kTimerNames.at(static_cast<size_t>(timer));
}

// What the L2 cache holds when a sample starts: nothing of the spec's, or whatever its last run left.
enum class Cache : uint8_t { cold, warm };

inline constexpr std::array<std::string_view, 2> kCacheNames = {"cold", "warm"};

// How a plan is submitted and timed. Its results do not depend on this.
struct Method {
  bool as_graph = false;
  Timer timer = Timer::events;
  bool uses_gate = true;
};

}  // namespace ptxrun::run

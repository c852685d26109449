#include "plan/device_limits.h"

#include <fmt/core.h>

#include "base/diagnostic.h"

namespace ptxrun::plan {

void require_architecture(const DeviceLimits& device, uint32_t architecture, std::string_view feature, Span place) {
  if (device.architecture >= architecture) return;
  refuse(place, fmt::format("{} needs sm_{} or later, but {} is sm_{}", feature, architecture, device.name,
                            device.architecture));
}

}  // namespace ptxrun::plan

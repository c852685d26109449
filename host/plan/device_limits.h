#pragma once

#include <cstdint>
#include <string>

#include "base/arithmetic.h"
#include "base/source.h"

namespace ptxrun::plan {

// What a launch must fit. The defaults are an H100's, which is assumed where there is no GPU.
struct DeviceLimits {
  std::string name = "an H100";
  uint32_t architecture = 90;  // 90 for sm_90.
  uint32_t sm_count = 132;
  uint32_t threads_per_block = 1024;
  Dim3 block = {1024, 1024, 64};
  Dim3 grid = {INT32_MAX, 65535, 65535};
  uint32_t shared_bytes_per_block = 227 * 1024;
};

// Refuses `feature` on a device older than `architecture`.
void require_architecture(const DeviceLimits& device, uint32_t architecture, std::string_view feature, Span place);

}  // namespace ptxrun::plan

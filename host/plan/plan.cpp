#include "plan/plan.h"

#include <fmt/core.h>

namespace ptxrun::plan {

std::vector<std::string> Module::files() const {
  std::vector<std::string> files;
  files.reserve(images.size());
  for (const ptx::Image& image : images) files.push_back(image.file);
  return files;
}

std::string_view kind_of(const Operation& operation) {
  if (const auto* copy = std::get_if<Copy>(&operation.action)) {
    if (copy->from.side == Side::host) return "upload";
    return copy->to.side == Side::host ? "download" : "copy";
  }
  return std::holds_alternative<Fill>(operation.action) ? "fill" : "launch";
}

bool copies_pageable_memory(const Plan& plan, const Operation& operation) {
  const auto* copy = std::get_if<Copy>(&operation.action);
  const auto is_pageable = [&](const Region& region) {
    return region.side == Side::host && plan.buffers[region.buffer].pageable;
  };
  return copy != nullptr && (is_pageable(copy->from) || is_pageable(copy->to));
}

std::string label_of(const Operation& operation) {
  std::string label = operation.name;
  for (const uint64_t index : operation.turn) label += fmt::format("[{}]", index);
  return label;
}

std::string describe(const Plan& plan, const Region& region) {
  const Buffer& buffer = plan.buffers[region.buffer];
  if (region.size() >= buffer.initial.bytes()) return buffer.name;
  const size_t size = size_of(buffer.initial.type);
  return fmt::format("{}[{}:{}]", buffer.name, region.begin / size, ceil_div(region.end, size));
}

}  // namespace ptxrun::plan

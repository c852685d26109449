#include "run/commands.h"

#include "base/overloaded.h"
#include "run/fill.h"
#include "run/launch_config.h"

namespace ptxrun::run {

void Commands::enqueue(uint32_t operation, CUstream stream) {
  const plan::Operation& planned = plan_.operations[operation];
  const Overloaded enqueue_action{[&](const plan::Launch& launch) { enqueue_launch(operation, launch, stream); },
                                  [&](const plan::Copy& copy) { enqueue_copy(copy, stream); },
                                  [&](const plan::Fill& fill) {
                                    enqueue_fill(context_, buffers_.device_address(fill.target), fill.target.size(),
                                                 fill.element, stream);
                                  }};
  try {
    std::visit(enqueue_action, planned.action);
  } catch (Error& error) {
    // A fault that shows here is an earlier kernel's.
    if (error.status() != Status::fault) error.locate(planned.span);
    throw;
  }
}

bool Commands::may_block(uint32_t operation) const {
  const auto* copy = std::get_if<plan::Copy>(&plan_.operations[operation].action);
  const auto is_pageable = [&](const plan::Region& region) {
    return region.side == plan::Side::host && plan_.buffers[region.buffer].pageable;
  };
  return copy != nullptr && (is_pageable(copy->from) || is_pageable(copy->to));
}

void Commands::enqueue_launch(uint32_t operation, const plan::Launch& launch, CUstream stream) {
  if (context_->simulator != nullptr) context_->simulator->tag_next_launch(operation);
  const auto& [grid, block] = std::tie(launch.grid, launch.block);
  CUfunction function = modules_.function(launch.kernel);
  void** arguments = arguments_.pointers(operation);
  const CUresult result =
      needs_attributes(launch)
          ? context_->LaunchKernelEx(LaunchConfig(launch, stream).get(), function, arguments, nullptr)
          : context_->LaunchKernel(function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                   launch.shared_bytes, stream, arguments, nullptr);
  if (result == CUDA_ERROR_INVALID_VALUE)
    refuse({}, "the driver refuses this launch: " + describe(context_.driver(), result));
  context_.check(result, "launching '{}'", plan_.operations[operation].name);
}

void Commands::enqueue_copy(const plan::Copy& copy, CUstream stream) const {
  const auto& [from, to] = copy;
  if (from.size() == 0) return;
  if (from.side == plan::Side::host) {
    context_.check(
        context_->MemcpyHtoDAsync(buffers_.device_address(to), buffers_.host_address(from), from.size(), stream),
        "uploading");
  } else if (to.side == plan::Side::host) {
    context_.check(
        context_->MemcpyDtoHAsync(buffers_.host_address(to), buffers_.device_address(from), from.size(), stream),
        "downloading");
  } else {
    context_.check(
        context_->MemcpyDtoDAsync(buffers_.device_address(to), buffers_.device_address(from), from.size(), stream),
        "copying");
  }
}

}  // namespace ptxrun::run

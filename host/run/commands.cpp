#include "run/commands.h"

#include <cstring>

#include "base/overloaded.h"
#include "run/fill.h"

namespace ptxrun::run {

Commands::Commands(const cuda::Context& context, const plan::Plan& plan, const Modules& modules, const Buffers& buffers)
    : context_(context), plan_(plan), modules_(modules), buffers_(buffers), arguments_(plan.operations.size()) {
  for (size_t index = 0; index < arguments_.size(); ++index) {
    const auto* launch = std::get_if<plan::Launch>(&plan.operations[index].action);
    if (launch == nullptr) continue;
    auto& [bytes, pointers] = arguments_[index];
    bytes = launch->arguments;
    for (const plan::Relocation& relocation : launch->relocations) {
      const CUdeviceptr address = buffers.device_address(relocation.target);
      std::memcpy(&bytes[relocation.offset], &address, sizeof address);
    }
    for (const uint32_t offset : launch->argument_offsets) pointers.push_back(bytes.data() + offset);
  }
}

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
  const CUresult result =
      context_->LaunchKernel(modules_.function(launch.kernel), grid[0], grid[1], grid[2], block[0], block[1], block[2],
                             launch.shared_bytes, stream, arguments_[operation].pointers.data(), nullptr);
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

#include "run/buffers.h"

#include <array>

#include "base/text.h"
#include "run/fill.h"

namespace ptxrun::run {
namespace {

data::Array initial_or_unwritten(const plan::Buffer& buffer) {
  if (buffer.initial.source) return buffer.initial;
  const std::vector element(size_of(buffer.initial.type), plan::kUnwritten);
  return data::filled_with(buffer.initial.type, buffer.initial.shape, element);
}

// Pinning more than there is would bring the system's out-of-memory killer, and not an error.
void check_host_memory(const plan::Plan& plan) {
  Uint128 needed = 0;
  for (const plan::Buffer& buffer : plan.buffers) needed += buffer.on_host ? buffer.initial.bytes() : 0;
  if (needed <= host_memory_limit()) return;
  throw Error(Status::error,
              fmt::format("out of host memory: the uploaded and downloaded buffers need {}, and this machine has {}",
                          format_bytes(static_cast<uint64_t>(std::min<Uint128>(needed, UINT64_MAX))),
                          format_bytes(host_memory_limit())));
}

}  // namespace

Buffers::Buffers(const cuda::Context& context, const plan::Plan& plan, CUstream stream)
    : context_(context), plan_(plan), stream_(stream), transfers_(context, stream), memory_(plan.buffers.size()) {
  check_host_memory(plan);
  for (size_t index = 0; index < memory_.size(); ++index) {
    located(plan.buffers[index].span, [&] { allocate(plan.buffers[index], memory_[index]); });
  }
}

void Buffers::allocate(const plan::Buffer& buffer, Memory& memory) const {
  const std::string purpose = fmt::format("the buffer '{}'", buffer.name);
  const uint64_t bytes = buffer.initial.bytes();
  if (buffer.on_device) {
    memory.device = context_.allocate(bytes, purpose);
    if (context_->simulator != nullptr) {
      context_->simulator->name_allocation(memory.device.get(), buffer.name, size_of(buffer.initial.type));
    }
  }
  if (buffer.on_host) allocate_host(buffer, purpose, memory);
}

void Buffers::allocate_host(const plan::Buffer& buffer, const std::string& purpose, Memory& memory) const {
  // Huge pages that all cores fault in, pinned afterwards, come several times sooner than the driver's own.
  constexpr uint64_t kLeastForOwnPages = 4 << 20;
  if (buffer.pageable || buffer.initial.bytes() >= kLeastForOwnPages) {
    memory.pages = Pages(buffer.initial.bytes());
    memory.host = memory.pages.data();
    if (buffer.pageable) return;
    memory.pages.touch();
    memory.pinning = context_.pin(memory.pages.bytes(), purpose);
    if (memory.pinning) return;
    memory.pages = {};
  }
  memory.pinned = context_.allocate_pinned(buffer.initial.bytes(), purpose);
  memory.host = static_cast<std::byte*>(memory.pinned.get());
}

void Buffers::reset() {
  for (size_t index = 0; index < memory_.size(); ++index) {
    const plan::Buffer& buffer = plan_.buffers[index];
    if (buffer.initial.bytes() == 0) continue;
    located(buffer.span, [&] {
      if (buffer.on_host && (is_first_reset_ || buffer.downloaded_to))
        read_all(initial_or_unwritten(buffer), memory_[index].host);
      if (buffer.on_device && (is_first_reset_ || buffer.written_on_device)) reset_device(buffer, memory_[index]);
    });
  }
  context_.synchronize(stream_);
  is_first_reset_ = false;
}

void Buffers::reset_device(const plan::Buffer& buffer, Memory& memory) {
  const uint64_t bytes = buffer.initial.bytes();
  if (!buffer.initial.source || buffer.uploaded_to) {
    enqueue_fill(context_, memory.device.get(), bytes, std::array{plan::kUnwritten}, stream_);
  } else if (memory.pristine) {
    copy_on_device(memory.device.get(), memory.pristine.get(), bytes);
  } else {
    transfers_.upload(buffer.initial, memory.device.get());
    // A second reset shows that the run repeats. Half of the free memory stays for the kernels' own needs.
    if (is_first_reset_ || bytes > context_.free_memory() / 2) return;
    memory.pristine = context_.allocate(bytes, "a copy of the initial data");
    copy_on_device(memory.pristine.get(), memory.device.get(), bytes);
  }
}

void Buffers::copy_on_device(CUdeviceptr to, CUdeviceptr from, uint64_t bytes) const {
  context_.check(context_->MemcpyDtoDAsync(to, from, bytes, stream_), "copying initial data on the device");
}

data::Array Buffers::final_data(uint32_t buffer) {
  const plan::Buffer& planned = plan_.buffers[buffer];
  const data::Array& layout = planned.initial;
  if (planned.downloaded_to) return data::view_of(layout.type, layout.shape, memory_[buffer].host);
  return planned.on_device ? transfers_.array_at(memory_[buffer].device.get(), layout) : initial_or_unwritten(planned);
}

}  // namespace ptxrun::run

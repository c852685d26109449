#include "cuda/fenced_memory.h"

#include "base/text.h"

namespace ptxrun::cuda {
namespace {

// Addresses cost nothing, so the fences are wide enough for a wrong 32-bit index of a narrow type too.
constexpr uint64_t kFenceGranules = 2048;

CUmemAllocationProp device_memory_of(const Context& context) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, context.device().handle()};
  return properties;
}

}  // namespace

uint64_t FencedMemory::granule(const Context& context) {
  context.require(context->MemGetAllocationGranularity, "virtual memory management");
  const CUmemAllocationProp properties = device_memory_of(context);
  size_t bytes = 0;
  context.check(context->MemGetAllocationGranularity(&bytes, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM),
                "asking for the size of a page");
  return bytes;
}

FencedMemory::FencedMemory(const Context& context, uint64_t bytes)
    : context_(context), bytes_(bytes), fence_bytes_(kFenceGranules * granule(context)) {
  context.check(context->MemAddressReserve(&reserved_, bytes + 2 * fence_bytes_, 0, 0, 0),
                "reserving addresses for a guarded buffer");
  try {
    map();
  } catch (...) {
    release();
    throw;
  }
}

void FencedMemory::map() {
  const CUmemAllocationProp properties = device_memory_of(context_);
  CUmemGenericAllocationHandle pages = 0;
  context_.check(context_->MemCreate(&pages, bytes_, &properties, 0), "allocating {} for a guarded buffer",
                 format_bytes(bytes_));
  // The mapping keeps the pages alive.
  const Handle<CUmemGenericAllocationHandle, &Driver::MemRelease> owner(context_.driver(), pages);
  context_.check(context_->MemMap(begin(), bytes_, 0, pages, 0), "mapping a guarded buffer");
  is_mapped_ = true;
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  context_.check(context_->MemSetAccess(begin(), bytes_, &access, 1), "opening a guarded buffer to the device");
}

void FencedMemory::release() const {
  if (is_mapped_) context_->MemUnmap(begin(), bytes_);
  context_->MemAddressFree(reserved_, bytes_ + 2 * fence_bytes_);
}

}  // namespace ptxrun::cuda

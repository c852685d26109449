#include "sim/exec/address_space.h"

#include <algorithm>
#include <cstring>

namespace ptxrun::sim {

uint64_t AddressSpace::allocate(Allocation::Kind kind, uint64_t size) {
  Pages pages(size);
  if (kind == Allocation::Kind::device || kind == Allocation::Kind::pinned) std::memset(pages.data(), kPoison, size);
  if (kind != Allocation::Kind::pinned) device_bytes_ += size;
  allocations_.push_back({.kind = kind, .pages = std::move(pages)});
  return start_of_region(kFirstAllocation + allocations_.size() - 1);
}

void AddressSpace::release(uint64_t start) {
  Allocation& allocation = allocations_.at(region_of(start) - kFirstAllocation);
  if (allocation.kind != Allocation::Kind::pinned) device_bytes_ -= allocation.pages.size();
  allocation.pages = {};
}

std::byte* AddressSpace::host_pointer(uint64_t address, uint64_t size) const {
  const Allocation* allocation = find(address);
  if (allocation == nullptr) return nullptr;
  const uint64_t offset = address - start_of_region(region_of(address));
  const Pages& pages = allocation->pages;
  return offset < pages.size() && size <= pages.size() - offset ? pages.data() + offset : nullptr;
}

void AddressSpace::name(uint64_t address, std::string name, size_t element_size) {
  if (find(address) == nullptr) return;
  Allocation& allocation = allocations_[region_of(address) - kFirstAllocation];
  allocation.name = std::move(name);
  allocation.element_size = std::max<size_t>(element_size, 1);
}

}  // namespace ptxrun::sim

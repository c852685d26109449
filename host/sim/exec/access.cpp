#include "sim/exec/access.h"

#include <fmt/core.h>

#include "base/text.h"

namespace ptxrun::sim {
namespace {

struct Whereabouts {
  std::string place;   // "y[1024]"
  std::string bounds;  // Why an access there may be out of bounds.
};

Whereabouts in_global_memory(const Allocation* allocation, uint64_t address) {
  if (allocation == nullptr) {
    return {fmt::format("address {:#x}", address),
            region_of(address) == 0 ? "through a null or truncated pointer" : "which is in no buffer"};
  }
  const uint64_t start = start_of_region(region_of(address));
  const auto offset = static_cast<int64_t>(address - start);
  const auto element = static_cast<int64_t>(allocation->element_size);
  const int64_t within = (offset % element + element) % element;
  const std::string name = allocation->name.empty() ? fmt::format("(bytes at {:#x})", start) : allocation->name;
  std::string place = fmt::format("{}[{}]", name, (offset - within) / element);
  if (within != 0) place += " + " + counted(within, "byte");
  if (allocation->pages.size() == 0) return {place, "which has been freed"};
  return {place, "outside its " + counted(allocation->pages.size() / element, "element")};
}

Whereabouts whereabouts(const Warp& warp, ptx::Space space, uint64_t address, const Window& window) {
  if (space == ptx::Space::generic) space = space_of(address);
  if (generic_base(space) == 0) return in_global_memory(warp.block().launch().memory->find(address), address);
  return {fmt::format("byte {} of {} memory", static_cast<int64_t>(address - window.start), ptx::name_of(space)),
          "outside its " + counted(window.size, "byte")};
}

}  // namespace

std::byte* locate_lane(Warp& warp, const Op& op, unsigned lane, uint64_t address, Use use) {
  return locate_bytes(warp, op, lane, {op.space, address, op.size, op.size}, use);
}

std::byte* locate_bytes(Warp& warp, const Op& op, unsigned lane, const Reach& reach, Use use) {
  const Window window = window_of(warp, reach.space, reach.address);
  const uint64_t offset = reach.address - window.start;
  const bool inside = offset < window.size && reach.size <= window.size - offset;
  const bool aligned = offset % reach.alignment == 0;
  if (inside && aligned && (use == Use::read || !window.read_only)) {
    return window.memory + offset + lane * window.lane_stride;
  }
  const Whereabouts where = whereabouts(warp, reach.space, reach.address, window);
  constexpr std::array<std::string_view, 3> kVerbs = {"reads", "writes", "updates"};
  const std::string what =
      fmt::format("{} {} at {}", kVerbs[static_cast<size_t>(use)], counted(reach.size, "byte"), where.place);
  if (!inside) {
    warp.fault(op, lane, CUDA_ERROR_ILLEGAL_ADDRESS, what + ", " + where.bounds,
               "compare the launch's shape and arguments with the size of the memory");
  }
  if (!aligned) {
    warp.fault(op, lane, CUDA_ERROR_MISALIGNED_ADDRESS, what + ", which is misaligned",
               fmt::format("the address must be a multiple of {}", reach.alignment));
  }
  warp.fault(op, lane, CUDA_ERROR_ILLEGAL_ADDRESS, what + ", which is read-only");
}

}  // namespace ptxrun::sim

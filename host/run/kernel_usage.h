#pragma once

#include <cstdint>
#include <optional>

#include "cuda/context.h"
#include "record/kernel.h"

namespace ptxrun::run {

// Asks the driver. Without `block_threads`, the occupancy is for the block that fills a multiprocessor best. There is
// no occupancy where the driver cannot compute one.
record::KernelUsage query_kernel_usage(const cuda::Context& context, CUfunction function,
                                       std::optional<uint32_t> block_threads, uint32_t dynamic_shared_bytes);

record::Occupancy make_occupancy(uint32_t block_threads, uint32_t dynamic_shared_bytes, uint32_t blocks_per_sm,
                                 uint32_t threads_per_sm);

}  // namespace ptxrun::run

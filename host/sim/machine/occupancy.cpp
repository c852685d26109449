#include "sim/machine/occupancy.h"

#include <algorithm>
#include <span>

namespace ptxrun::sim {
namespace {

uint64_t blocks_per_multiprocessor(const Kernel& kernel, uint64_t threads, uint64_t dynamic_shared) {
  require(threads > 0);
  if (threads > most_threads(kernel.program->function())) return 0;
  if (dynamic_shared > static_cast<uint64_t>(kernel.dynamic_shared_limit)) return 0;
  const uint64_t shared = round_up(kSharedStart + kernel.program->static_shared_bytes + dynamic_shared, kSharedGranule);
  return std::min<uint64_t>({kBlocksPerMultiprocessor, kThreadsPerMultiprocessor / round_up(threads, kLanes),
                             (kSharedPerBlockOptIn + kSharedStart) / shared});
}

uint32_t largest_cluster(const Kernel& kernel) {
  const uint32_t limit = kernel.allows_large_clusters ? 16 : 8;
  return std::min(limit, kernel.program->function().max_cluster_rank.value_or(limit));
}

void count_active_blocks(Machine& machine, int* count, CUfunction function, int threads, size_t shared) {
  answer(count, blocks_per_multiprocessor(*machine.kernels.at(function), std::max(threads, 0), shared));
}

// The largest of the blocks that fill a multiprocessor best.
void suggest_block(Machine& machine, int* grid, int* block, CUfunction function, CUoccupancyB2DSize shared_for,
                   size_t shared, int limit) {
  const Kernel& kernel = *machine.kernels.at(function);
  require(limit >= 0);
  const uint64_t most = std::min<uint64_t>(most_threads(kernel.program->function()), limit > 0 ? limit : INT32_MAX);
  uint64_t best_threads = 0;
  uint64_t best_blocks = 0;
  for (uint64_t whole = round_up(most, kLanes); whole > 0; whole -= kLanes) {
    const uint64_t threads = std::min(whole, most);
    const uint64_t blocks = blocks_per_multiprocessor(
        kernel, threads, shared_for != nullptr ? shared_for(static_cast<int>(threads)) : shared);
    if (blocks * threads <= best_blocks * best_threads) continue;
    best_threads = threads;
    best_blocks = blocks;
  }
  answer(grid, best_blocks * kMultiprocessors);
  answer(block, best_threads);
}

void count_active_clusters(Machine& machine, int* count, CUfunction function, const CUlaunchConfig* config) {
  const Kernel& kernel = *machine.kernels.at(function);
  answer(count, resident_clusters(kernel, shape_of(kernel, config)));
}

void suggest_cluster(Machine& machine, int* size, CUfunction function, const CUlaunchConfig* config) {
  const Kernel& kernel = *machine.kernels.at(function);
  require(config != nullptr);
  const std::optional<Dim3>& required = kernel.program->function().required_cluster;
  answer(size, required ? std::min<uint64_t>(volume(*required), largest_cluster(kernel)) : largest_cluster(kernel));
}

}  // namespace

uint64_t most_threads(const ptx::Function& function) {
  const Dim3 bound = function.required_block.value_or(function.max_block.value_or(kLargestBlock));
  return std::min<uint64_t>(volume(bound), kThreadsPerBlock);
}

const CUlaunchAttributeValue* find_attribute(const CUlaunchConfig& config, CUlaunchAttributeID id) {
  for (const CUlaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    if (attribute.id == id) return &attribute.value;
  }
  return nullptr;
}

Launch shape_of(const Kernel& kernel, const CUlaunchConfig* config) {
  require(config != nullptr && (config->attrs != nullptr || config->numAttrs == 0));
  const ptx::Function& function = kernel.program->function();
  std::optional<Dim3> cluster = function.required_cluster;
  if (const auto* value = find_attribute(*config, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)) {
    cluster = {value->clusterDim.x, value->clusterDim.y, value->clusterDim.z};
    require(function.required_cluster.value_or(*cluster) == cluster, CUDA_ERROR_INVALID_CLUSTER_SIZE);
  }
  require(cluster || !function.explicit_cluster, CUDA_ERROR_INVALID_CLUSTER_SIZE);
  Launch launch;
  launch.program = kernel.program.get();
  launch.grid = {config->gridDimX, config->gridDimY, config->gridDimZ};
  launch.block = {config->blockDimX, config->blockDimY, config->blockDimZ};
  launch.dynamic_shared_bytes = config->sharedMemBytes;
  if (!cluster) return launch;
  require(std::ranges::min(*cluster) > 0 && std::ranges::max(*cluster) <= largest_cluster(kernel) &&
              volume(*cluster) <= largest_cluster(kernel),
          CUDA_ERROR_INVALID_CLUSTER_SIZE);
  launch.cluster = *cluster;
  launch.has_explicit_cluster = true;
  for (size_t axis = 0; function.blocks_are_clusters && axis < 3; ++axis) {
    require(launch.grid[axis] <= kLargestGrid[axis] / launch.cluster[axis]);
    launch.grid[axis] *= launch.cluster[axis];
  }
  return launch;
}

uint64_t resident_clusters(const Kernel& kernel, const Launch& launch) {
  return blocks_per_multiprocessor(kernel, volume(launch.block), launch.dynamic_shared_bytes) * kMultiprocessors /
         volume(launch.cluster);
}

void add_occupancy_entries(cuda::Driver& driver) {
  driver.OccupancyMaxActiveBlocksPerMultiprocessor = kEntry<count_active_blocks>;
  driver.OccupancyMaxPotentialBlockSize = kEntry<suggest_block>;
  driver.OccupancyMaxActiveClusters = kEntry<count_active_clusters>;
  driver.OccupancyMaxPotentialClusterSize = kEntry<suggest_cluster>;
}

}  // namespace ptxrun::sim

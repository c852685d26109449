#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cuda/barrier>

#include "common.h"

namespace cg = cooperative_groups;

KERNEL(groups_tiles, int, int) {
  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  const int value = x[global_index()];
  y[global_index()] = tile.shfl_xor(value, 3) + tile.shfl_up(value, 2) * tile.ballot(value > 0) +
                      tile.match_any(value & 3) + tile.all(value > -900) + cg::exclusive_scan(tile, value);
}

KERNEL(groups_reduce, int, int) {
  const auto block = cg::this_thread_block();
  const int value = x[global_index()];
  y[global_index()] = cg::reduce(cg::tiled_partition<64>(block), value, cg::plus<int>()) ^
                      cg::reduce(cg::tiled_partition<16>(block), value, cg::greater<int>());
}

KERNEL(groups_coalesced, int, int) {
  const int value = x[global_index()];
  int result = 0;
  if (value % 3 != 0) {
    const auto active = cg::coalesced_threads();
    result = cg::inclusive_scan(active, value) + active.size() * active.shfl(value, 0);
  }
  const auto alike = cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()), value & 3);
  y[global_index()] = result + cg::reduce(alike, value, cg::plus<int>()) * alike.thread_rank();
}

KERNEL(groups_memcpy_async, int, int) {
  __shared__ alignas(16) int tile[256];
  const auto block = cg::this_thread_block();
  cg::memcpy_async(block, tile, x + 256 * blockIdx.x, cuda::aligned_size_t<16>(sizeof tile));
  cg::wait(block);
  y[global_index()] = tile[255 - threadIdx.x] - tile[threadIdx.x];
}

KERNEL(groups_grid_sync, int, int) {
  const auto grid = cg::this_grid();
  int value = x[global_index()];
  for (int round = 1; round <= 3; ++round) {
    y[global_index()] = value;
    grid.sync();
    value += y[(global_index() + 77 * round) % grid.size()];
    grid.sync();
  }
  y[global_index()] = value;
}

KERNEL(groups_cluster, int, int) {
  __shared__ int tile[128], total;
  const auto cluster = cg::this_cluster();
  tile[threadIdx.x] = x[global_index()];
  if (threadIdx.x == 0) total = 0;
  cluster.sync();
  const int value = cluster.map_shared_rank(tile, cluster.block_rank() ^ 1)[127 - threadIdx.x];
  atomicAdd(cluster.map_shared_rank(&total, 0), value);
  cluster.sync();
  y[global_index()] = value + total;
}

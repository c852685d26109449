#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

#include "common.h"

constexpr int kThreads = 128;

KERNEL(cub_block_scan, int, int) {
  int items[2], total;
  cub::LoadDirectBlocked(global_index(), x, items);
  cub::BlockScan<int, kThreads, cub::BLOCK_SCAN_WARP_SCANS>().ExclusiveSum(items, items, total);
  items[0] += total;
  cub::StoreDirectBlocked(global_index(), y, items);
}

KERNEL(cub_raking_scan, float, float) {
  cub::BlockScan<float, kThreads, cub::BLOCK_SCAN_RAKING>().InclusiveSum(x[global_index()], y[global_index()]);
}

KERNEL(cub_block_reduce, double, double) {
  const double value = x[global_index()];
  const double sum = cub::BlockReduce<double, kThreads>().Sum(value, 100);
  const double raked = cub::BlockReduce<double, kThreads, cub::BLOCK_REDUCE_RAKING>().Sum(value);
  if (threadIdx.x == 0) y[2 * blockIdx.x] = sum, y[2 * blockIdx.x + 1] = raked;
}

KERNEL(cub_radix_sort, float, float) {
  float keys[2];
  cub::LoadDirectBlocked(global_index(), x, keys);
  cub::BlockRadixSort<float, kThreads, 2>().SortDescending(keys);
  cub::StoreDirectBlocked(global_index(), y, keys);
}

KERNEL(cub_merge_sort, int, int) {
  int keys[2];
  cub::LoadDirectBlocked(global_index(), x, keys);
  cub::BlockMergeSort<int, kThreads, 2>().Sort(keys, [](int a, int b) { return a < b; });
  cub::StoreDirectBlocked(global_index(), y, keys);
}

KERNEL(cub_histogram, int, int) {
  __shared__ int sorted[64], counted[64];
  unsigned char items[2] = {static_cast<unsigned char>(x[global_index()] & 63),
                            static_cast<unsigned char>(threadIdx.x / 3)};
  cub::BlockHistogram<unsigned char, kThreads, 2, 64, cub::BLOCK_HISTO_ATOMIC>().Histogram(items, counted);
  cub::BlockHistogram<unsigned char, kThreads, 2, 64, cub::BLOCK_HISTO_SORT>().Histogram(items, sorted);
  __syncthreads();
  y[global_index()] = threadIdx.x < 64 ? sorted[threadIdx.x] : counted[threadIdx.x - 64];
}

KERNEL(cub_load_store, int, int) {
  int items[2], heads[2];
  cub::BlockLoad<int, kThreads, 2, cub::BLOCK_LOAD_WARP_TRANSPOSE>().Load(x + blockIdx.x * 256, items, 201, -1);
  cub::BlockDiscontinuity<int, kThreads>().FlagHeads(heads, items, [](int a, int b) { return a < b; });
  for (int k = 0; k < 2; ++k) items[k] = 2 * items[k] + heads[k];
  cub::BlockStore<int, kThreads, 2, cub::BLOCK_STORE_TRANSPOSE>().Store(y + blockIdx.x * 256, items);
}

KERNEL(cub_warp, int, int) {
  __shared__ cub::WarpScan<int, 8>::TempStorage scans[16];
  __shared__ cub::WarpReduce<int>::TempStorage sums[4];
  const int value = x[global_index()];
  const bool head = value % 5 == 0;
  cub::WarpScan<int, 8>(scans[threadIdx.x / 8]).InclusiveSum(value, y[2 * global_index()]);
  const int sum = cub::WarpReduce<int>(sums[threadIdx.x / 32]).HeadSegmentedSum(value, head);
  y[2 * global_index() + 1] = head ? sum : 0;
}

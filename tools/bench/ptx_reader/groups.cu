#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cstdio>

namespace cg = cooperative_groups;

template <int Size, int Alignment>
struct alignas(Alignment) Bytes {
  char values[Size];
};

template <typename... Extras>
__global__ void __launch_bounds__(256) sum(const int* in, int* out, Extras...) {
  __shared__ int tile[256];
  const cg::thread_block block = cg::this_thread_block();
  cg::memcpy_async(block, tile, in, sizeof(tile));
  cg::wait(block);
  const int total = cg::reduce(cg::tiled_partition<32>(block), tile[block.thread_rank()], cg::plus<int>());
  *out = cg::inclusive_scan(cg::coalesced_threads(), total);
  cg::this_grid().sync();
  printf("%d\n", total);
}

template __global__ void sum(const int*, int*, bool, short, char, double, float, float4, char3);
template __global__ void sum(const int*, int*, char, Bytes<4, 1>, Bytes<128, 64>, Bytes<3000, 8>, __int128);
template __global__ void sum(const int*, int*, char, Bytes<30000, 4>, short);

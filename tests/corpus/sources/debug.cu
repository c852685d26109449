#include <cassert>

#include "common.h"

__constant__ int weights[4] = {3, -1, 4, 1};

template <typename T>
__device__ void order(T& a, T& b, bool rising) {
  const T first = a;
  if ((a > b) == rising) a = b, b = first;
}

KERNEL(debug_sort, int, int) {
  __shared__ int keys[128];
  const unsigned t = threadIdx.x;
  assert(blockDim.x == 128);
  keys[t] = x[global_index()] * weights[t % 4];
  for (unsigned size = 2; size <= 128; size *= 2) {
    for (unsigned gap = size / 2; gap > 0; gap /= 2) {
      __syncthreads();
      if ((t ^ gap) > t) order(keys[t], keys[t ^ gap], (t & size) == 0);
    }
  }
  __syncthreads();
  y[global_index()] = keys[t];
}

KERNEL(debug_warp, int, int) {
  __shared__ int total;
  int value = x[global_index()];
  if (threadIdx.x == 0) total = 0;
  const int positive = __syncthreads_count(value > 0);
  for (int gap = 16; gap > 0; gap /= 2) value += __shfl_xor_sync(~0U, value, gap);
  atomicMax(&total, value);
  __syncthreads();
  y[global_index()] = total + positive * __popc(__ballot_sync(~0U, threadIdx.x % 3 == 0));
}

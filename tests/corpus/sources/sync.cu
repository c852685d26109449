#include <cooperative_groups.h>

#include <cuda/annotated_ptr>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/semaphore>

#include "common.h"

#pragma nv_diag_suppress static_var_with_dynamic_init

KERNEL(sync_barrier, int, int) {
  __shared__ alignas(16) int tile[128];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  const auto block = cooperative_groups::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  block.sync();
  cuda::memcpy_async(block, tile, x + 128 * blockIdx.x, cuda::aligned_size_t<16>(sizeof tile), barrier);
  barrier.arrive_and_wait();
  const int value = tile[127 - threadIdx.x];
  barrier.wait(barrier.arrive());
  tile[threadIdx.x] += value;
  barrier.arrive_and_wait();
  y[global_index()] = tile[threadIdx.x ^ 33];
}

KERNEL(sync_pipeline, int, int) {
  __shared__ int tiles[2][128];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const auto block = cooperative_groups::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  int sum = 0;
#pragma unroll 1
  for (int step = 0; step <= 4; ++step) {
    if (step < 4) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, tiles[step % 2], x + 128 * step, cuda::aligned_size_t<4>(sizeof tiles[0]), pipeline);
      pipeline.producer_commit();
    }
    if (step == 0) continue;
    pipeline.consumer_wait();
    sum = 3 * sum + tiles[(step - 1) % 2][127 - threadIdx.x];
    pipeline.consumer_release();
  }
  y[global_index()] = sum;
}

KERNEL(sync_atomic, int, int) {
  using Cell = cuda::atomic_ref<int, cuda::thread_scope_device>;
  const int value = x[global_index()];
  Cell(y[value & 7]).fetch_add(value, cuda::memory_order_relaxed);
  Cell(y[8]).fetch_max(value);
  Cell(y[9]).fetch_xor(value, cuda::memory_order_acq_rel);
  for (int seen = Cell(y[10]).load(); !Cell(y[10]).compare_exchange_weak(seen, seen * (value | 1));) continue;
  cuda::atomic_ref<short, cuda::thread_scope_system>(reinterpret_cast<short*>(y)[23]).fetch_add(1);
  atomicInc(reinterpret_cast<unsigned*>(y + 12), 100);
}

KERNEL(sync_semaphore, int, int) {
  __shared__ cuda::binary_semaphore<cuda::thread_scope_block> lock;
  __shared__ int total;
  if (threadIdx.x == 0) new (&lock) cuda::binary_semaphore<cuda::thread_scope_block>(1), total = 0;
  __syncthreads();
  if (threadIdx.x % 8 == 0) {
    lock.acquire();
    total += x[global_index()];
    lock.release();
  }
  __syncthreads();
  y[global_index()] = total;
}

KERNEL(sync_cache_hints, int, int) {
  const int i = global_index();
  const cuda::annotated_ptr<const int, cuda::access_property::persisting> kept(x);
  cuda::apply_access_property(x, 128, cuda::access_property::normal());
  __stwt(y + i,
         kept[i] + __ldcs(x + i + 1) + __ldlu(x + i + 2) + __ldcv(x + i + 3) + __isGlobal(x) + 2 * __isConstant(x));
}

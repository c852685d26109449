#include <cooperative_groups.h>

// Each block takes its tile from the shared memory of the next block in its cluster.
extern "C" __global__ void rotate(const int* x, int* y) {
  extern __shared__ int tile[];
  const cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = x[i];
  cluster.sync();
  y[i] = cluster.map_shared_rank(tile, (cluster.block_rank() + 1) % cluster.num_blocks())[threadIdx.x];
  cluster.sync();  // A block's shared memory is gone once it exits.
}

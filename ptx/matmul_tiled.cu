constexpr unsigned kTile = 16;

// c = a b for n x n matrices, through tiles in shared memory. Needs blocks of kTile x kTile threads.
extern "C" __global__ void matmul(const float* a, const float* b, float* c, unsigned n) {
  __shared__ float a_tile[kTile][kTile];
  __shared__ float b_tile[kTile][kTile];
  const unsigned x = threadIdx.x;
  const unsigned y = threadIdx.y;
  const size_t row = blockIdx.y * kTile + y;
  const size_t column = blockIdx.x * kTile + x;
  float total = 0.0f;
  // Threads past the edge stay, to load zeros and to reach the barriers.
  for (size_t start = 0; start < n; start += kTile) {
    a_tile[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0.0f;
    b_tile[y][x] = start + y < n && column < n ? b[(start + y) * n + column] : 0.0f;
    __syncthreads();
    for (unsigned j = 0; j < kTile; ++j) total += a_tile[y][j] * b_tile[j][x];
    __syncthreads();
  }
  if (row < n && column < n) c[row * n + column] = total;
}

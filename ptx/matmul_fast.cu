// c = a b for n x n matrices. A block of 16 x 16 threads makes a tile of c, and each thread keeps its part in
// registers. While one slab of a and b is multiplied out of shared memory, the next is on its way from global memory.
constexpr int kTileRows = 128;
constexpr int kTileColumns = 128;
constexpr int kSlabDepth = 16;
constexpr int kThreads = 256;

// A thread's part is blocks of 4 x 4, spread out so that a warp reads shared memory without conflicts.
constexpr int kRowBlocks = 2;
constexpr int kColumnBlocks = kTileColumns / 64;
constexpr int kLoadsOfA = kTileRows * kSlabDepth / 4 / kThreads;
constexpr int kLoadsOfB = kTileColumns * kSlabDepth / 4 / kThreads;
constexpr int kRowsPerLoadOfB = 4 * kThreads / kTileColumns;

struct alignas(16) Slab {
  float a[kSlabDepth][kTileRows + 4];  // Transposed; the padding spreads its stores over the banks.
  float b[kSlabDepth][kTileColumns];
};

struct alignas(16) Quad {
  float at[4];
};

__device__ __forceinline__ Quad& quad_at(float& first) { return reinterpret_cast<Quad&>(first); }

// Of four floats, the first `count`, and then zeros. Where rows are aligned, that is all of them or none.
template <bool kAligned>
__device__ __forceinline__ Quad load_quad(const float* from, int count) {
  Quad quad = {};
  if (kAligned) {
    if (count > 0) reinterpret_cast<float4&>(quad) = __ldg(reinterpret_cast<const float4*>(from));
  } else {
#pragma unroll
    for (int k = 0; k < 4; ++k) quad.at[k] = k < count ? __ldg(from + k) : 0.0f;
  }
  return quad;
}

// One thread's share of bringing in slabs. Rows and columns past the edge repeat earlier ones, and are never stored.
template <bool kAligned>
struct Courier {
  const float* next_a;
  const float* next_b;
  int thread;
  int columns_left;
  Quad of_a[kLoadsOfA];
  Quad of_b[kLoadsOfB];

  __device__ Courier(const float* a, const float* b, int n, int thread) : thread(thread) {
    const int column = blockIdx.x * kTileColumns + column_in_b();
    next_a = a + size_t(min(int(blockIdx.y) * kTileRows + thread / 2, n - 1)) * n + thread % 2 * 4;
    next_b = b + size_t(row_in_b()) * n + (column < n ? column : 0);
    columns_left = kAligned ? 4 : n - column;
  }

  __device__ int row_in_b() const { return thread / (kTileColumns / 4); }
  __device__ int column_in_b() const { return thread % (kTileColumns / 4) * 4; }

  template <bool kIsWhole>
  __device__ __forceinline__ void fetch(int depth, int n) {
#pragma unroll
    for (int k = 0; k < kLoadsOfA; ++k)
      of_a[k] = load_quad<kAligned>(next_a + 8 * k, kIsWhole ? 4 : depth - 8 * k - thread % 2 * 4);
#pragma unroll
    for (int k = 0; k < kLoadsOfB; ++k) {
      const bool is_inside = kIsWhole || row_in_b() + k * kRowsPerLoadOfB < depth;
      of_b[k] = load_quad<kAligned>(next_b + size_t(k * kRowsPerLoadOfB) * n, is_inside ? columns_left : 0);
    }
    next_a += depth;
    next_b += size_t(depth) * n;
  }

  __device__ __forceinline__ void deliver(Slab& slab) const {
#pragma unroll
    for (int k = 0; k < 4 * kLoadsOfA; ++k)
      slab.a[k / 4 * 8 + thread % 2 * 4 + k % 4][thread / 2] = of_a[k / 4].at[k % 4];
#pragma unroll
    for (int k = 0; k < kLoadsOfB; ++k) quad_at(slab.b[row_in_b() + k * kRowsPerLoadOfB][column_in_b()]) = of_b[k];
  }
};

// A thread's column of a and row of b, at one depth.
struct Factors {
  Quad a[kRowBlocks];
  Quad b[kColumnBlocks];

  __device__ __forceinline__ void read(Slab& slab, int depth, int row, int column) {
#pragma unroll
    for (int k = 0; k < kRowBlocks; ++k) a[k] = quad_at(slab.a[depth][row + 16 * k]);
#pragma unroll
    for (int k = 0; k < kColumnBlocks; ++k) b[k] = quad_at(slab.b[depth][column + 32 * k]);
  }

  __device__ __forceinline__ void add_to(Quad (&sums)[4 * kRowBlocks][kColumnBlocks]) const {
#pragma unroll
    for (int i = 0; i < 4 * kRowBlocks; ++i) {
#pragma unroll
      for (int step = 0; step < 4 * kColumnBlocks; ++step) {
        // Going back and forth lets each row start with the operand that the last one ended on.
        const int j = i % 2 == 1 ? 4 * kColumnBlocks - 1 - step : step;
        sums[i][j / 4].at[j % 4] += a[i / 4].at[i % 4] * b[j / 4].at[j % 4];
      }
    }
  }
};

template <bool kAligned>
__device__ __forceinline__ void multiply_tile(const float* a, const float* b, float* c, int n, Slab* slabs) {
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  const int warp = thread / 32;
  const int lane = thread % 32;
  const int row = warp / 2 * 32 + (lane / 16 * 2 + lane % 2) * 4;
  const int column = warp % 2 * (kTileColumns / 2) + lane / 2 % 8 * 4;

  // The short slab comes first, so that the loop needs no checks.
  Courier<kAligned> courier(a, b, n, thread);
  courier.template fetch<false>((n - 1) % kSlabDepth + 1, n);
  courier.deliver(slabs[0]);
  __syncthreads();

  Quad sums[4 * kRowBlocks][kColumnBlocks] = {};
  Factors factors[2];
  factors[0].read(slabs[0], 0, row, column);
  int side = 0;
  for (int left = (n - 1) / kSlabDepth; left > 0; --left) {
    courier.template fetch<true>(kSlabDepth, n);
#pragma unroll
    for (int depth = 0; depth < kSlabDepth; ++depth) {
      if (depth == kSlabDepth - 1) {
        side ^= 1;
        courier.deliver(slabs[side]);
        __syncthreads();
      }
      factors[(depth + 1) % 2].read(slabs[side], (depth + 1) % kSlabDepth, row, column);
      factors[depth % 2].add_to(sums);
    }
  }
#pragma unroll 1
  for (int depth = 0; depth < kSlabDepth; ++depth) {
    factors[0].read(slabs[side], depth, row, column);
    factors[0].add_to(sums);
  }

#pragma unroll
  for (int i = 0; i < 4 * kRowBlocks; ++i) {
    const int y = blockIdx.y * kTileRows + row + i / 4 * 16 + i % 4;
#pragma unroll
    for (int j = 0; j < 4 * kColumnBlocks; j += kAligned ? 4 : 1) {
      const int x = blockIdx.x * kTileColumns + column + j / 4 * 32 + j % 4;
      if (y >= n || x >= n) continue;
      if (kAligned) {
        quad_at(c[size_t(y) * n + x]) = sums[i][j / 4];
      } else {
        c[size_t(y) * n + x] = sums[i][j / 4].at[j % 4];
      }
    }
  }
}

extern "C" __global__ void __launch_bounds__(kThreads, 2) matmul(const float* a, const float* b, float* c, unsigned n) {
  __shared__ Slab slabs[2];
  // A grid that was sized for smaller tiles serves too.
  if (blockIdx.x * kTileColumns >= n || blockIdx.y * kTileRows >= n) return;
  if ((size_t(a) | size_t(b) | size_t(c) | n * sizeof(float)) % sizeof(Quad) == 0) {
    multiply_tile<true>(a, b, c, n, slabs);
  } else {
    multiply_tile<false>(a, b, c, n, slabs);
  }
}

// Compiled with -rdc=true. Both of these are defined in link_library.cu.
extern __device__ int offset;
__device__ int square(int value);

__global__ void square_and_shift(const int* x, int* y, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] = square(x[i]) + offset;
}

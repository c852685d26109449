// The PTX beside this file comes from:
//   nvcc -ptx -arch=sm_80 pointers.cu -o pointers.ptx
//   nvcc -ptx -arch=sm_80 -G pointers.cu -o pointers_debug.ptx
// The debug sections are then emptied, and the folders taken out of each .file.

struct Rows {
  const float* data;
  size_t stride;
  __device__ float at(size_t row, size_t column) const { return data[row * stride + column]; }
};

__device__ __noinline__ float* element(float* base, int index) { return base + index; }

extern "C" __global__ void through_calls(float* x, float* y) { *element(y, threadIdx.x) = *element(x, threadIdx.x); }

extern "C" __global__ void through_struct(Rows rows, float* y) { y[threadIdx.x] = rows.at(blockIdx.x, threadIdx.x); }

extern "C" __global__ void histogram(const unsigned char* x, int* bins) { atomicAdd(&bins[__ldg(x + threadIdx.x)], 1); }

extern "C" __global__ void through_array(const float* x, float* a, float* b, int which) {
  float* targets[] = {a, b, a + 1, b + 1, a + 2};
  *targets[which] = *x;
}

extern "C" __global__ void add(const int* x, const int* y, int* result, size_t count) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) result[i] = x[i] + y[i];
}

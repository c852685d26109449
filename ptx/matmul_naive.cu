// c = a b for n x n matrices, with one thread for each element of c.
extern "C" __global__ void matmul(const float* a, const float* b, float* c, unsigned n) {
  const size_t row = blockIdx.y * blockDim.y + threadIdx.y;
  const size_t column = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n || column >= n) return;
  float total = 0.0f;
  for (size_t j = 0; j < n; ++j) total += a[row * n + j] * b[j * n + column];
  c[row * n + column] = total;
}

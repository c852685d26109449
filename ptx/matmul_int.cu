// c = a b, where a is m x k, b is k x n and `dimensions` holds m, k and n. Any grid covers all of c.
extern "C" __global__ void matmul_int(const int* a, const int* b, int* c, const unsigned* dimensions) {
  const size_t m = dimensions[0];
  const size_t k = dimensions[1];
  const size_t n = dimensions[2];
  const size_t stride = size_t{gridDim.x} * blockDim.x;
  for (size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < m * n; i += stride) {
    const size_t row = i / n;
    const size_t column = i % n;
    int total = 0;
    for (size_t j = 0; j < k; ++j) total += a[row * k + j] * b[j * n + column];
    c[i] = total;
  }
}

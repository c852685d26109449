// `x` and `y` may be the same array.
extern "C" __global__ void affine(const float* x, float* y, float scale, float offset, size_t count) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) y[i] = scale * x[i] + offset;
}

// Arithmetic whose time grows evenly with `rounds`, and follows the GPU's clock as a real kernel's does.
extern "C" __global__ void churn(const float* x, float* y, unsigned rounds) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = x[i];
#pragma unroll 1
  for (unsigned round = 0; round < rounds; ++round) value = 3.9f * value * (1 - value);
  y[i] = value;
}

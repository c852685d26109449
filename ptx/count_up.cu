// A load whose cost grows with `rounds` and whose result is easy to check. Float additions round, so the compiler may
// not fold them into one.
extern "C" __global__ void count_up(const float* x, float* y, unsigned rounds, size_t count) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  float value = x[i];
#pragma unroll 8
  for (unsigned round = 0; round < rounds; ++round) value += 1.0f;
  y[i] = value;
}

// One step of heat flow around a ring.
extern "C" __global__ void diffuse(const float* before, float* after, size_t count) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float left = before[i == 0 ? count - 1 : i - 1];
  const float right = before[i + 1 == count ? 0 : i + 1];
  after[i] = 0.5f * before[i] + 0.25f * (left + right);
}

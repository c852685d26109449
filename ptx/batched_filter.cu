namespace dsp {

constexpr int kTaps = 4;
__constant__ int taps[kTaps];

// Filters a batch of signals that lie anywhere in memory. Each signal has kTaps - 1 more elements than its result.
__global__ void filter(const int* const* signals, int* const* results, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  int total = 0;
  for (int k = 0; k < kTaps; ++k) total += taps[k] * signals[blockIdx.y][i + k];
  results[blockIdx.y][i] = total;
}

}  // namespace dsp

// Adds 1 to each element, and takes `microseconds` over it whatever the GPU's clock rate.
extern "C" __global__ void linger(const int* x, int* y, unsigned microseconds) {
  const auto nanoseconds = [] {
    unsigned long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  if (threadIdx.x == 0) {
    const unsigned long long start = nanoseconds();
    while (nanoseconds() - start < 1000ULL * microseconds) continue;
  }
  y[threadIdx.x] = x[threadIdx.x] + 1;
}

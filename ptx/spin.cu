// Touches no memory, so that its time is known: `nanoseconds`, whatever the GPU's clock rate.
extern "C" __global__ void spin(unsigned nanoseconds) {
  const auto now = [] {
    unsigned long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  const unsigned long long start = now();
  while (now() - start < nanoseconds) continue;
}

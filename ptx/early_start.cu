// Lets the next kernel start, notes whether it did within `patience` cycles, and only then writes x.
extern "C" __global__ void produce(int* x, volatile int* started, int* overlapped, long long patience) {
  asm volatile("griddepcontrol.launch_dependents;");
  const long long begin = clock64();
  while (*started == 0 && clock64() - begin < patience) continue;
  if (threadIdx.x == 0) *overlapped = *started;
  x[threadIdx.x] = threadIdx.x;
}

// What comes before the wait may run beside the kernel ahead; what comes after it sees that kernel's results.
extern "C" __global__ void consume(const int* x, volatile int* started, int* y) {
  *started = 1;
  asm volatile("griddepcontrol.wait;" ::: "memory");
  y[threadIdx.x] = 2 * x[threadIdx.x];
}

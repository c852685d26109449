#define DEVICE __attribute__((device))
#define KERNEL(name) extern "C" __attribute__((global)) void name(const int* x, int* y)

DEVICE int global_index() { return __nvvm_read_ptx_sreg_ctaid_x() * 128 + __nvvm_read_ptx_sreg_tid_x(); }

KERNEL(clang_machine) {
  int stack[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  for (int step = 0; step < 12; ++step) {
    const int code = x[(global_index() + step) % 512];
    int& top = stack[code >> 3 & 7];
    switch (code & 7) {
      case 0:
        top += code;
        break;
      case 1:
        top /= code | 1;
        break;
      case 2:
        top = __builtin_rotateleft32(top, code);
        break;
      case 3:
        top = __builtin_bswap32(top);
        break;
      case 4:
        top = static_cast<signed char>(top) * static_cast<unsigned short>(code);
        break;
      case 5:
        top = __builtin_clzll(top | 1LL);
        break;
      default:
        top ^= stack[step % 8];
    }
  }
  y[global_index()] = stack[0] ^ stack[3] ^ stack[x[global_index()] & 7];
}

DEVICE __attribute__((noinline)) long common_divisor(long a, long b) { return b == 0 ? a : common_divisor(b, a % b); }

KERNEL(clang_atomics) {
  const int value = x[global_index()];
  __atomic_fetch_add(y + (value & 7), common_divisor(value * value, 360), __ATOMIC_RELAXED);
  __atomic_fetch_add(reinterpret_cast<char*>(y + 8) + (value & 3), 1, __ATOMIC_RELAXED);
  __atomic_fetch_min(y + 9, __nvvm_shfl_sync_bfly_i32(~0U, value, 1, 31) - value, __ATOMIC_RELAXED);
}

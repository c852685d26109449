#include "common.h"

KERNEL(math_single, float, float) {
  const float value = x[global_index()];
  y[2 * global_index()] =
      tanf(value * 1e6f) + atan2f(value, 0.3f) + powf(fabsf(value), value) + fmodf(value * 50, 0.7f);
  y[2 * global_index() + 1] =
      erfinvf(value / 2.1f) + cbrtf(value) + log1pf(value * value) + sinpif(value) + tanhf(value);
}

KERNEL(math_double, double, double) {
  const double value = x[global_index()];
  y[2 * global_index()] = sin(value * 1e12) + exp(value) + log(fabs(value));
  y[2 * global_index() + 1] = erf(value) + hypot(value, 3.0) + rsqrt(value + 3) + remainder(value * 90, 0.7);
}

KERNEL(math_integers, int, int) {
  const int a = x[global_index()] * 2654435761U, b = x[511 - global_index()] * 40503U;
  const __int128 wide = static_cast<__int128>(a * 0x123456789LL) * (b * 0x76543LL);
  y[2 * global_index()] = __dp4a(a, b, 5) + __vabsdiffu4(a, b) + __vaddss2(a, b) + __byte_perm(a, b, b) +
                          __fns(a, 3, 2) + __viaddmax_s32(a >> 2, b, 7);
  y[2 * global_index() + 1] = wide / (b | 1) % 1000003 + __funnelshift_r(a, b, b) + __mulhi(a, b) + __rhadd(a, b);
}

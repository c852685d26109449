#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <mma.h>

#include "common.h"

namespace wmma = nvcuda::wmma;

template <typename Pair>
__device__ Pair mix(Pair a, Pair b) {
  return __hadd2_rn(__hmax2(__hfma2_relu(a, b, __lowhigh2highlow(a)), __hmul2_rn(__habs2(b), __hneg2(a))),
                    __hgt2(a, b));
}

KERNEL(half_arithmetic, __half2, __half2) { y[global_index()] = mix(x[global_index()], x[255 - global_index()]); }

KERNEL(bfloat_arithmetic, __nv_bfloat162, __nv_bfloat162) {
  y[global_index()] = mix(x[global_index()], x[255 - global_index()]);
}

KERNEL(half_functions, __half, __half) {
  const __half value = x[global_index()];
  y[2 * global_index()] = __hadd_rn(hexp(value), hsqrt(__habs(value)));
  y[2 * global_index() + 1] = __hdiv(hsin(value), hceil(__habs(value)));
}

KERNEL(half_conversions, float, float) {
  const float value = x[global_index()] * 100;
  y[2 * global_index()] = static_cast<float>(__nv_fp8_e4m3(value)) + static_cast<float>(__nv_fp8_e5m2(value));
  y[2 * global_index() + 1] = __half2float(__float2half_rd(value)) + __bfloat162float(__float2bfloat16_rz(value)) +
                              __half2int_ru(__double2half(value));
}

// Small whole numbers, so that the order of the sums does not matter.
KERNEL(half_atomics, int, float) {
  const int value = x[global_index()];
  const float small = value % 3;
  atomicAdd(reinterpret_cast<__half*>(y) + (value & 3), __float2half(small));
  atomicAdd(reinterpret_cast<__half2*>(y + 2), __floats2half2_rn(small, 1));
  atomicAdd(reinterpret_cast<__nv_bfloat162*>(y + 3), __floats2bfloat162_rn(small, -small));
  atomicAdd(reinterpret_cast<float4*>(y + 4), make_float4(small, value, 1, -value));
}

template <typename In, typename Out, typename Layout>
__device__ void multiply(const In* x, Out* y) {
  wmma::fragment<wmma::matrix_a, 16, 16, 16, In, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, In, Layout> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, Out> c;
  wmma::fill_fragment(c, 1);
  for (int k = 0; k < 2; ++k) {
    wmma::load_matrix_sync(a, x + 256 * k, 16);
    wmma::load_matrix_sync(b, x + 256 * (1 - k), 16);
    wmma::mma_sync(c, a, b, c);
  }
  wmma::store_matrix_sync(y, c, 16, wmma::mem_row_major);
}

KERNEL(wmma_half, __half, float) { multiply<__half, float, wmma::col_major>(x, y); }
KERNEL(wmma_bfloat, __nv_bfloat16, float) { multiply<__nv_bfloat16, float, wmma::row_major>(x, y); }
KERNEL(wmma_bytes, signed char, int) { multiply<signed char, int, wmma::col_major>(x, y); }

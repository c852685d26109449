#pragma once

#include <bit>
#include <cstdint>

#include "data/element.h"

// Floats narrower than 32 bits, held as their bits, with a GPU's results. Nothing here branches, so loops vectorise.
namespace ptxrun::sim {

using data::Bf16;
using data::F16;

// Every NaN that an operation on f16 or bf16 gives.
inline constexpr uint16_t kHalfNan = 0x7FFF;

// `Half` is F16 or Bf16. Exact.
template <typename Half>
double half_value(uint16_t bits) {
  return static_cast<double>(std::bit_cast<Half>(bits));
}

// Rounds to nearest even.
template <typename Half>
uint16_t half_bits(double value) {
  const auto bits = std::bit_cast<uint16_t>(Half(value));
  return value != value ? kHalfNan : bits;
}

// Keeps subnormals. A double has enough bits that rounding twice does no harm.
template <typename Half>
uint16_t half_sum(uint16_t a, uint16_t b) {
  return half_bits<Half>(half_value<Half>(a) + half_value<Half>(b));
}

// A number beats a NaN, and -0 is less than +0.
template <typename Half, bool kMost>
uint16_t half_extreme(uint16_t a, uint16_t b) {
  const double x = half_value<Half>(a);
  const double y = half_value<Half>(b);
  const auto if_equal = static_cast<uint16_t>(kMost ? a & b : a | b);
  const uint16_t if_unequal = ((kMost ? x < y : y < x) | (x != x)) ? b : a;
  const uint16_t chosen = x == y ? if_equal : if_unequal;
  return ((x != x) & (y != y)) ? kHalfNan : chosen;
}

}  // namespace ptxrun::sim

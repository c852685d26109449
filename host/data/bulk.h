#pragma once

// `encode` and `decode` for many elements at once, with the same results.

#include <span>

#include "data/type.h"

namespace ptxrun::data {

// Returns the index of the first value that `encode` would refuse, or `values.size()` if there is none. Elements from
// that index on are unspecified.
[[nodiscard]] size_t encode_all(Type type, std::span<const double> values, Rounding rounding, std::byte* out);
[[nodiscard]] size_t encode_all(Type type, std::span<const int64_t> values, std::byte* out);

// Exact, except that a 64-bit integer rounds.
void decode_all(Type type, const std::byte* elements, std::span<double> out);
// Only for bool and the integer types. A u64 from 2^63 up comes out negative.
void decode_all(Type type, const std::byte* elements, std::span<int64_t> out);

// Stores the low bits of each value, unchecked. Only for bool and the integer types.
void store_low_bits(Type type, std::span<const uint64_t> values, std::byte* out);

}  // namespace ptxrun::data

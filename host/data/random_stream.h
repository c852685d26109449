#pragma once

// Seeded numbers by position. Only operations that IEEE 754 defines exactly are used, so no library changes a bit.

#include <bit>
#include <cstdint>
#include <span>

namespace ptxrun::data {

inline constexpr size_t kWordsPerBlock = 4;
inline constexpr size_t kRandomBatch = 512;

// Philox4x64-10 with the key (seed, 0) and the counters (block, lane, 0, 0). `out` takes whole blocks.
void random_words(uint64_t seed, uint64_t lane, uint64_t first_block, std::span<uint64_t> out);

// A word's top 52 bits, as a fraction in [0, 1).
inline double unit_fraction(uint64_t word) {
  return std::bit_cast<double>(word >> 12 | std::bit_cast<uint64_t>(1.0)) - 1;
}

// Two standard normal values from each pair of words. At most kRandomBatch words, in whole blocks.
void standard_normals(std::span<const uint64_t> words, double* out);

}  // namespace ptxrun::data

#include "data/random_stream.h"

#include <Random123/philox.h>
#include <emmintrin.h>

#include <array>
#include <numbers>

#include "data/element.h"

namespace ptxrun::data {
namespace {

template <size_t kTerms, typename Term>
constexpr std::array<double, kTerms> series_of(Term term) {
  std::array<double, kTerms> terms{};
  for (size_t k = 0; k < kTerms; ++k) terms.at(k) = term(k);
  return terms;
}

// 1/n!, with the sign that it has in the series of the sine or the cosine.
constexpr double taylor_term(size_t n) {
  double factorial = 1;
  for (size_t k = 2; k <= n; ++k) factorial *= static_cast<double>(k);
  return (n / 2 % 2 == 0 ? 1 : -1) / factorial;
}

constexpr auto kAtanhSeries = series_of<10>([](size_t k) { return 1 / static_cast<double>(2 * k + 1); });
constexpr auto kSineSeries = series_of<9>([](size_t k) { return taylor_term(2 * k + 1); });
constexpr auto kCosineSeries = series_of<9>([](size_t k) { return taylor_term(2 * k); });

template <size_t kTerms>
double horner(const std::array<double, kTerms>& terms, double x) {
  double sum = terms.back();
#pragma GCC unroll 16
  for (size_t k = 2; k <= kTerms; ++k) sum = sum * x + terms[kTerms - k];
  return sum;
}

// For x in (0, 1]. With x = m / 2^n and m near 1, -ln x = n ln 2 + 2 atanh((1 - m) / (1 + m)).
double negative_log(double x) {
  constexpr auto kLeastM = std::bit_cast<uint64_t>(std::numbers::sqrt2 / 2);
  const auto bits = std::bit_cast<uint64_t>(x);
  const uint64_t n = (kLeastM + (uint64_t{1} << 52) - 1 - bits) >> 52;
  const auto m = std::bit_cast<double>(bits + (n << 52));
  const double n_as_double = std::bit_cast<double>(n | std::bit_cast<uint64_t>(0x1p52)) - 0x1p52;
  const double s = (1 - m) / (1 + m);
  return n_as_double * std::numbers::ln2 + 2 * s * horner(kAtanhSeries, s * s);
}

}  // namespace

void random_words(uint64_t seed, uint64_t lane, uint64_t first_block, std::span<uint64_t> out) {
  for (size_t block = 0; block < out.size() / kWordsPerBlock; ++block) {
    const philox4x64_ctr_t words = philox4x64_R(10, {{first_block + block, lane, 0, 0}}, {{seed, 0}});
    for (size_t k = 0; k < kWordsPerBlock; ++k) out[block * kWordsPerBlock + k] = words.v[k];
  }
}

// The Box-Muller transform.
void standard_normals(std::span<const uint64_t> words, double* out) {
  const size_t pairs = words.size() / 2;
  std::array<double, kRandomBatch / 2> storage;
  double* radii = storage.data();
  vectorised([=] {
    for (size_t k = 0; k < pairs; ++k) radii[k] = 2 * negative_log(1 - unit_fraction(words[2 * k]));
  });
  // std::sqrt may set errno, which keeps a loop from vectorising.
  for (size_t k = 0; k < pairs; k += 2) _mm_storeu_pd(radii + k, _mm_sqrt_pd(_mm_loadu_pd(radii + k)));
  vectorised([=] {
    for (size_t k = 0; k < pairs; ++k) {
      const uint64_t word = words[2 * k + 1];
      const double angle = (unit_fraction(word) - 0.5) * (std::numbers::pi / 2);
      const auto x = std::bit_cast<uint64_t>(radii[k] * horner(kCosineSeries, angle * angle));
      const auto y = std::bit_cast<uint64_t>(radii[k] * (angle * horner(kSineSeries, angle * angle)));
      // The angle covers a quarter of the circle. Bit 0 swaps the pair and bit 1 negates it, to reach the others.
      const uint64_t change = ((x ^ y) & -(word & 1)) ^ (word >> 1 << 63);
      out[2 * k] = std::bit_cast<double>(x ^ change);
      out[2 * k + 1] = std::bit_cast<double>(y ^ change);
    }
  });
}

}  // namespace ptxrun::data

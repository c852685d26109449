#include "data/random.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "data/arrays.h"
#include "data/random_stream.h"

namespace ptxrun::data {
namespace {

using Kind = Distribution::Kind;

Array drawn(Type type, Kind kind, const char* first, const char* second, uint64_t count = 5000) {
  return random_array(type, {count}, {kind, parse_number(first).value(), parse_number(second).value()}, 7);
}

std::vector<double> as_doubles(const Array& array) { return values_of<double>(converted(array, Type::f64, "random")); }

// Hashes of the bytes from a separate implementation of docs/data.md, over NumPy's Philox.
TEST(Random, BytesNeverChange) {
  EXPECT_EQ(seed_from_name("a"), 0xAF63DC4C8601EC8C);
  EXPECT_EQ(seed_from_name(bytes_of(drawn(Type::f64, Kind::uniform, "-1", "3", 1000))), 0x27D0E53A7EF18C59U);
  EXPECT_EQ(seed_from_name(bytes_of(drawn(Type::f32, Kind::uniform, "-1", "3", 1000))), 0x7F71B75CFD998E05U);
  EXPECT_EQ(seed_from_name(bytes_of(drawn(Type::f64, Kind::normal, "0", "1", 1000))), 0xA59361B47282D637U);
  EXPECT_EQ(seed_from_name(bytes_of(drawn(Type::c64, Kind::normal, "0", "1", 500))), 0xA0BF0E7F6557D2BAU);
  EXPECT_EQ(seed_from_name(bytes_of(drawn(Type::f16, Kind::normal, "0", "1", 1000))), 0xEB3D7265C102E554U);
  EXPECT_EQ(seed_from_name(bytes_of(drawn(Type::i16, Kind::integers, "-5", "1000", 1000))), 0xDF2A96D4C322E369U);
  EXPECT_EQ(seed_from_name(bytes_of(drawn(Type::u64, Kind::integers, "0", "0xC000000000000000", 1000))),
            0xBBC4ABCBC7A3FECBU);
}

TEST(Random, AnyRangeGivesTheSameBytes) {
  for (const Type type : every_type()) {
    for (const Kind kind : {Kind::uniform, Kind::normal, Kind::integers}) {
      const Array array = drawn(type, kind, "0", "2", 1500);
      const size_t size = size_of(type);
      std::string part(1111 * size, '\0');
      array.source->read(3, std::as_writable_bytes(std::span(part)));
      EXPECT_EQ(part, bytes_of(array).substr(3 * size, part.size())) << name_of(type);
    }
  }
}

TEST(Random, StaysInsideItsRangeAfterRounding) {
  for (const Type type : {Type::f16, Type::bf16, Type::f32, Type::f64, Type::f8e4m3, Type::f8e5m2}) {
    const auto [least, most] = std::ranges::minmax(as_doubles(drawn(type, Kind::uniform, "-0.7", "1")));
    EXPECT_TRUE(least >= -0.7 && least < -0.6 && most < 1 && most > 0.8) << name_of(type);
    EXPECT_LT(std::ranges::max(as_doubles(drawn(type, Kind::integers, "0", "256"))), 256);
  }
  const auto [least, most] = std::ranges::minmax(as_doubles(drawn(Type::f64, Kind::uniform, "-1.7e308", "1.7e308")));
  EXPECT_TRUE(least < -1.6e308 && most > 1.6e308 && most < 1.7e308);
}

TEST(Random, IntegersCoverTheirRangeEvenly) {
  const std::vector<double> small = as_doubles(drawn(Type::i8, Kind::integers, "-128", "128"));
  EXPECT_EQ(std::set(small.begin(), small.end()).size(), 256);
  EXPECT_NEAR(std::ranges::count(as_doubles(drawn(Type::boolean, Kind::integers, "0", "2")), 1), 2500, 150);
  // Scaling one word to three quarters of 2^64 would put half of the values on multiples of three.
  const auto wide = values_of<uint64_t>(drawn(Type::u64, Kind::integers, "0", "0xC000000000000000"));
  EXPECT_NEAR(std::ranges::count_if(wide, [](uint64_t value) { return value % 3 == 0; }), 1667, 150);
  EXPECT_GT(std::ranges::max(as_doubles(drawn(Type::u64, Kind::integers, "0", "18446744073709551616.0"))), 1.8e19);
}

TEST(Random, NormalsAreAccurateAndNormal) {
  std::vector<uint64_t> words(kRandomBatch);
  random_words(1, 0, 0, words);
  words[0] = 0;
  words[2] = UINT64_MAX;
  std::vector<double> pairs(words.size());
  standard_normals(words, pairs.data());
  for (size_t k = 0; k < words.size(); k += 2) {
    ASSERT_NEAR(std::hypot(pairs[k], pairs[k + 1]), std::sqrt(-2 * std::log(1 - unit_fraction(words[k]))), 1e-14);
  }
  const std::vector<double> values = as_doubles(drawn(Type::f32, Kind::normal, "10", "2", 100000));
  for (const double z : {-3.0, -1.0, 0.0, 0.5, 2.0}) {
    const auto below = std::ranges::count_if(values, [&](double value) { return value < 10 + 2 * z; });
    EXPECT_NEAR(below, 50000 * std::erfc(-z / std::numbers::sqrt2), 600);
  }
  EXPECT_EQ(std::ranges::max(as_doubles(drawn(Type::i8, Kind::normal, "0", "100"))), 127);
}

TEST(Random, RefusesBadBounds) {
  EXPECT_THAT(refusal_of([] { drawn(Type::f32, Kind::uniform, "1", "0"); }), HasSubstr("low end first"));
  EXPECT_THAT(refusal_of([] { drawn(Type::f16, Kind::uniform, "0", "1e6"); }), HasSubstr("65504"));
  EXPECT_THAT(refusal_of([] { drawn(Type::f32, Kind::uniform, "nan", "1"); }), HasSubstr("nan does not fit"));
  EXPECT_THAT(refusal_of([] { drawn(Type::bf16, Kind::uniform, "1.001", "1.002"); }), HasSubstr("no value of bf16"));
  EXPECT_THAT(refusal_of([] { drawn(Type::i32, Kind::uniform, "0", "1"); }), HasSubstr("only one value"));
  EXPECT_THAT(refusal_of([] { drawn(Type::u8, Kind::integers, "0", "257"); }), HasSubstr("0 to 255"));
  EXPECT_THAT(refusal_of([] { drawn(Type::u8, Kind::integers, "0", "2.5"); }), HasSubstr("whole"));
  EXPECT_THAT(refusal_of([] { drawn(Type::f32, Kind::normal, "0", "-1"); }), HasSubstr("deviation"));
}

}  // namespace
}  // namespace ptxrun::data

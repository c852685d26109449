#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <bit>
#include <cmath>
#include <random>

#include "data/arrays.h"
#include "data/bulk.h"

namespace ptxrun::data {
namespace {

uint64_t encoded(Type type, Number value, Rounding rounding = Rounding::to_nearest) {
  std::array<uint64_t, 2> bits{};
  encode(type, value, rounding, reinterpret_cast<std::byte*>(bits.data()));
  return bits[0];
}

double decoded(Type type, uint64_t bits) { return decode(type, reinterpret_cast<std::byte*>(&bits)).as_double(); }

std::string formatted(Type type, uint64_t bits) { return format_element(type, reinterpret_cast<std::byte*>(&bits)); }

__nv_fp8_interpretation_t fp8_kind(Type type) { return type == Type::f8e4m3 ? __NV_E4M3 : __NV_E5M2; }

uint64_t cuda_encoded(Type type, double value) {
  if (type == Type::f16) return __half_raw(__double2half(value)).x;
  if (type == Type::bf16) return __nv_bfloat16_raw(__double2bfloat16(value)).x;
  return __nv_cvt_double_to_fp8(value, __NV_NOSAT, fp8_kind(type));
}

double cuda_decoded(Type type, uint16_t bits) {
  if (type == Type::f16) return __half2float(__half_raw{bits});
  if (type == Type::bf16) return __bfloat162float(__nv_bfloat16_raw{bits});
  return __half2float(__nv_cvt_fp8_to_halfraw(static_cast<uint8_t>(bits), fp8_kind(type)));
}

bool same_double(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b);
}

constexpr std::array kSmallFloats = {Type::f16, Type::bf16, Type::f8e4m3, Type::f8e5m2};

TEST(Number, ReadsAndPrints) {
  const std::vector<std::pair<std::string, std::string>> cases = {{"+4", "4"},
                                                                  {"4.", "4.0"},
                                                                  {".1", "0.1"},
                                                                  {"1E30", "1e+30"},
                                                                  {"-0x10", "-16"},
                                                                  {"-Infinity", "-inf"},
                                                                  {"NaN", "nan"},
                                                                  {"1e999", "inf"},
                                                                  {"-1e-999", "-0.0"},
                                                                  {"5e-324", "5e-324"},
                                                                  {"0.001e+999", "inf"},
                                                                  {"18446744073709551615", "18446744073709551615"},
                                                                  {"-9223372036854775808", "-9223372036854775808"}};
  for (const auto& [text, printed] : cases) EXPECT_EQ(to_string(parse_number(text).value()), printed);
  for (const char* text : {"", "-", "+-1", "--1", "1 ", "1e", "0x", "0x-1", "1,5", "nan(1)", ".",
                           "18446744073709551616", "-9223372036854775809"}) {
    EXPECT_FALSE(parse_number(text)) << text;
  }
}

TEST(Number, KnowsWholeValues) {
  EXPECT_TRUE(Number::real(1e6).whole() == 1000000);
  for (const double value : {2.5, 0x1p64, -1e19, HUGE_VAL, std::nan("")}) EXPECT_FALSE(Number::real(value).whole());
}

TEST(Type, HasNames) {
  EXPECT_EQ(every_type().size(), 17);
  for (const Type type : every_type()) EXPECT_EQ(parse_type(name_of(type)), type);
  EXPECT_EQ(parse_type("Float32"), Type::f32);
  EXPECT_EQ(parse_type("INT"), Type::i32);
  EXPECT_EQ(parse_type("unsigned long long"), Type::u64);
  EXPECT_FALSE(parse_type(""));
}

TEST(Type, SmallFloatsAgreeWithCudaAtEveryValueAndTie) {
  for (const Type type : kSmallFloats) {
    for (uint32_t bits = 0; bits < 1U << (8 * size_of(type)); ++bits) {
      const double value = decoded(type, bits);
      ASSERT_TRUE(same_double(value, cuda_decoded(type, bits))) << name_of(type) << " " << bits;
      const double next = decoded(type, bits + 1);
      const double tie = value + (std::isfinite(next) ? next - value : value - decoded(type, bits - 1)) / 2;
      for (const double probe :
           {value, tie, std::nextafter(tie, 0), std::nextafter(tie, 2 * tie), value * 1e200, value * 1e-200}) {
        ASSERT_TRUE(same_double(decoded(type, encoded(type, Number::real(probe))),
                                cuda_decoded(type, cuda_encoded(type, probe))))
            << name_of(type) << " " << probe;
      }
    }
  }
  EXPECT_TRUE(std::isnan(decoded(Type::f8e4m3, encoded(Type::f8e4m3, Number::real(HUGE_VAL)))));
}

TEST(Type, RoundsWideIntegersOnce) {
  // Each is just past a tie, by less than a double can hold.
  const Int128 top = Int128{1} << 63;
  EXPECT_EQ(decoded(Type::f32, encoded(Type::f32, Number::integer(top + (top >> 24) + 1))), 0x1p63 + 0x1p40);
  EXPECT_EQ(decoded(Type::bf16, encoded(Type::bf16, Number::integer(-(top / 2 + (top >> 9) + 1)))), -0x1p62 - 0x1p55);
  EXPECT_EQ(decoded(Type::f32, encoded(Type::f32, Number::integer(top + (top >> 24)))), 0x1p63);
}

TEST(Type, RefusesWhatAnIntegerCannotHold) {
  EXPECT_EQ(encoded(Type::i8, Number::real(2.5)), 2);
  EXPECT_EQ(encoded(Type::u64, Number::integer(UINT64_MAX)), UINT64_MAX);
  EXPECT_THAT(refusal_of([] { encoded(Type::i8, Number::real(2.5), Rounding::whole_numbers_only); }),
              HasSubstr("not a whole number"));
  EXPECT_THAT(refusal_of([] { encoded(Type::i8, Number::real(127.5)); }), HasSubstr("-128 to 127"));
  EXPECT_THAT(refusal_of([] { encoded(Type::boolean, Number::integer(2)); }), HasSubstr("0 to 1"));
  EXPECT_THAT(refusal_of([] { encoded(Type::u64, Number::real(NAN)); }), HasSubstr("nan does not fit"));
}

TEST(Type, PrintsShortTextThatReadsBack) {
  for (const Type type : kSmallFloats) {
    for (uint32_t bits = 0; bits < 1U << (8 * size_of(type)); bits += size_of(type) == 1 ? 1 : 7) {
      if (std::isnan(decoded(type, bits))) continue;
      ASSERT_EQ(encoded(type, parse_number(formatted(type, bits)).value()), bits) << name_of(type);
    }
  }
  EXPECT_EQ(formatted(Type::f16, encoded(Type::f16, Number::real(0.1))), "0.1");
  EXPECT_EQ(format_array(array_from<float>(Type::c64, {1, -2})), "1-2j");
  // The shortest digits of this float, 7.038531e-26, give its neighbour when they are read through a double.
  EXPECT_EQ(encoded(Type::f32, parse_number(formatted(Type::f32, 0x15AE43FD)).value()), 0x15AE43FD);
}

template <typename Value, typename Bulk, typename Wrap>
void expect_bulk_matches_single(Type type, const std::vector<Value>& values, Bulk bulk, Wrap wrap) {
  const size_t size = size_of(type);
  std::vector<std::byte> all(values.size() * size);
  for (size_t first = 0; first < values.size();) {
    const size_t stop = first + bulk(std::span(values).subspan(first), &all[first * size]);
    for (; first <= stop && first < values.size(); ++first) {
      std::array<std::byte, kLargestElement> one{};
      const std::string refusal =
          refusal_of([&] { encode(type, wrap(values[first]), Rounding::to_nearest, one.data()); });
      ASSERT_EQ(refusal.empty(), first < stop) << name_of(type) << " " << values[first];
      ASSERT_TRUE(first == stop || std::memcmp(one.data(), &all[first * size], size) == 0)
          << name_of(type) << " " << values[first];
    }
  }
}

TEST(Bulk, AgreesWithSingleElements) {
  std::mt19937_64 random(1);
  std::vector<int64_t> integers = {INT64_MIN, INT64_MAX};
  std::vector<double> reals = {0x1p63, -0x1p63, 0x1p64, -0.5, 255.5, NAN, HUGE_VAL};
  for (int k = 0; k < 256; ++k) {
    integers.push_back(static_cast<int64_t>(random()) >> (k / 4));
    reals.push_back(static_cast<double>(integers.back()) / 4);
  }
  for (const Type type : every_type()) {
    expect_bulk_matches_single(
        type, reals, [&](auto part, std::byte* out) { return encode_all(type, part, Rounding::to_nearest, out); },
        Number::real);
    for (const auto& some : {integers, std::vector(integers.end() - 100, integers.end())}) {
      expect_bulk_matches_single(
          type, some, [&](auto part, std::byte* out) { return encode_all(type, part, out); }, Number::integer);
    }
    const auto* elements = reinterpret_cast<const std::byte*>(integers.data());
    std::vector<double> back(100);
    decode_all(type, elements, back);
    for (size_t k = 0; k < back.size(); ++k)
      ASSERT_TRUE(same_double(back[k], decode(type, elements + k * size_of(type)).as_double()));
  }
  std::array<std::byte, 8> out{};
  EXPECT_EQ(encode_all(Type::i32, std::vector{1.0, 2.5}, Rounding::whole_numbers_only, out.data()), 1);
}

TEST(Array, CountsAndUnravels) {
  EXPECT_EQ(element_count({}), 1);
  EXPECT_EQ(element_count({UINT64_MAX, UINT64_MAX, 0}), 0);
  EXPECT_THAT(refusal_of([] { element_count({1ULL << 32, 1ULL << 32}); }), HasSubstr("too many"));
  EXPECT_EQ(unravel(75, {40, 70}), (Shape{1, 5}));
}

TEST(Array, FillsAndConverts) {
  const double value = 1.5;
  const Array filled = filled_with(Type::f64, {5000}, std::as_bytes(std::span(&value, 1)));
  EXPECT_EQ(values_of<int16_t>(in_memory(converted(filled, Type::i16, "x"))), std::vector<int16_t>(5000, 2));
  EXPECT_EQ(format_array(converted(array_from<double>(Type::c128, {1, 2, 3, 4}), Type::c64, "x")), "[1+2j, 3+4j]");
  EXPECT_EQ(format_array(converted(array_from<uint64_t>(Type::u64, {UINT64_MAX}), Type::f32, "x")), "1.8446744e+19");
  EXPECT_THAT(refusal_of([] { bytes_of(converted(array_from<int>(Type::i32, {1, 300}), Type::u8, "x.npy")); }),
              HasSubstr("element 1 of 'x.npy': 300 does not fit u8"));
  EXPECT_THAT(refusal_of([] { bytes_of(converted(array_from<float>(Type::c64, {1, 2}), Type::f32, "x")); }),
              HasSubstr("imaginary"));
}

}  // namespace
}  // namespace ptxrun::data

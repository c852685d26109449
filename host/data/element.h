#pragma once

// The C++ type behind each element type, for inner loops.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "data/type.h"

namespace ptxrun::data {

// A float narrower than 32 bits. Conversions have no branches, so that loops over them vectorise.
template <typename Storage, int kFraction, bool kHasInfinity>
class SmallFloat {
 public:
  SmallFloat() = default;

  explicit SmallFloat(double value) {
    constexpr int kDropped = 52 - kFraction;
    // Adding this leaves a subnormal's rounded fraction in the sum's last bits.
    constexpr int64_t kAligner = (kRebias + 1 + kDropped) << 52;
    const auto all = std::bit_cast<uint64_t>(value);
    const uint64_t magnitude = all & INT64_MAX;
    const uint64_t rounded =
        (magnitude + (uint64_t{1} << (kDropped - 1)) - 1 + (magnitude >> kDropped & 1)) >> kDropped;
    const int64_t normal = std::min(static_cast<int64_t>(rounded) - (kRebias << kFraction), kOverflow);
    const int64_t subnormal = std::bit_cast<int64_t>(std::fabs(value) + std::bit_cast<double>(kAligner)) - kAligner;
    int64_t result = pick(static_cast<int64_t>(magnitude) < (kRebias + 1) << 52, subnormal, normal);
    result = pick(static_cast<int64_t>(magnitude) > kDoubleInfinity, kNan, result);
    bits_ = static_cast<Storage>(static_cast<uint64_t>(result) | (all >> 63 << kSign));
  }

  explicit operator double() const {
    const int64_t magnitude = bits_ & kMagnitude;
    const int64_t normal = (magnitude + (kRebias << kFraction)) << (52 - kFraction);
    constexpr int64_t kLeastNormal = (kRebias + 1) << 52;
    const double subnormal = std::bit_cast<double>(normal) * 2 - std::bit_cast<double>(kLeastNormal);
    int64_t result = pick(magnitude < 1 << kFraction, std::bit_cast<int64_t>(subnormal), normal);
    result = pick(magnitude >= kOverflow, kDoubleInfinity, result);
    result = pick(magnitude > kOverflow - (kHasInfinity ? 0 : 1), kDoubleInfinity | int64_t{1} << 51, result);
    return std::bit_cast<double>(static_cast<uint64_t>(result) | (uint64_t{bits_} >> kSign << 63));
  }

 private:
  static constexpr int kSign = 8 * sizeof(Storage) - 1;
  static constexpr int64_t kMagnitude = (1 << kSign) - 1;
  // A double's exponent bias, less this type's.
  static constexpr int64_t kRebias = 1023 - (kMagnitude >> (kFraction + 1));
  static constexpr int64_t kOverflow = kHasInfinity ? kMagnitude >> kFraction << kFraction : kMagnitude;
  static constexpr int64_t kNan = kOverflow | 1 << (kFraction - 1);
  static constexpr int64_t kDoubleInfinity = int64_t{0x7FF} << 52;

  // With ?: the compiler would branch around the floating-point work, which may trap.
  static int64_t pick(bool condition, int64_t yes, int64_t no) {
    return no ^ ((yes ^ no) & -static_cast<int64_t>(condition));
  }

  Storage bits_;
};

using F16 = SmallFloat<uint16_t, 10, true>;
using Bf16 = SmallFloat<uint16_t, 7, true>;
using F8e4m3 = SmallFloat<uint8_t, 3, false>;
using F8e5m2 = SmallFloat<uint8_t, 2, true>;

template <typename T>
T load_element(const std::byte* elements, size_t index = 0) {
  T value;
  std::memcpy(&value, elements + index * sizeof(T), sizeof(T));
  return value;
}

template <typename T>
void store_element(std::byte* elements, size_t index, T value) {
  std::memcpy(elements + index * sizeof(T), &value, sizeof(T));
}

// Calls `action` with a zero of the type's component. A bool is a byte.
template <typename Action>
decltype(auto) with_component(Type type, Action&& action) {
  // clang-format off
  switch (component_of(type)) {
    case Type::i8: return action(int8_t{});
    case Type::i16: return action(int16_t{});
    case Type::u16: return action(uint16_t{});
    case Type::i32: return action(int32_t{});
    case Type::u32: return action(uint32_t{});
    case Type::i64: return action(int64_t{});
    case Type::u64: return action(uint64_t{});
    case Type::f16: return action(F16{});
    case Type::bf16: return action(Bf16{});
    case Type::f32: return action(float{});
    case Type::f64: return action(double{});
    case Type::f8e4m3: return action(F8e4m3{});
    case Type::f8e5m2: return action(F8e5m2{});
    default: return action(uint8_t{});
  }
  // clang-format on
}

// A float's place among its type's values: neighbours differ by one, and both zeros are 0.
template <typename T>
int64_t ordinal_of(T value) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  constexpr uint64_t kSignBit = uint64_t{1} << (8 * sizeof(T) - 1);
  const auto magnitude = static_cast<int64_t>(bits & (kSignBit - 1));
  return (bits & kSignBit) != 0 ? -magnitude : magnitude;
}

template <typename T>
T from_ordinal(int64_t ordinal) {
  const auto bits = static_cast<uint64_t>(std::abs(ordinal)) | uint64_t{ordinal < 0} << (8 * sizeof(T) - 1);
  return load_element<T>(reinterpret_cast<const std::byte*>(&bits));
}

// An integer as a T, rounded once.
template <typename T>
T float_from_integer(bool negative, uint64_t magnitude) {
  // Bits that a double would round away become one sticky bit, which T's rounding then sees.
  constexpr uint64_t kLow = 0x7FF;
  if (sizeof(T) < sizeof(double) && magnitude >> 53 != 0) magnitude = (magnitude | ((magnitude & kLow) + kLow)) & ~kLow;
  const auto value = static_cast<double>(magnitude);
  return static_cast<T>(negative ? -value : value);
}

template <typename Loop>
[[gnu::target("avx2"), gnu::flatten]] auto run_with_avx2(Loop loop) {
  return loop();
}

// Runs `loop` compiled for wide vectors, where the processor has them. The results are the same either way.
// It should capture by value: a store of bytes could change anything that is reached by reference.
template <typename Loop>
auto vectorised(Loop loop) {
  return __builtin_cpu_supports("avx2") ? run_with_avx2(loop) : loop();
}

}  // namespace ptxrun::data

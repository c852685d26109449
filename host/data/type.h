#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/number.h"

namespace ptxrun::data {

enum class Type : uint8_t {
  boolean,
  i8,
  u8,
  i16,
  u16,
  i32,
  u32,
  i64,
  u64,
  f16,
  bf16,
  f32,
  f64,
  f8e4m3,
  f8e5m2,
  c64,
  c128
};

inline constexpr size_t kLargestElement = 16;

// As a spec writes it: "bool", "f32".
std::string_view name_of(Type type);
std::vector<std::string> type_names();
// Also takes NumPy's and C's names, in any letter case.
std::optional<Type> parse_type(std::string_view name);

size_t size_of(Type type);
bool is_floating(Type type);  // Complex types too.
bool is_complex(Type type);
// f32 for c64 and f64 for c128, whose elements are pairs of these; any other type is its own component.
Type component_of(Type type);

struct IntegerRange {
  Int128 least;
  Int128 most;
};

// Only for bool and the integer types.
IntegerRange range_of(Type type);

enum class Rounding : uint8_t {
  whole_numbers_only,  // 2.5 is refused for an integer type.
  to_nearest           // 2.5 becomes 2: ties go to even.
};

// Stores `value` as one element, rounding once; a complex element gets a zero imaginary part. A value outside an
// integer type's range is refused as bad input with no place. A float type rounds as IEEE 754 does, without saturation.
void encode(Type type, Number value, Rounding rounding, std::byte* out);
// Exact. Of a complex element, the real part.
Number decode(Type type, const std::byte* element);
// The shortest text that reads back as the same element: "3", "0.1", "nan", "1+2j".
std::string format_element(Type type, const std::byte* element);

}  // namespace ptxrun::data

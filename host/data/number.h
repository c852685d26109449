#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/arithmetic.h"

namespace ptxrun::data {

// A value in a spec or a text file: an exact integer from -2^63 to 2^64-1, or a double.
class Number {
 public:
  static constexpr Int128 kLeast = INT64_MIN;
  static constexpr Int128 kMost = UINT64_MAX;

  constexpr Number() = default;
  static constexpr Number integer(Int128 value) { return {value, 0, true}; }
  static constexpr Number real(double value) { return {0, value, false}; }

  constexpr bool is_integer() const { return is_integer_; }
  // Only for an integer.
  constexpr Int128 as_integer() const { return integer_; }
  constexpr double as_double() const {
    if (!is_integer_) return real_;
    return integer_ <= INT64_MAX ? static_cast<double>(static_cast<int64_t>(integer_)) : static_cast<double>(integer_);
  }
  // The integer that this equals, if one is in range: 1e6 and 256.0 have one, and 2.5 has none.
  std::optional<Int128> whole() const;

 private:
  constexpr Number(Int128 integer, double real, bool is_integer)
      : integer_(integer), real_(real), is_integer_(is_integer) {}

  Int128 integer_ = 0;
  double real_ = 0;
  bool is_integer_ = true;
};

// The shortest text that reads back the same: "4", "4.0", "0.1", "1e+30", "inf", "nan".
std::string to_string(Number number);

// All of `text` as a number, whatever the locale: an optional sign, then decimal or 0x digits (an integer), or a
// fraction or exponent, "inf", "infinity" or "nan" in any case (a double). An integer out of range gives nothing.
std::optional<Number> parse_number(std::string_view text);

}  // namespace ptxrun::data

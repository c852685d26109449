#include "data/number.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace ptxrun::data {
namespace {

std::optional<Number> parse_integer(std::string_view digits, int base, bool negative) {
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), magnitude, base);
  const Int128 value = negative ? -Int128{magnitude} : Int128{magnitude};
  if (error != std::errc() || end != digits.end() || value < Number::kLeast) return std::nullopt;
  return Number::integer(value);
}

// Of a number beyond a double's range: whether it is too large, and not too small.
bool overflows(std::string_view text) {
  const size_t mark = std::min(text.find_first_of("eE"), text.size());
  const auto point = static_cast<int64_t>(std::min(text.find('.'), mark));
  const auto leading_digit = static_cast<int64_t>(text.find_first_of("123456789"));
  constexpr int64_t kHuge = int64_t{1} << 48;
  int64_t exponent = 0;
  for (const char digit : text.substr(mark)) {
    if (digit >= '0' && digit <= '9') exponent = std::min(kHuge, exponent * 10 + (digit - '0'));
  }
  return point - leading_digit + (text.find('-') == std::string_view::npos ? exponent : -exponent) > 0;
}

}  // namespace

std::optional<Int128> Number::whole() const {
  if (is_integer_) return integer_;
  if (real_ >= -0x1p63 && real_ < 0x1p64 && real_ == std::trunc(real_)) return static_cast<Int128>(real_);
  return std::nullopt;
}

std::string to_string(Number number) {
  if (number.is_integer()) return fmt::format("{}", number.as_integer());
  if (std::isnan(number.as_double())) return "nan";
  std::string text = fmt::format("{}", number.as_double());
  if (text.find_first_of(".en") == std::string::npos) text += ".0";
  return text;
}

std::optional<Number> parse_number(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (text.starts_with("0x") || text.starts_with("0X")) return parse_integer(text.substr(2), 16, negative);
  if (std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; })) return parse_integer(text, 10, negative);
  // from_chars would take a second sign, and "nan(...)".
  if (text.starts_with('-') || text.ends_with(')')) return std::nullopt;
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (end != text.end()) return std::nullopt;
  if (error == std::errc::result_out_of_range) value = overflows(text) ? HUGE_VAL : 0;
  return Number::real(negative ? -value : value);
}

}  // namespace ptxrun::data

#include "base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace ptxrun {
namespace {

using namespace std::string_view_literals;

struct WideEncoding {
  std::string_view mark;
  size_t unit;
  bool big_endian;
};

// UTF-32 comes first, as its little-endian mark starts with UTF-16's.
constexpr std::array<WideEncoding, 4> kWideEncodings = {
    {{"\xFF\xFE\0\0"sv, 4, false}, {"\0\0\xFE\xFF"sv, 4, true}, {"\xFF\xFE"sv, 2, false}, {"\xFE\xFF"sv, 2, true}}};

bool is_continuation(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

void append_utf8(std::string& out, uint32_t code) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  const int tail = 1 + static_cast<int>(code >= 0x800) + static_cast<int>(code >= 0x10000);
  out += static_cast<char>((0xFF80U >> tail) | (code >> (6 * tail)));
  for (int k = tail - 1; k >= 0; --k) out += static_cast<char>(0x80 | ((code >> (6 * k)) & 0x3F));
}

std::string narrow(std::string_view bytes, const WideEncoding& encoding) {
  const auto unit_at = [&](size_t at) {
    uint32_t code = 0;
    for (size_t k = 0; k < encoding.unit && at + encoding.unit <= bytes.size(); ++k) {
      code = code << 8 | static_cast<uint8_t>(bytes[at + (encoding.big_endian ? k : encoding.unit - 1 - k)]);
    }
    return code;
  };
  std::string out;
  for (size_t at = 0; at + encoding.unit <= bytes.size(); at += encoding.unit) {
    uint32_t code = unit_at(at);
    if (code >> 10 == 0xD800 >> 10 && unit_at(at + encoding.unit) >> 10 == 0xDC00 >> 10) {
      at += encoding.unit;
      code = 0x10000 + ((code & 0x3FF) << 10) + (unit_at(at) & 0x3FF);
    }
    append_utf8(out, code >> 11 == 0xD800 >> 11 || code > 0x10FFFF ? 0xFFFD : code);
  }
  return out;
}

std::string to_utf8(std::string bytes) {
  for (const WideEncoding& encoding : kWideEncodings) {
    if (bytes.starts_with(encoding.mark)) return narrow(bytes, encoding);
  }
  // Without a mark, UTF-16 shows in the zero halves of its first two characters.
  if (bytes.size() >= 4 && (bytes[0] == 0) != (bytes[1] == 0) && (bytes[0] == 0) == (bytes[2] == 0) &&
      (bytes[1] == 0) == (bytes[3] == 0)) {
    return narrow(bytes, {{}, 2, bytes[0] == 0});
  }
  return bytes;
}

// The length of the well-formed, visible multi-byte character that starts `text`, or 0.
size_t visible_sequence_length(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const size_t length = 2 + static_cast<size_t>(lead >= 0xE0) + static_cast<size_t>(lead >= 0xF0);
  if (text.size() < length) return 0;
  uint32_t code = lead & (0x7FU >> length);
  for (size_t k = 1; k < length; ++k) {
    if (!is_continuation(text[k])) return 0;
    code = code << 6 | (static_cast<uint8_t>(text[k]) & 0x3FU);
  }
  constexpr std::array<uint32_t, 5> kLeastVisible = {0, 0, 0xA0, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  const bool reorders_text = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code < kLeastVisible.at(length) || code > 0x10FFFF || surrogate || reorders_text ? 0 : length;
}

size_t offset_of_character(std::string_view text, size_t index) {
  size_t at = 0;
  for (; at < text.size(); ++at) {
    if (!is_continuation(text[at]) && index-- == 0) break;
  }
  return at;
}

}  // namespace

std::string decode_text(std::string bytes) {
  std::string text = to_utf8(std::move(bytes));
  while (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  while (text.ends_with('\0') || text.ends_with('\x1A')) text.pop_back();
  size_t out = text.find('\r');
  if (out == std::string::npos) return text;
  for (size_t at = out; at < text.size(); ++at) {
    const bool is_return = text[at] == '\r';
    // A text-mode copy of a CRLF file doubles the CR.
    if (is_return && text.compare(at + 1, 2, "\r\n") == 0) continue;
    if (is_return && text[at + 1] == '\n') continue;
    text[out++] = is_return ? '\n' : text[at];
  }
  text.resize(out);
  return text;
}

std::string printable(std::string_view text) {
  std::string out;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<uint8_t>(text[at]);
    if (byte >= 0x20 && byte < 0x7F) {
      out += text[at];
    } else if (byte == '\t') {
      out += ' ';
    } else if (const size_t length = visible_sequence_length(text.substr(at)); length > 0) {
      out += text.substr(at, length);
      at += length - 1;
    } else {
      out += fmt::format("\\x{:02x}", byte);
    }
  }
  return out;
}

size_t count_characters(std::string_view text) {
  return text.size() - static_cast<size_t>(std::ranges::count_if(text, is_continuation));
}

size_t character_start(std::string_view text, size_t offset) {
  if (offset >= text.size()) return text.size();
  while (offset > 0 && is_continuation(text[offset])) --offset;
  return offset;
}

std::string abridge(std::string_view text, size_t characters) {
  const size_t count = count_characters(text);
  if (count <= characters || characters < 5) return std::string(text);
  const size_t tail = (characters - 3) / 3;
  return fmt::format("{}...{}", text.substr(0, offset_of_character(text, characters - 3 - tail)),
                     text.substr(offset_of_character(text, count - tail)));
}

std::string lower_case(std::string_view text) {
  std::string out(text);
  for (char& letter : out) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return out;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string out;
  for (const std::string& part : parts) {
    if (&part != parts.data()) out += separator;
    out += part;
  }
  return out;
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string with_commas(uint64_t number) {
  std::string digits = std::to_string(number);
  for (size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, 1, ',');
  return digits;
}

std::string format_bytes(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  return fmt::format("{:.4g} {}", amount, kUnits.at(unit));
}

}  // namespace ptxrun

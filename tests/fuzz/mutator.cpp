#include "mutator.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.h"

namespace ptxrun::fuzz {
namespace {

constexpr size_t kKeptPieces = 512;
constexpr std::string_view kEdgeNumbers =
    "0 0 1 1 2 3 4 5 7 8 15 16 17 31 32 33 63 64 65 127 128 255 256 1023 1024 1025 4096 65535 65536 16777216 "
    "2147483647 "
    "2147483648 4294967295 4294967296 9007199254740993 72057594037927936 4611686018427387904 9223372036854775807 "
    "9223372036854775808 18446744073709551615 -1 -2 -16 -2147483648 -9223372036854775808 0.5 -0.0 1e19 1e308 -1e308 "
    "5e-324 null";

bool is_word_letter(char letter) {
  return std::isalnum(static_cast<uint8_t>(letter)) != 0 || letter == '_' || letter == '%' || letter == '$';
}

void replace_part(std::string& text, std::string_view part, const std::string& with) {
  text.replace(static_cast<size_t>(part.data() - text.data()), part.size(), with);
}

}  // namespace

Mutator::Mutator(std::string_view dictionary) : lines_(kKeptPieces), items_(kKeptPieces) {
  for (const std::string_view line : split(dictionary, '\n')) {
    if (line.size() <= 2) continue;
    const std::string_view word = line.substr(1, line.size() - 2);
    words_.emplace_back(word.substr(word.starts_with("\\\\") ? 1 : 0));
  }
  words_.emplace_back();
}

size_t Mutator::below(size_t bound) {
  state_ = state_ * 6364136223846793005 + 1442695040888963407;
  return (state_ >> 32) % bound;
}

std::string_view Mutator::any_word(std::string_view text) {
  size_t begin = below(text.size());
  while (begin < text.size() && !is_word_letter(text[begin])) ++begin;
  size_t end = begin;
  while (begin > 0 && is_word_letter(text[begin - 1])) --begin;
  while (end < text.size() && is_word_letter(text[end])) ++end;
  return text.substr(begin, end - begin);
}

std::string_view Mutator::any_number(std::string_view text) {
  std::string_view word;
  for (int attempt = 0; attempt < 16; ++attempt) {
    word = any_word(text);
    if (!word.empty() && std::isdigit(static_cast<uint8_t>(word[0])) != 0) break;
  }
  return word;
}

std::string_view Mutator::any_line(std::string_view text) {
  const size_t end = std::min(text.find('\n', below(text.size())), text.size() - 1);
  const size_t begin = text.substr(0, end).rfind('\n') + 1;
  return text.substr(begin, end + 1 - begin);
}

// An operand, or a JSON value, with any brackets that it opens.
std::string_view Mutator::any_item(std::string_view text) {
  const size_t begin = std::min(text.find(' ', below(text.size())), text.size() - 1) + 1;
  size_t end = begin;
  for (int depth = 0; end < text.size(); ++end) {
    const auto is_among = [&](std::string_view marks) { return marks.find(text[end]) != std::string_view::npos; };
    if (depth == 0 && is_among(",:;\n)]}")) break;
    depth += static_cast<int>(is_among("([{")) - static_cast<int>(is_among(")]}"));
  }
  return text.substr(begin, end - begin);
}

bool Mutator::mutate(std::string& text, uint64_t seed) {
  static const std::vector<std::string_view> numbers = split(kEdgeNumbers, ' ');
  state_ = seed;
  if (text.empty() || std::ranges::count(text, '\0') > std::ssize(text) / 8) return false;
  lines_[below(kKeptPieces)] = any_line(text);
  items_[below(kKeptPieces)] = any_item(text);
  const std::string_view word = any_word(text);
  const std::string_view item = any_item(text);
  const std::string_view line = any_line(text);
  const std::string other_item(below(2) == 0 ? any_item(text) : items_[below(kKeptPieces)]);
  const size_t choice = below(16);
  if (choice < 4) {
    replace_part(text, choice == 0 ? item : any_number(text), std::string(numbers[below(numbers.size())]));
  } else if (choice < 6) {
    replace_part(text, word, std::string(any_word(text)));
  } else if (choice < 9) {
    replace_part(text, word, (choice == 6 ? std::string(word) + "." : "") + words_[below(words_.size())]);
  } else if (choice < 13) {
    replace_part(text, item, (choice == 9 ? std::string(item) + ", " : "") + other_item);
  } else if (choice < 15) {
    replace_part(text, line.substr(0, 0), choice == 13 ? lines_[below(kKeptPieces)] : std::string(any_line(text)));
  } else {
    // With the dot before a modifier, or the comma before an item.
    const std::string_view part = std::array{word, item, line}.at(below(3));
    const auto at = static_cast<size_t>(part.data() - text.data());
    const size_t before = std::min<size_t>(at, part == line ? 0 : part == word ? 1 : 2);
    text.erase(at - before, before + part.size());
  }
  return true;
}

}  // namespace ptxrun::fuzz

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ptxrun::fuzz {

// Changes text a word, an item or a line at a time. Changes to single bytes seldom get past a parser.
class Mutator {
 public:
  // `dictionary` is in libFuzzer's format.
  explicit Mutator(std::string_view dictionary);

  // Returns false if the text offers nothing to change.
  bool mutate(std::string& text, uint64_t seed);

 private:
  size_t below(size_t bound);
  std::string_view any_word(std::string_view text);
  std::string_view any_number(std::string_view text);
  std::string_view any_item(std::string_view text);
  std::string_view any_line(std::string_view text);

  uint64_t state_ = 0;
  std::vector<std::string> words_;
  std::vector<std::string> lines_;  // These two are from earlier inputs.
  std::vector<std::string> items_;
};

}  // namespace ptxrun::fuzz

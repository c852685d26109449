#include "base/source.h"

#include <algorithm>

#include "base/text.h"

namespace ptxrun {
namespace {

constexpr size_t kCountedBlockBytes = 4096;

}  // namespace

const std::vector<size_t>& SourceFile::line_starts() const {
  std::call_once(indexed_, [this] {
    line_starts_.push_back(0);
    for (size_t at = text_.find('\n'); at != std::string::npos; at = text_.find('\n', at + 1)) {
      line_starts_.push_back(at + 1);
    }
    for (size_t at = 0, count = 0; at <= text_.size(); at += kCountedBlockBytes) {
      characters_before_block_.push_back(count);
      count += count_characters(std::string_view(text_).substr(at, kCountedBlockBytes));
    }
  });
  return line_starts_;
}

uint32_t SourceFile::line_of(size_t offset) const {
  const auto& starts = line_starts();
  return static_cast<uint32_t>(std::ranges::upper_bound(starts, offset) - starts.begin());
}

std::string_view SourceFile::line(uint32_t number) const {
  const auto& starts = line_starts();
  if (number < 1 || number > starts.size()) return std::string_view(text_).substr(text_.size());
  const size_t end = number < starts.size() ? starts[number] - 1 : text_.size();
  return std::string_view(text_).substr(starts[number - 1], end - starts[number - 1]);
}

size_t SourceFile::characters_before(size_t offset) const {
  line_starts();
  const size_t rest = offset % kCountedBlockBytes;
  return characters_before_block_[offset / kCountedBlockBytes] +
         count_characters(std::string_view(text_).substr(offset - rest, rest));
}

std::string_view Span::text() const {
  return file != nullptr ? std::string_view(file->text()).substr(begin, end - begin) : std::string_view();
}

Span span_of_line(const SourceFile& file, uint32_t line) {
  const std::string_view text = file.line(line);
  const auto start = static_cast<size_t>(text.data() - file.text().data());
  const size_t indent = std::min(text.find_first_not_of(" \t"), text.size());
  return {&file, static_cast<uint32_t>(start + indent), static_cast<uint32_t>(start + text.size())};
}

}  // namespace ptxrun

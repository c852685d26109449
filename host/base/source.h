#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace ptxrun {

// A text that diagnostics can point into.
class SourceFile {
 public:
  SourceFile(std::string name, std::string text) : name_(std::move(name)), text_(std::move(text)) {}

  const std::string& name() const { return name_; }
  const std::string& text() const { return text_; }

  // Lines count from 1. A line past the end is empty.
  uint32_t line_of(size_t offset) const;
  std::string_view line(uint32_t number) const;
  // Takes the same time however long the line is, since a whole module may be one line.
  size_t characters_before(size_t offset) const;

 private:
  const std::vector<size_t>& line_starts() const;

  std::string name_;
  std::string text_;
  mutable std::once_flag indexed_;
  mutable std::vector<size_t> line_starts_;
  mutable std::vector<size_t> characters_before_block_;
};

// Bytes [begin, end) of a file, which must outlive the span. A span without a file points nowhere.
struct Span {
  const SourceFile* file = nullptr;
  uint32_t begin = 0;
  uint32_t end = 0;

  std::string_view text() const;
  uint32_t line() const { return file != nullptr ? file->line_of(begin) : 0; }
};

// The given line without its indentation.
Span span_of_line(const SourceFile& file, uint32_t line);

}  // namespace ptxrun

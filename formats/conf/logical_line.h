#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/conf/statement.h"

namespace sverify::conf {

// A line after SYN-1: comment cut, continuations joined, escapes resolved. It remembers where in
// the file each character came from.
class LogicalLine {
 public:
  explicit LogicalLine(const TextFile& file) : file_(file), lines_(lines_of(file)) {}

  // Moves to the next line; false at the end of the file.
  bool next();
  std::string_view text() const { return text_; }
  // A pair, without key or value, that stands for this range of the text.
  Pair place(std::size_t begin, std::size_t value_begin, std::size_t end) const;

 private:
  struct Stretch {
    std::size_t position;  // in text_
    std::size_t offset;    // in the file
    int line;
  };

  // Whether the line is continued.
  bool append(std::string_view line);
  Stretch locate(std::size_t position) const;

  const TextFile& file_;
  std::vector<std::string_view> lines_;
  std::size_t consumed_ = 0;
  std::string text_;
  std::vector<Stretch> stretches_;
};

}  // namespace sverify::conf

#include "formats/conf/logical_line.h"

#include <algorithm>

#include "model/diagnostic.h"

namespace sverify::conf {
namespace {

constexpr std::size_t kMaxBackslashes = 1'000'000;

}  // namespace

bool LogicalLine::next() {
  if (consumed_ == lines_.size()) return false;
  text_.clear();
  stretches_.clear();
  while (append(lines_[consumed_++]) && consumed_ < lines_.size()) {
  }
  return true;
}

bool LogicalLine::append(std::string_view line) {
  const int number = static_cast<int>(consumed_);
  for (std::size_t escaped = 0; stretches_.size() < kMaxBackslashes; escaped = 1) {
    const auto offset = static_cast<std::size_t>(line.data() - file_.bytes.data());
    stretches_.push_back({text_.size(), offset, number});
    const auto stop = std::find_if(line.begin() + escaped, line.end(),
                                   [](char letter) { return letter == '#' || letter == '\\'; });
    text_.append(line.begin(), stop);
    if (stop == line.end() || *stop == '#') return false;
    line.remove_prefix(stop - line.begin() + 1);
    const std::size_t visible = line.find_first_not_of(" \t\r");
    if (visible == std::string_view::npos || (visible > 0 && line[visible] == '#')) return true;
  }
  throw InputError(file_.path, number, "one line has more than a million backslashes",
                   "check that this is the right file");
}

LogicalLine::Stretch LogicalLine::locate(std::size_t position) const {
  const Stretch& stretch = *std::prev(
      std::partition_point(stretches_.begin(), stretches_.end(),
                           [&](const Stretch& entry) { return entry.position <= position; }));
  return {position, stretch.offset + (position - stretch.position), stretch.line};
}

Pair LogicalLine::place(std::size_t begin, std::size_t value_begin, std::size_t end) const {
  const Stretch start = locate(begin);
  return {.file = &file_,
          .line = start.line,
          .begin = start.offset,
          .value_begin = locate(value_begin).offset,
          .end = end > begin ? locate(end - 1).offset + 1 : start.offset};
}

}  // namespace sverify::conf

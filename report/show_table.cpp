#include "report/show_table.h"

#include <fmt/core.h>

#include <algorithm>

namespace sverify {
namespace {

constexpr std::size_t kPageWidth = 100;
constexpr std::size_t kGap = 2;
constexpr std::size_t kNarrowest = 24;

// Breaks at spaces, and a long list after its commas.
std::vector<std::string> lines_within(const std::string& text, std::size_t width) {
  if (width_of(text) <= width) return {text};
  std::vector<std::string> lines;
  for (const std::string& line : wrap(text, width)) {
    std::string_view rest = line;
    while (rest.size() > width) {
      const std::size_t end = std::min(rest.rfind(',', width - 1), rest.find(',', width));
      if (end == std::string_view::npos || end + 1 == rest.size()) break;
      lines.emplace_back(rest.substr(0, end + 1));
      rest.remove_prefix(end + 1);
    }
    lines.emplace_back(rest);
  }
  return lines;
}

}  // namespace

void ShowTable::add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

std::vector<std::size_t> ShowTable::widths(std::size_t rows) const {
  std::vector<std::size_t> widths(columns_.size());
  std::size_t total = 0;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    for (std::size_t row = 0; row < rows; ++row)
      widths[column] = std::max(widths[column], width_of(rows_[row][column]));
    if (widths[column] == 0) continue;
    widths[column] = std::max(widths[column], columns_[column].title.size());
    total += widths[column] + kGap;
  }
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (columns_[column].layout != Layout::Wrapped || total <= kPageWidth ||
        widths[column] <= kNarrowest)
      continue;
    const std::size_t room =
        widths[column] - std::min(total - kPageWidth, widths[column] - kNarrowest);
    total -= widths[column];
    widths[column] = columns_[column].title.size();
    for (std::size_t row = 0; row < rows; ++row) {
      for (const std::string& line : lines_within(rows_[row][column], room))
        widths[column] = std::max(widths[column], width_of(line));
    }
    total += widths[column];
  }
  return widths;
}

std::string ShowTable::row_text(const std::vector<std::string>& cells,
                                const std::vector<std::size_t>& widths, const Style& style) const {
  std::vector<std::vector<std::string>> parts;
  std::size_t height = 1;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    parts.push_back(lines_within(cells[column], widths[column]));
    height = std::max(height, parts.back().size());
  }
  std::string text;
  for (std::size_t level = 0; level < height; ++level) {
    std::size_t blanks = 0;  // written only if text follows
    for (std::size_t column = 0; column < cells.size(); ++column) {
      if (widths[column] == 0) continue;
      const std::string part = level < parts[column].size() ? parts[column][level] : "";
      const std::size_t spare = widths[column] - std::min(widths[column], width_of(part));
      const Layout layout = columns_[column].layout;
      blanks += kGap + (layout == Layout::Right ? spare : 0);
      if (!part.empty()) {
        text +=
            std::string(blanks, ' ') + (layout == Layout::Dim ? style.paint(Ink::Dim, part) : part);
        blanks = 0;
      }
      if (layout != Layout::Right) blanks += spare;
    }
    text += '\n';
  }
  return text;
}

std::string ShowTable::text(const Style& style, std::size_t most) const {
  const std::size_t rows = std::min(most, rows_.size());
  const std::vector<std::size_t> sizes = widths(rows);
  std::vector<std::string> titles;
  titles.reserve(columns_.size());
  for (std::size_t column = 0; column < columns_.size(); ++column)
    titles.push_back(sizes[column] == 0 ? "" : columns_[column].title);
  std::string text = row_text(titles, sizes, {});
  text.pop_back();
  if (!text.empty()) text = style.paint(Ink::Dim, text) + "\n";
  for (std::size_t row = 0; row < rows; ++row) text += row_text(rows_[row], sizes, style);
  if (rows < rows_.size())
    text += fmt::format("  and {} more; --all lists them\n", rows_.size() - rows);
  return text;
}

}  // namespace sverify

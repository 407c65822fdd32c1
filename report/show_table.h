#pragma once

#include <string>
#include <vector>

#include "report/printable.h"

namespace sverify {

// Columns that fit a terminal. A column with no text is left out.
class ShowTable {
 public:
  enum class Layout { Left, Right, Wrapped, Dim };
  struct Column {
    std::string title;
    Layout layout = Layout::Left;
  };

  explicit ShowTable(std::vector<Column> columns) : columns_(std::move(columns)) {}

  // Takes users' text as it is.
  void add(std::vector<std::string> cells);
  // Past `most` rows, one line says how many are left out.
  std::string text(const Style& style, std::size_t most) const;

 private:
  std::vector<std::size_t> widths(std::size_t rows) const;
  std::string row_text(const std::vector<std::string>& cells,
                       const std::vector<std::size_t>& widths, const Style& style) const;

  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace sverify

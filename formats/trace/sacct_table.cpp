#include "formats/trace/sacct_table.h"

#include <fmt/core.h>

#include "formats/strings.h"
#include "model/diagnostic.h"

namespace sverify::trace {
namespace {

// Room for a title or a shell prompt.
constexpr std::size_t kLinesAboveHeader = 50;

// sacct never quotes, but a spreadsheet that saves its table does.
std::vector<std::string_view> cells_of(std::string_view line, char separator) {
  std::vector<std::string_view> cells;
  for (;;) {
    const bool quoted = separator != '|' && line.starts_with('"');
    const std::size_t closing = quoted ? line.find(std::string{'"', separator}, 1) : 0;
    const std::size_t end = line.find(separator, closing);
    std::string_view cell = trim(line.substr(0, end));
    if (quoted && cell.size() > 1 && cell.ends_with('"')) cell = cell.substr(1, cell.size() - 2);
    cells.push_back(cell);
    if (end == std::string_view::npos) return cells;
    line.remove_prefix(end + 1);
  }
}

bool is_header(std::string_view line, char separator) {
  // Neither a line of YAML nor the command line itself.
  if (line.find_first_of(":#=-") != std::string_view::npos) return false;
  const std::vector<std::string_view> cells = cells_of(line, separator);
  return cells.size() > 1 && std::any_of(cells.begin(), cells.end(), [](std::string_view cell) {
           return same_word(cell, "JobID") || same_word(cell, "JobIDRaw");
         });
}

}  // namespace

std::optional<SacctTable> SacctTable::find(const TextFile& file,
                                           const std::vector<std::string_view>& lines) {
  for (std::size_t index = 0; index < std::min(lines.size(), kLinesAboveHeader); ++index) {
    for (const char separator : {'|', '\t', ';', ','}) {
      if (is_header(lines[index], separator)) return SacctTable(file, lines, index, separator);
    }
    if (is_header(lines[index], ' ')) {
      throw InputError(file.path, static_cast<int>(index) + 1,
                       "this is sacct's fixed-width output, which cuts values short",
                       kSacctCommand);
    }
  }
  return std::nullopt;
}

SacctTable::SacctTable(const TextFile& file, const std::vector<std::string_view>& lines,
                       std::size_t header, char separator)
    : file_(&file), lines_(&lines), header_(header), index_(header), separator_(separator) {
  for (const std::string_view name : cells_of(lines[header], separator))
    columns_.emplace(lower(name), width_++);
}

bool SacctTable::next() {
  while (++index_ < lines_->size()) {
    const std::string_view text = (*lines_)[index_];
    if (text.find_first_not_of(" \t|;,") == std::string_view::npos || text == (*lines_)[header_])
      continue;
    cells_ = cells_of(text, separator_);
    // A shell prompt below the table.
    if (cells_.size() == 1 && index_ + 1 == lines_->size() &&
        (text.front() < '0' || text.front() > '9'))
      continue;
    if (cells_.size() > width_ && separator_ == '|' && has("jobname") && !has("constraints")) {
      // The extra separators are in the job's name.
      const auto name = cells_.begin() + static_cast<std::ptrdiff_t>(columns_.at("jobname"));
      cells_.erase(name, name + static_cast<std::ptrdiff_t>(cells_.size() - width_));
    }
    if (cells_.size() != width_) {
      fail(fmt::format("the row has {} cells and the header {}", cells_.size(), width_),
           "if a value holds the separator, choose another with sacct --delimiter=';'");
    }
    return true;
  }
  return false;
}

std::string_view SacctTable::operator[](const char* column) const {
  const auto found = columns_.find(column);
  return found == columns_.end() ? std::string_view{} : cells_[found->second];
}

std::string_view SacctTable::first_of(std::initializer_list<const char*> columns) const {
  for (const char* column : columns) {
    if (const std::string_view cell = (*this)[column]; !cell.empty()) return cell;
  }
  return {};
}

void SacctTable::fail(std::string problem, std::string remedy) const {
  throw InputError(file_->path, line(), std::move(problem), std::move(remedy));
}

}  // namespace sverify::trace

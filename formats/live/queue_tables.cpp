// Splits the rows of a table whose cells are not quoted, and can hold the separator.
#include "formats/live/queue_tables.h"

#include <fmt/core.h>

#include <ctime>

#include "formats/live/words.h"
#include "formats/strings.h"

namespace sverify::live {
namespace {

using Cells = std::vector<std::string_view>;

constexpr std::size_t kLongestRow = 1 << 16;
constexpr std::size_t kMostCells = 1200;
constexpr std::size_t kMostLinesOfRow = 16;

// Free is any text of a user's. Loose can hold the separator too, but seldom does.
enum class Kind { Plain, Id, Number, Capitals, Time, Optional, Place, Loose, Free };

Kind kind_of(std::string_view column) {
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, column) > 0;
  };
  if (is({"jobid"})) return Kind::Id;
  if (is({"name", "comment"})) return Kind::Free;
  if (is({"nodes", "cpus", "min_cpus", "priority", "uid"})) return Kind::Number;
  if (is({"st", "state", "over_subscribe"})) return Kind::Capitals;
  if (is({"time", "time_limit", "time_limi", "time_left"})) return Kind::Time;
  if (is({"nodelist", "req_nodes", "exc_nodes", "tres", "dependency"})) return Kind::Optional;
  if (is({"nodelist(reason)"})) return Kind::Place;
  if (is({"command", "features", "work_dir", "licenses", "reason", "wckey", "start_time",
          "submit_time", "end_time"}))
    return Kind::Loose;
  return Kind::Plain;
}

bool starts_with_digit(std::string_view text) {
  return !text.empty() && text.front() >= '0' && text.front() <= '9';
}
bool is_id(std::string_view text) {
  return starts_with_digit(text) && number_in(before(text, "_+"));
}

bool suits(Kind kind, std::string_view cell) {
  switch (kind) {
    case Kind::Id:
      return is_id(cell);
    case Kind::Number:
      return starts_with_digit(cell) && !holds(cell, ":");
    case Kind::Capitals:
      return !cell.empty() && cell.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") > cell.size();
    case Kind::Time:
      return holds(cell, ":") || suits(Kind::Capitals, cell);
    case Kind::Place:
      return (cell.starts_with('(') && !holds(cell, "\n")) || before(cell, " \n") == cell;
    case Kind::Free:
    case Kind::Loose:
      return true;
    default:
      return !holds(cell, "\n");
  }
}

Cells pieces_of(std::string_view row, char separator) {
  if (separator != ' ') return split(row, separator);
  Cells words;
  for (Word word; !(word = take_word(row)).text.empty();) words.push_back(word.text);
  return words;
}

// Gives each column a run of pieces that suits it. A name takes all that it can, so what stands
// after it in a row is Slurm's own.
class RowFitter {
 public:
  RowFitter(const std::vector<Kind>& kinds, char separator, std::string_view row)
      : kinds_(kinds),
        separator_(separator),
        pieces_(pieces_of(row, separator)),
        cells_(kinds.size()) {
    if (separator != ' ' && pieces_.size() > kinds.size() && trim(pieces_.back()).empty())
      pieces_.pop_back();
  }

  std::optional<Cells> fit() {
    if (pieces_.size() > kMostCells) return std::nullopt;
    failed_.resize(kinds_.size() * (pieces_.size() + 1));
    return fit(0, 0) ? std::optional(std::move(cells_)) : std::nullopt;
  }

  bool looks_like_a_row() const {
    return pieces_.size() * 2 > kinds_.size() &&
           (separator_ != ' ' || kinds_.front() != Kind::Id || is_id(pieces_.front())) &&
           std::ranges::any_of(pieces_, [](std::string_view piece) { return is_id(trim(piece)); });
  }

 private:
  bool fit(std::size_t column, std::size_t first) {
    if (column == kinds_.size()) return first == pieces_.size();
    const std::size_t place = column * (pieces_.size() + 1) + first;
    if (failed_[place]) return false;
    const auto takes = [&](std::size_t count) {
      if (first + count > pieces_.size()) return false;
      const std::string_view last = count == 0 ? std::string_view() : pieces_[first + count - 1];
      cells_[column] = count == 0 ? last : trim({pieces_[first].data(), last.data() + last.size()});
      return suits(kinds_[column], cells_[column]) && fit(column + 1, first + count);
    };
    const Kind kind = kinds_[column];
    const std::size_t later = separator_ == ' ' ? 0 : kinds_.size() - column - 1;
    const std::size_t spare = pieces_.size() - std::min(first + later, pieces_.size());
    const std::size_t most = kind >= Kind::Place ? spare : 1;
    for (std::size_t step = 0; step < most; ++step) {
      if (takes(kind == Kind::Free ? most - step : step + 1)) return true;
    }
    const bool may_be_blank = kind == Kind::Optional || kind == Kind::Place || kind == Kind::Free;
    if (separator_ == ' ' && may_be_blank && takes(0)) return true;
    failed_[place] = true;
    return false;
  }

  const std::vector<Kind>& kinds_;
  char separator_;
  Cells pieces_;
  Cells cells_;
  std::vector<bool> failed_;
};

// sacct spells it JobID, and lists jobs that are gone.
std::optional<QueueTable> header_of(std::string_view line, char& separator) {
  if (line.size() > kLongestRow || holds(line, "=") || holds(line, "JobID") ||
      !(holds(line, "JOBID") || holds(line, "jobid")))
    return std::nullopt;
  separator = line.size() > before(line, "|;,").size() ? line[before(line, "|;,").size()] : ' ';
  if (separator == ' ' && !holds(trim(line), " ")) separator = '\t';
  QueueTable table;
  for (const std::string_view title : pieces_of(line, separator))
    table.columns.push_back(lower(trim(title)));
  if (table.columns.back().empty()) table.columns.pop_back();
  const auto has = [&](const char* name) { return std::ranges::count(table.columns, name) > 0; };
  const bool has_state = has("st") || has("state");
  table.of_priorities = !has_state && has("priority");
  const bool is_ours = has("jobid") && (has_state || table.of_priorities);
  return is_ours && table.columns.size() < 256 ? std::optional(std::move(table)) : std::nullopt;
}

Seconds date_in(std::string_view line) {
  std::tm parts{};
  const std::string text(trim(line).substr(0, 32));
  const char* end = strptime(text.c_str(), "%a %b %d %H:%M:%S %Y", &parts);
  return end != nullptr && *end == '\0' ? timegm(&parts) : kNever;
}

// Gives the index of the first line that is not the table's.
std::size_t read_rows(const Cells& lines, std::size_t index, char separator, QueueTable& table) {
  std::vector<Kind> kinds;
  for (const std::string& column : table.columns) kinds.push_back(kind_of(column));
  for (; index < lines.size(); ++index) {
    if (trim(lines[index]).empty()) continue;
    const int number = static_cast<int>(index) + 1;
    std::optional<Cells> cells;
    std::size_t last = index;
    for (; !cells && last < std::min(index + kMostLinesOfRow, lines.size()); ++last) {
      const std::string_view row(lines[index].data(), lines[last].data() + lines[last].size());
      if (row.size() > kLongestRow ||
          (last > index && RowFitter(kinds, separator, lines[last]).fit()))
        break;
      cells = RowFitter(kinds, separator, row).fit();
    }
    if (!cells &&
        !RowFitter(kinds, separator, lines[index].substr(0, kLongestRow)).looks_like_a_row())
      break;
    if (!cells) {
      throw InputError(table.file->path, number,
                       fmt::format("this row does not fit the table's {} columns", kinds.size()),
                       "save the output unchanged, or save `scontrol -d show job` in its place");
    }
    table.rows.push_back({number, static_cast<int>(last), std::move(*cells)});
    index = last - 1;
  }
  return index;
}

}  // namespace

std::vector<QueueTable> queue_tables(const TextFile& file) {
  std::vector<QueueTable> tables;
  if (!holds(file.bytes, "JOBID") && !holds(file.bytes, "jobid")) return tables;
  const Cells lines = lines_of(file);
  std::string_view above;
  for (std::size_t index = 0; index < lines.size();) {
    char separator = ' ';
    const std::string_view line = lines[index++];
    if (std::optional<QueueTable> table = header_of(line, separator)) {
      table->file = &file;
      table->taken = date_in(above);
      index = read_rows(lines, index, separator, *table);
      tables.push_back(std::move(*table));
    }
    if (!trim(line).empty()) above = line;
  }
  return tables;
}

}  // namespace sverify::live

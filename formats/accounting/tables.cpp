// What `sacctmgr show` and `sshare` print, parsable or in columns (SHO-1 to SHO-3).
#include <fmt/core.h>

#include <map>

#include "formats/accounting/forms.h"
#include "formats/accounting/keys.h"
#include "formats/strings.h"

namespace sverify::accounting {
namespace {

constexpr std::size_t kMaxHeaderBytes = 4096;
constexpr std::string_view kQosColumns =
    "Name|Priority|GraceTime|Preempt|PreemptExemptTime|PreemptMode|Flags|UsageThres|UsageFactor|"
    "GrpTRES|GrpTRESMins|GrpTRESRunMins|GrpJobs|GrpSubmit|GrpWall|MaxTRES|MaxTRESPerNode|"
    "MaxTRESMins|MaxWall|MaxTRESPU|MaxJobsPU|MaxSubmitPU|MaxTRESPA|MaxJobsPA|MaxSubmitPA|MinTRES";
constexpr std::string_view kAssociationColumns =
    "Cluster|Account|User|Partition|Share|Priority|GrpJobs|GrpTRES|GrpSubmit|GrpWall|GrpTRESMins|"
    "MaxJobs|MaxTRES|MaxTRESPerNode|MaxSubmit|MaxWall|MaxTRESMins|QOS|DefQOS|GrpTRESRunMins";
// Columns that hold no setting.
constexpr std::string_view kOtherColumns[] = {
    "NormShares", "NormUsage", "EffectvUsage", "LevelFS",      "TRESRunMins",
    "GrpTRESRaw", "LFT",       "RGT",          "ParentID",     "ParID",
    "Lineage",    "DefWCKey",  "QOS_RAW",      "CoordAccounts"};

struct Span {
  std::size_t start;
  std::size_t size;
};

struct Header {
  char separator = 0;  // none for plain columns
  std::vector<Span> spans;
  NameList columns;
  std::vector<const Key*> keys;  // null for a column that is passed over
  NameList unknown;
  Scope scope = kOfQos;
  bool of_shares = false;

  bool has(Meaning meaning) const {
    return std::any_of(keys.begin(), keys.end(),
                       [&](const Key* key) { return key != nullptr && key->meaning == meaning; });
  }
};

// A spreadsheet quotes a cell that holds the separator.
NameList separated_cells(std::string_view line, char separator) {
  NameList cells(1);
  bool quoted = false;
  for (const char letter : line) {
    if (letter == '"' && (quoted || cells.back().empty()))
      quoted = !quoted;
    else if (letter == separator && !quoted)
      cells.emplace_back();
    else
      cells.back() += letter;
  }
  return cells;
}

std::optional<Header> header_of(Header header) {
  while (!header.columns.empty() && trim(header.columns.back()).empty()) header.columns.pop_back();
  for (std::string& column : header.columns) std::erase(column, ' ');
  const auto has_column = [&](std::string_view name) {
    return std::any_of(header.columns.begin(), header.columns.end(),
                       [&](auto& column) { return same_word(column, name); });
  };
  header.scope = has_column("Name") ? kOfQos : kOfAssociation;
  header.of_shares = has_column("RawShares") || has_column("RawUsage");
  const bool has_names =
      has_column("Name") || has_column("Account") || (has_column("User") && has_column("DefAcct"));
  if (!has_names || header.columns.size() < 2 || has_column("JobID") || has_column("Type"))
    return std::nullopt;
  for (const std::string& column : header.columns) {
    const auto is_column = [&](std::string_view name) { return same_word(column, name); };
    const bool holds_nothing =
        std::any_of(std::begin(kOtherColumns), std::end(kOtherColumns), is_column) ||
        (header.of_shares && is_column("FairShare"));
    header.keys.push_back(holds_nothing ? nullptr : find_key(column, header.scope));
    if (!holds_nothing && header.keys.back() == nullptr) header.unknown.push_back(column);
  }
  return header.unknown.size() * 3 <= header.columns.size() ? std::optional(std::move(header))
                                                            : std::nullopt;
}

bool is_rule(std::string_view line) {
  return line.find("--") != std::string_view::npos &&
         line.find_first_not_of("- \t") == std::string_view::npos;
}

std::optional<Header> plain_header(std::string_view titles, std::string_view rule) {
  Header header;
  for (const std::string_view dashes : words_in(rule)) {
    header.spans.push_back({static_cast<std::size_t>(dashes.data() - rule.data()), dashes.size()});
  }
  bool joins = false;
  for (const std::string_view word : words_in(titles)) {
    if (joins)
      header.columns.back() += word;
    else
      header.columns.emplace_back(word);
    joins = same_word(word, "Def") || same_word(word, "Par") || same_word(word, "Coord");
  }
  return header.columns.size() == header.spans.size() ? header_of(std::move(header)) : std::nullopt;
}

std::optional<Header> header_at(const Lines& lines, std::size_t index) {
  const std::string_view line = lines[index];
  if (line.size() > kMaxHeaderBytes || line.find_first_of("=#") != std::string_view::npos)
    return std::nullopt;
  for (const char separator : {'|', ';', '\t', ','}) {
    if (line.find(separator) == std::string_view::npos) continue;
    if (auto header = header_of({separator, {}, separated_cells(line, separator)})) return header;
  }
  if (trim(line).empty()) return std::nullopt;
  while (++index < lines.size() && trim(lines[index]).empty()) {
  }
  const bool is_ruled =
      index < lines.size() && lines[index].size() <= kMaxHeaderBytes && is_rule(lines[index]);
  return is_ruled ? plain_header(line, lines[index]) : std::nullopt;
}

// A shell prompt, a comment or a blank row.
bool is_aside(std::string_view line) {
  line = trim(line);
  return line.find_first_not_of("|;,\t ") == std::string_view::npos || line.starts_with('#') ||
         line.starts_with('$') || line.ends_with('$') || line.ends_with('#') ||
         line.find("sacctmgr ") != std::string_view::npos ||
         line.find("sshare ") != std::string_view::npos;
}

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// SHO-1: without a header, only the default columns can be told by their cells.
std::optional<Header> default_header(std::string_view line) {
  if (line.size() > kMaxHeaderBytes) return std::nullopt;
  const std::vector<std::string_view> cells = split(trim(line), '|');
  const auto fits = [&](std::size_t count) {
    return cells.size() == count || (cells.size() == count + 1 && cells.back().empty());
  };
  std::string columns;
  if ((fits(26) || fits(28)) && is_number(cells[1]) && split(cells[2], ':').size() == 3 &&
      !cells[5].empty() && cells[8].find('.') != std::string_view::npos) {
    columns = kQosColumns;
    if (fits(28)) columns.insert(columns.find("MaxJobsPA"), "MaxTRESRunMinsPA|MaxTRESRunMinsPU|");
  } else if (fits(20) && (is_number(cells[4]) || same_word(cells[4], "parent")) &&
             !cells[17].empty() &&
             (cells[16].empty() || cells[16].find('=') != std::string_view::npos)) {
    columns = kAssociationColumns;
  }
  return header_of({'|', {}, separated_cells(columns, '|')});
}

// Rows of a name and a list of names: of an association's columns, only QOS holds such a list.
bool lists_qos_of_accounts(const Lines& lines) {
  bool has_list = false;
  for (const std::string_view line : lines) {
    if (is_aside(line)) continue;
    if (header_at({line}, 0)) return false;
    const std::vector<std::string_view> cells = split(trim(line), '|');
    const bool has_two = cells.size() == 2 || (cells.size() == 3 && cells[2].empty());
    if (!has_two || trim(line).find_first_of("=:/[ ") != std::string_view::npos) return false;
    has_list = has_list || cells[1].find(',') != std::string_view::npos;
  }
  return has_list;
}

class Table {
 public:
  Table(Header header, const TextFile& file, Problems& problems)
      : header_(std::move(header)), file_(file), problems_(problems) {
    listing.form = header_.of_shares        ? Form::Shares
                   : header_.separator == 0 ? Form::Columns
                                            : Form::Parsable;
    listing.lists_users =
        !header_.of_shares && header_.has(Meaning::User) && header_.has(Meaning::Account);
  }

  // False if the line is no row of this table.
  bool read_row(std::string_view line, int number) {
    if (header_.separator != 0 && line.find(header_.separator) == std::string_view::npos)
      return false;
    const Place at{&file_, number};
    const std::optional<NameList> cells =
        header_.separator == 0 ? plain_cells(line) : parsable_cells(line);
    problems_.spend(16 + header_.columns.size(), at);
    if (cells)
      add_record(*cells, at);
    else
      problems_.error(
          at, fmt::format("this row does not fit the table's {} columns", header_.columns.size()),
          "export the table again with sacctmgr -P, and save it unchanged");
    return true;
  }

  Listing listing;

 private:
  std::optional<NameList> parsable_cells(std::string_view line) const {
    NameList cells = separated_cells(line, header_.separator);
    while (cells.size() > header_.columns.size() && trim(cells.back()).empty()) cells.pop_back();
    return cells.size() == header_.columns.size() ? std::optional(cells) : std::nullopt;
  }

  std::optional<NameList> plain_cells(std::string_view line) const {
    NameList cells;
    std::size_t end = 0;
    const auto part = [&](std::size_t start, std::size_t size) {
      return line.substr(std::min(start, line.size()), size);
    };
    for (const Span& span : header_.spans) {
      if (!trim(part(end, span.start - end)).empty()) return std::nullopt;
      cells.emplace_back(part(span.start, span.size));
      end = span.start + span.size;
    }
    const bool fits =
        trim(part(end, line.size())).empty() && trim(line).find('\t') == std::string_view::npos;
    return fits ? std::optional(cells) : std::nullopt;
  }

  void add_record(const NameList& cells, const Place& at) {
    Record record{.entity = header_.scope == kOfQos ? Entity::Qos : Entity::Account, .at = at};
    std::size_t indent = 0;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      if (header_.keys[column] == nullptr) continue;
      const std::string_view cell = trim(cells[column]);
      const Meaning meaning = header_.keys[column]->meaning;
      const bool names_account =
          meaning == Meaning::DefaultAccount && !header_.has(Meaning::Account);
      if (meaning == Meaning::Account) indent = cells[column].find_first_not_of(' ');
      if (meaning == Meaning::Name || meaning == Meaning::Account || names_account)
        record.name = lower(cell);
      if (meaning == Meaning::Cluster)
        record.cluster = lower(cell);
      else if (meaning == Meaning::User)
        record.user = lower(cell);
      else if (meaning == Meaning::Partition)
        record.partition = lower(cell);
      else if (meaning != Meaning::Name && meaning != Meaning::Account) {
        record.fields.push_back({header_.columns[column], std::string(cell), '=',
                                 header_.separator == 0 && cell.ends_with('+')});
      }
    }
    if (record.name.empty()) {
      if (record.user.empty())
        problems_.error(at, "this row has no name", "export the table again with sacctmgr -P");
      return;
    }
    check_names(record);
    if (record.entity != Entity::Qos) place_in_tree(record, indent);
    record.at.text = title_of(record);
    listing.records.push_back(std::move(record));
  }

  // What a spreadsheet leaves behind: a row of sums, or the rest of a cell with a line break.
  void check_names(const Record& record) {
    for (const std::string* name : {&record.name, &record.user}) {
      if (name->ends_with('"')) {
        problems_.error(record.at, "a name holds a line break or a stray quote",
                        "export the table again with sacctmgr -P, and save it unchanged");
      }
      const std::string_view word = std::string_view(*name).substr(0, name->find(':'));
      for (const std::string_view sum : {"total", "totals", "subtotal", "grand total", "sum"}) {
        if (word != sum) continue;
        problems_.warning(record.at, fmt::format("this row is read as {}", title_of(record)),
                          "remove it if it only sums up the others");
      }
    }
  }

  // SHO-3: `tree` indents by one space a level, and a user's row follows the account's.
  void place_in_tree(Record& record, std::size_t indent) {
    if (header_.separator == 0) tell_cut_names_apart(record);
    if (listing.records.empty()) is_tree_ = indent == 0 && record.name == "root";
    if (!record.user.empty()) {
      record.entity = Entity::User;
      return;
    }
    if (!is_tree_ || indent > path_.size()) return;
    path_.resize(indent);
    if (indent > 0) record.fields.push_back({"Parent", path_.back()});
    path_.push_back(record.name);
  }

  void tell_cut_names_apart(Record& record) {
    const auto number = [](std::string& name, int count) {
      if (count > 1) name += fmt::format("{}+", count);
    };
    if (record.name.ends_with('+')) {
      int& count = cut_names_[record.cluster + '|' + record.name];
      if (record.user.empty()) ++count;
      number(record.name, count);
    }
    if (record.user.ends_with('+')) {
      number(record.user, ++cut_names_[fmt::format("{}|{}|{}|{}", record.cluster, record.name,
                                                   record.user, record.partition.value_or(""))]);
    }
  }

  Header header_;
  const TextFile& file_;
  Problems& problems_;
  bool is_tree_ = false;
  NameList path_;
  std::map<std::string, int> cut_names_;
};

}  // namespace

bool has_table(const Lines& lines) {
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const bool is_parsable = lines[index].find('|') != std::string_view::npos;
    if (header_at(lines, index) || (is_parsable && default_header(lines[index]))) return true;
  }
  return lists_qos_of_accounts(lines);
}

std::vector<Listing> take_tables(const TextFile& file, Lines& lines, Problems& problems) {
  std::vector<Listing> listings;
  std::optional<Table> table;
  const auto start = [&](std::optional<Header> header, int number) {
    if (table) listings.push_back(std::move(table->listing));
    if (!header) return;
    for (const std::string& column : header->unknown) {
      problems.unknown({&file, number}, column,
                       fmt::format("the column {} is not one that sverify knows", excerpt(column)),
                       "leave it out of format= if it holds no limit");
    }
    table.emplace(std::move(*header), file, problems);
  };
  if (lists_qos_of_accounts(lines)) {
    problems.warning({&file, 1}, "this table has no header, and is read as Account|QOS",
                     "export it again without -n");
    start(header_of({'|', {}, {"Account", "QOS"}}), 1);
  }
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const int number = static_cast<int>(index) + 1;
    if (is_aside(lines[index]) || is_rule(lines[index])) continue;
    std::optional<Header> header = header_at(lines, index);
    const bool is_header = header.has_value();
    if (!header && !table) header = default_header(lines[index]);
    if (header) start(std::move(header), number);
    if (is_header || (table && table->read_row(lines[index], number))) lines[index] = {};
  }
  start(std::nullopt, 0);
  return listings;
}

}  // namespace sverify::accounting

// The file that `sacctmgr dump` writes (DMP-1 to DMP-5).
#include <fmt/core.h>

#include "formats/accounting/forms.h"
#include "formats/strings.h"

namespace sverify::accounting {
namespace {

std::optional<Entity> entity_of(std::string_view kind) {
  if (same_word(kind, "Cluster") || same_word(kind, "Machine")) return Entity::Cluster;
  if (same_word(kind, "Account") || same_word(kind, "Project")) return Entity::Account;
  if (same_word(kind, "User")) return Entity::User;
  if (same_word(kind, "QOS")) return Entity::Qos;
  return std::nullopt;
}

std::string_view kind_of(std::string_view line) {
  const std::size_t dash = line.find('-');
  if (dash == std::string_view::npos || line.find_first_of(" \t", dash) != dash + 1) return {};
  return trim(line.substr(0, dash));
}

bool is_record(std::string_view line) {
  return entity_of(kind_of(line)) || same_word(kind_of(line), "Parent");
}

// Such as a record whose kind is misspelt, or whose dash is missing.
bool resembles_record(std::string_view line) {
  const std::string_view first_word = trim(line).substr(0, trim(line).find_first_of(" \t-"));
  const bool has_name =
      line.find('\'') != std::string_view::npos || line.find('=') != std::string_view::npos;
  return (!first_word.empty() && kind_of(line) == first_word) ||
         (has_name && (entity_of(first_word) || same_word(first_word, "Parent")));
}

// SYN-1: joins continued lines, and drops comments and escapes.
std::string next_line(const Lines& lines, std::size_t& next) {
  std::string text;
  for (bool continued = true; continued && next < lines.size();) {
    const std::string_view line = lines[next++];
    continued = false;
    for (std::size_t at = 0; at < line.size() && line[at] != '#'; ++at) {
      if (line[at] == '\\') {
        const std::size_t after = line.find_first_not_of(" \t", ++at);
        continued = after == std::string_view::npos || (after > at && line[after] == '#');
        if (continued) break;
      }
      text += line[at];
    }
  }
  return text;
}

// The writer does not quote a typed GRES, so its colon splits nothing (DMP-2).
bool ends_in_gres(std::string_view piece) {
  const std::size_t last = piece.find_last_of(",=");
  return last != std::string_view::npos && same_word(piece.substr(last + 1, 5), "gres/") &&
         piece.find(':', last) == std::string_view::npos;
}

// DMP-2. None if a quote is left open.
std::optional<NameList> pieces_of(std::string_view text) {
  NameList pieces(1);
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    // The writer does not escape an apostrophe, so only one before a colon or the end closes.
    const bool at_end = at + 1 == text.size() || text[at + 1] == ':';
    const bool at_start = pieces.back().empty() || pieces.back().back() == '=';
    if (quote != 0 && letter == quote && at_end)
      quote = 0;
    else if (quote == 0 && at_start && (letter == '\'' || letter == '"'))
      quote = letter;
    else if (quote == 0 && letter == ':' && !ends_in_gres(pieces.back()))
      pieces.emplace_back();
    else
      pieces.back() += letter;
  }
  return quote == 0 ? std::optional(pieces) : std::nullopt;
}

void add_fields(Record& record, const NameList& pieces, Problems& problems) {
  for (std::size_t index = 1; index < pieces.size(); ++index) {
    const std::string_view piece = trim(pieces[index]);
    const std::size_t equals = piece.find('=');
    if (piece.empty()) continue;
    if (equals == std::string_view::npos) {
      problems.error(record.at, fmt::format("'{}' is not Key=value", excerpt(piece)),
                     "put a value that holds a colon in quotes");
      continue;
    }
    Field field{std::string(trim(piece.substr(0, equals))),
                std::string(trim(piece.substr(equals + 1)))};
    if (field.key.ends_with('+') || field.key.ends_with('-')) {
      field.sign = field.key.back();
      field.key.pop_back();
    }
    if (same_word(field.key, "Partition"))
      record.partition = lower(field.value);
    else
      record.fields.push_back(std::move(field));
  }
}

class DumpReader {
 public:
  explicit DumpReader(Problems& problems) : problems_(problems) {}

  void read(const Place& at, std::string_view line) {
    const std::optional<NameList> pieces = pieces_of(trim(line.substr(line.find('-') + 1)));
    if (!pieces)
      return problems_.error(at, "a quote is not closed", "close it, and write # as \\#");
    const std::string name = lower(trim(pieces->front()));
    if (name.empty()) return problems_.error(at, "the line has no name", "write it after the dash");
    const std::optional<Entity> entity = entity_of(kind_of(line));
    if (!entity) {
      parent_ = name;
      return;
    }
    if (entity == Entity::Cluster) {
      cluster_ = name;
      parent_ = "root";
    }
    Record record{.entity = *entity, .at = at, .cluster = cluster_, .name = name, .partition = ""};
    if (entity == Entity::Cluster) record.name = "root";
    if (entity == Entity::Account) record.fields.push_back({"Parent", parent_});
    if (entity == Entity::User) {
      record.name = parent_;
      record.user = name;
    }
    add_fields(record, *pieces, problems_);
    if (entity != Entity::User) record.partition = "";
    listing.records.push_back(std::move(record));
  }

  Listing listing{Form::Dump};

 private:
  Problems& problems_;
  std::string cluster_;
  std::string parent_ = "root";
};

}  // namespace

bool is_dump(const Lines& lines) {
  return std::any_of(lines.begin(), lines.end(), [](std::string_view line) {
    if (!is_record(line)) return false;
    // "Cluster - our notes" is a title.
    const std::string_view name = trim(line.substr(line.find('-') + 1));
    return name.starts_with('\'') || words_in(name.substr(0, name.find(':'))).size() == 1;
  });
}

Listing take_dump(const TextFile& file, Lines& lines, Problems& problems) {
  DumpReader reader(problems);
  for (std::size_t next = 0; next < lines.size();) {
    const int number = static_cast<int>(next) + 1;
    const std::string line = next_line(lines, next);
    const Place at{&file, number, excerpt(line)};

    if (is_record(line)) {
      problems.spend(16, at);
      reader.read(at, line);
      std::fill(lines.begin() + number - 1, lines.begin() + next, std::string_view{});
    } else if (!reader.listing.records.empty() && resembles_record(line)) {
      problems.error(
          at, "this is not a line of a dump",
          "start it with `Cluster - `, `Parent - `, `Account - `, `User - ` or `QOS - `");
    }
  }
  return std::move(reader.listing);
}

}  // namespace sverify::accounting

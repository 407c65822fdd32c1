// What `scontrol show assoc_mgr` prints, with or without -o (SHO-9).
#include "formats/accounting/forms.h"
#include "formats/accounting/keys.h"
#include "formats/strings.h"

namespace sverify::accounting {
namespace {

// "alice(20000)" and "8(2)" have an id or a use in parentheses.
std::string_view before_parenthesis(std::string_view text) {
  return text.substr(0, text.find('('));
}

// Without uses, and without the limits that are N, for none.
std::string plain_value(std::string_view value) {
  NameList items;
  for (const std::string_view item : split(value, ',')) {
    const std::string limit = lower(before_parenthesis(item));
    if (limit != "n" && !limit.ends_with("=n")) items.push_back(limit);
  }
  return joined(items, ",");
}

void add_pair(Record& record, std::string_view key, std::string_view value, int line) {
  const auto add = [&](std::string_view name, std::string text) {
    // A QOS repeats its limits for each user and account.
    const auto is_same = [&](const Field& field) { return same_word(field.key, name); };
    if (std::any_of(record.fields.begin(), record.fields.end(), is_same)) return;
    record.fields.push_back({.key = std::string(name), .value = std::move(text), .line = line});
  };
  const std::string first_figure(value.substr(0, value.find('/')));
  if (same_word(key, "Account")) {
    record.name = lower(value);
  } else if (same_word(key, "UserName")) {
    record.user = lower(before_parenthesis(value));
  } else if (same_word(key, "Partition")) {
    record.partition = lower(value);
  } else if (abbreviates("SharesRaw/", key, 0)) {
    add("Fairshare", first_figure);
  } else if (abbreviates("UsageRaw", key, 0)) {
    add("RawUsage", first_figure);
  } else if (same_word(key, "DefAssoc")) {
    if (same_word(value, "Yes")) add("DefaultAccount", record.name);
  } else if (find_key(key, record.entity == Entity::Qos ? kOfQos : kOfAssociation) != nullptr) {
    add(key, plain_value(value));
  }
}

void read_line(std::string_view line, const Place& at, std::vector<Record>& records) {
  for (std::string_view word : words_in(line)) {
    // With -o, a user's limits are name={...}.
    word.remove_prefix(word.find('{') + 1);
    if (word.ends_with('}')) word.remove_suffix(1);
    const std::size_t equals = word.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string_view key = word.substr(0, equals);
    const std::string_view value = word.substr(equals + 1);
    if (same_word(key, "Comment")) return;
    if (same_word(key, "ClusterName")) {
      records.push_back({.entity = Entity::Account, .at = at, .cluster = lower(value)});
    } else if (same_word(key, "QOS")) {
      records.push_back(
          {.entity = Entity::Qos, .at = at, .name = lower(before_parenthesis(value))});
    } else if (!records.empty() &&
               (records.back().entity != Entity::Qos || !same_word(key, "Account"))) {
      add_pair(records.back(), key, value, at.line);
    }
  }
}

bool is_heading(std::string_view line, std::string_view first_word) {
  line = trim(line);
  return abbreviates(first_word, line, 0) &&
         same_word(trim(line.substr(first_word.size())), "Records");
}

}  // namespace

bool is_manager_state(const Lines& lines) {
  return std::any_of(lines.begin(), lines.end(), [](std::string_view line) {
    return is_heading(line, "Association") || is_heading(line, "QOS");
  });
}

Listing read_manager_state(const TextFile& file, const Lines& lines, Problems& problems) {
  Listing listing{Form::Manager};
  bool in_records = false;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const Place at{&file, static_cast<int>(index) + 1};
    if (is_heading(lines[index], "User")) in_records = false;
    if (is_heading(lines[index], "Association") || is_heading(lines[index], "QOS"))
      in_records = true;
    problems.spend(1 + lines[index].size() / 16, at);
    if (in_records) read_line(lines[index], at, listing.records);
  }
  std::erase_if(listing.records, [&](Record& record) {
    if (record.name.empty())
      problems.error(record.at, "this record has no name", "save the whole output again");
    if (record.entity == Entity::Account && !record.user.empty()) record.entity = Entity::User;
    record.at.text = title_of(record);
    return record.name.empty();
  });
  return listing;
}

}  // namespace sverify::accounting

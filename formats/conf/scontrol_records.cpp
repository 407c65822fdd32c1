#include "formats/conf/scontrol_records.h"

#include <algorithm>

#include "formats/strings.h"
#include "model/diagnostic.h"

namespace sverify::conf {
namespace {

constexpr std::size_t kMaxPairs = 10'000;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::any_of(words.begin(), words.end(),
                     [&](std::string_view other) { return same_word(word, other); });
}

// Empty unless the text starts with a key and its =.
std::string_view key_of(std::string_view text) {
  const auto end = std::find_if_not(text.begin(), text.end(), [](char letter) {
    return (lower(letter) >= 'a' && lower(letter) <= 'z') || (letter >= '0' && letter <= '9') ||
           letter == '_' || letter == '/' || letter == ':';
  });
  return end != text.end() && *end == '=' ? text.substr(0, end - text.begin()) : std::string_view();
}

void add_pair(const TextFile& file, const ShownPair& pair, ShownRecord& record) {
  if (record.size() == kMaxPairs) {
    throw InputError(file.path, pair.line, "one record has more than 10000 keys",
                     "check that this is the right file");
  }
  record.push_back(pair);
}

// A value runs up to the next word that starts with a key.
void add_pairs(const TextFile& file, int line, std::string_view text, ShownRecord& record) {
  std::string_view key = key_of(text);
  const bool is_free_text =
      is_one_of(key, {"Reason", "Comment", "Extra", "Command", "AdminComment"});
  while (!text.empty()) {
    std::string_view next;
    std::size_t end = is_free_text ? text.size() : key.size();
    while (end < text.size() && next.empty()) {
      const char letter = text[end++];
      if (letter == ' ' || letter == '\t') next = key_of(text.substr(end));
    }
    add_pair(file, {key, trim(text.substr(key.size() + 1, end - key.size() - 1)), line}, record);
    text.remove_prefix(end);
    key = next;
  }
}

// A reservation of cores has a NodeName line for each node.
bool starts_record(std::string_view key, std::string_view line) {
  return is_one_of(key, {"NodeName", "PartitionName", "ReservationName", "LicenseName", "JobId"}) &&
         !(key == "NodeName" && line.find(" CoreIDs=") != std::string_view::npos);
}

// A mail program can wrap the text of OS=, which has spaces.
bool is_unfinished_node(const ShownRecord& record) {
  return !record.empty() && record.back().key == "OS";
}

}  // namespace

bool is_unset(std::string_view value) {
  return is_one_of(value, {"", "(null)", "(null type)", "N/A", "n/s", "NONE", "Unknown", "GLOBAL"});
}

const Pair* ScontrolRecord::find(std::string_view key) const {
  const auto found = std::find_if(pairs.begin(), pairs.end(),
                                  [&](const Pair& pair) { return same_word(pair.key, key); });
  return found == pairs.end() || is_unset(found->value) ? nullptr : &*found;
}

void scan_records(const TextFile& file, const std::function<void(const ShownRecord&)>& visit) {
  ShownRecord record;
  const auto finish = [&] {
    if (!record.empty()) visit(record);
    record.clear();
  };
  int number = 0;
  for (const std::string_view line : lines_of(file)) {
    ++number;
    std::string_view text = trim(line);
    if (text.empty()) continue;
    std::string_view key = key_of(text);
    while (key.empty() && !text.empty() && is_unfinished_node(record)) {
      text = trim(text.substr(std::min(text.find(' '), text.size())));
      key = key_of(text);
    }
    if (key.empty()) {
      // An indented line without a key goes on with a Reason or a Comment.
      if (text.data() == line.data()) finish();
      continue;
    }
    const bool is_head = starts_record(key, text);
    if (is_head) finish();
    if (is_head || !record.empty()) add_pairs(file, number, text, record);
  }
  finish();
}

ScontrolRecord copy_of(const TextFile& file, const ShownRecord& record) {
  const auto offset = [&](std::string_view part) {
    return static_cast<std::size_t>(part.data() - file.bytes.data());
  };
  ScontrolRecord copy;
  copy.pairs.reserve(record.size());
  for (const auto& [key, value, line] : record) {
    const std::size_t begin = value.empty() ? offset(key) + key.size() : offset(value);
    copy.pairs.push_back({std::string(key), std::string(value), &file, line, offset(key), begin,
                          begin + value.size()});
  }
  return copy;
}

std::vector<ScontrolRecord> scontrol_records(const TextFile& file, std::string_view head) {
  std::vector<ScontrolRecord> records;
  scan_records(file, [&](const ShownRecord& record) {
    if (same_word(record.front().key, head)) records.push_back(copy_of(file, record));
  });
  return records;
}

ScontrolRecord scontrol_config(const TextFile& file) {
  ShownRecord config;
  int number = 0;
  for (const std::string_view line : lines_of(file)) {
    ++number;
    const std::size_t equals = line.find('=');
    const bool spaced = equals != std::string_view::npos && equals > 0 &&
                        (line[equals - 1] == ' ' || line[equals - 1] == '\t');
    if (!spaced) continue;
    const std::string_view key = trim(line.substr(0, equals));
    if (!key.empty() && key.find_first_of(" \t#") == std::string_view::npos)
      add_pair(file, {key, trim(line.substr(equals + 1)), number}, config);
  }
  return copy_of(file, config);
}

}  // namespace sverify::conf

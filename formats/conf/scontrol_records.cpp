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

// `key` and `value` are views into the file.
void add_pair(const TextFile& file, int line, std::string_view key, std::string_view value,
              ScontrolRecord& record) {
  if (record.pairs.size() == kMaxPairs) {
    throw InputError(file.path, line, "one record has more than 10000 keys",
                     "check that this is the right file");
  }
  const auto offset = [&](std::string_view part) {
    return static_cast<std::size_t>(part.data() - file.bytes.data());
  };
  const std::size_t begin = value.empty() ? offset(key) + key.size() : offset(value);
  record.pairs.push_back({std::string(key), std::string(value), &file, line, offset(key), begin,
                          begin + value.size()});
}

// A value runs up to the next word that starts with a key.
void add_pairs(const TextFile& file, int line, std::string_view text, ScontrolRecord& record) {
  const bool is_free_text =
      is_one_of(key_of(text), {"Reason", "Comment", "Extra", "OS", "Command", "AdminComment"});
  while (!text.empty()) {
    const std::string_view key = key_of(text);
    std::size_t end = is_free_text ? text.size() : key.size();
    while (end < text.size()) {
      const char letter = text[end++];
      if ((letter == ' ' || letter == '\t') && !key_of(text.substr(end)).empty()) break;
    }
    add_pair(file, line, key, trim(text.substr(key.size() + 1, end - key.size() - 1)), record);
    text.remove_prefix(end);
  }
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

std::vector<ScontrolRecord> scontrol_records(const TextFile& file, std::string_view head) {
  std::vector<ScontrolRecord> records;
  bool inside = false;
  int number = 0;
  for (const std::string_view line : lines_of(file)) {
    ++number;
    const std::string_view text = trim(line);
    if (text.empty()) continue;
    const std::string_view key = key_of(text);
    if (same_word(key, head)) {
      const std::size_t usual = records.empty() ? 0 : records.back().pairs.size();
      records.emplace_back().pairs.reserve(usual);
      inside = true;
    } else if (key.empty() || is_one_of(key, {"NodeName", "PartitionName", "ReservationName",
                                              "LicenseName", "JobId"})) {
      // An indented line without a key goes on with a Reason or a Comment.
      if (key.empty() && text.data() != line.data()) continue;
      inside = false;
    }
    if (inside) add_pairs(file, number, text, records.back());
  }
  return records;
}

ScontrolRecord scontrol_config(const TextFile& file) {
  ScontrolRecord config;
  int number = 0;
  for (const std::string_view line : lines_of(file)) {
    ++number;
    const std::size_t equals = line.find('=');
    const std::string_view key = trim(line.substr(0, equals));
    if (equals == std::string_view::npos || key.empty() ||
        key.find_first_of(" \t#") != std::string_view::npos)
      continue;
    const bool spaced = key.data() + key.size() != line.data() + equals;
    if (spaced) add_pair(file, number, key, trim(line.substr(equals + 1)), config);
  }
  return config;
}

}  // namespace sverify::conf

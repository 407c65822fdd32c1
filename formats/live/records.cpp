#include "formats/live/records.h"

#include "formats/strings.h"

namespace sverify::live {
namespace {

bool starts_record(std::string_view key) {
  return key == "NodeName" || key == "PartitionName" || key == "ReservationName" ||
         key == "LicenseName" || key == "JobId";
}

// False once it meets free text, which comes last and can go on over several lines.
bool add_words(std::string_view line, Record& record) {
  while (!line.empty()) {
    Word word = take_word(line);
    if (word.key == "Comment" || word.key == "Extra") return false;
    if (word.key == "Reason") {
      const std::string_view rest(word.value.data(), line.data() + line.size());
      word.value = trim(rest.substr(0, rest.rfind(" [")));  // who set it, and when
      record.words.push_back(word);
      return false;
    }
    if (!word.key.empty()) record.words.push_back(word);
  }
  return true;
}

}  // namespace

bool Record::has(std::string_view key) const {
  return std::ranges::find(words, key, &Word::key) != words.end();
}

std::string_view Record::operator[](std::string_view key) const {
  const auto found = std::ranges::find(words, key, &Word::key);
  return found == words.end() ? std::string_view() : if_set(found->value);
}

void for_each_record(const TextFile& file, std::string_view head,
                     const std::function<void(const Record&)>& visit) {
  if (!holds(file.bytes, head)) return;
  Record record;
  const auto finish = [&] {
    if (!record.words.empty()) visit(record);
    record.words.clear();
  };
  bool is_open = false;
  int number = 0;
  for (const std::string_view line : lines_of(file)) {
    ++number;
    if (line.empty()) continue;
    std::string_view rest = line;
    const std::string_view key = take_word(rest).key;
    // A reservation of cores has such a line for each node.
    const bool lists_cores = key == "NodeName" && holds(rest, " CoreIDs=");
    if (starts_record(key) && !lists_cores) {
      finish();
      is_open = key == head;
      record.line = number;
    }
    const bool is_wrapped = !record.words.empty() && record.words.back().key == "OS";
    if (is_open && (!key.empty() || is_wrapped)) is_open = add_words(line, record);
  }
  finish();
}

}  // namespace sverify::live

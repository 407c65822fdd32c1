#include "formats/accounting/records.h"

#include <fmt/core.h>

#include "formats/strings.h"

namespace sverify::accounting {
namespace {

constexpr std::size_t kExcerptBytes = 160;
constexpr std::size_t kMaxErrors = 200;
constexpr std::size_t kMaxWarnings = 200;
// The work allowed grows with the input, up to a cap.
constexpr std::size_t kWorkForFree = 10'000'000;
constexpr std::size_t kWorkPerByte = 8;
constexpr std::size_t kMaxWork = 100'000'000;

}  // namespace

Location Place::location(std::string_view setting) const {
  return {.file = file->name, .line = line, .setting = std::string(setting), .text = text};
}

Origin Place::origin(std::string_view setting) const {
  return std::make_shared<const Location>(location(setting));
}

std::string excerpt(std::string_view text) {
  text = trim(text);
  if (text.size() <= kExcerptBytes) return std::string(text);
  std::size_t end = kExcerptBytes;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xC0) == 0x80) --end;
  return std::string(text.substr(0, end)) + "...";
}

std::string joined(const NameList& names, std::string_view separator) {
  std::string text;
  for (const std::string& name : names) {
    if (&name != names.data()) text += separator;
    text += name;
  }
  return text;
}

std::string abridged(NameList names) {
  constexpr std::size_t kShown = 6;
  if (names.size() <= kShown) return joined(names, ", ");
  const std::size_t more = names.size() - kShown;
  names.resize(kShown);
  return fmt::format("{} and {} more", joined(names, ", "), more);
}

NameList names_in(std::string_view list) {
  NameList names;
  for (const std::string_view item : split(list, ',')) {
    if (!trim(item).empty()) names.push_back(lower(trim(item)));
  }
  return names;
}

std::vector<std::string_view> words_in(std::string_view text) {
  std::vector<std::string_view> words;
  for (text = trim(text); !text.empty(); text = trim(text.substr(words.back().size()))) {
    words.push_back(text.substr(0, text.find_first_of(" \t\r\n")));
  }
  return words;
}

std::string title_of(const Record& record) {
  if (record.entity == Entity::Qos) return excerpt("qos " + record.name);
  return excerpt(record.user.empty() ? "account " + record.name
                                     : "user " + record.user + " in " + record.name);
}

void Problems::error(const Place& at, std::string problem, std::string remedy) {
  if (++errors_ > kMaxErrors) refuse(at, "too many errors to go on", "mend those above first");
  if (!said_.insert(at.file->path + std::to_string(at.line) + problem).second) {
    --errors_;
    return;
  }
  diagnostics_.push_back(
      {Diagnostic::Level::Error, at.file->path, at.line, std::move(problem), std::move(remedy)});
}

void Problems::warning(const Place& at, std::string problem, std::string remedy) {
  if (said_.size() - errors_ >= kMaxWarnings || !said_.insert(problem).second) return;
  diagnostics_.push_back(
      {Diagnostic::Level::Warning, at.file->path, at.line, std::move(problem), std::move(remedy)});
}

void Problems::unknown(const Place& at, std::string_view setting, std::string problem,
                       std::string remedy) {
  Location location = at.location(setting);
  if (unknown_values_.empty() || unknown_values_.back() != location) {
    unknown_values_.push_back(std::move(location));
  }
  warning(at, std::move(problem), std::move(remedy));
}

void Problems::spend(std::size_t work, const Place& at) {
  work_ += work;
  if (work_ > std::min(kWorkForFree + kWorkPerByte * bytes_, kMaxWork)) {
    refuse(at, "the lists and loops of the accounting data multiply past the limit",
           "give the output of `sacctmgr dump` for one cluster instead");
  }
}

void Problems::refuse(const Place& at, std::string problem, std::string remedy) {
  throw InputError(at.file->path, at.line, std::move(problem), std::move(remedy));
}

}  // namespace sverify::accounting

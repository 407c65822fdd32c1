#include "formats/conf/problems.h"

#include <algorithm>
#include <tuple>

#include "formats/spelling.h"

namespace sverify::conf {
namespace {

constexpr std::size_t kMaxWarnings = 1000;
using Level = Diagnostic::Level;

std::vector<Diagnostic> in_file_order(std::vector<Diagnostic> list) {
  std::stable_sort(list.begin(), list.end(), [](const Diagnostic& a, const Diagnostic& b) {
    return std::tie(a.file, a.line) < std::tie(b.file, b.line);
  });
  return list;
}

}  // namespace

void Problems::add(Diagnostic diagnostic) {
  if (diagnostic.level == Level::Warning) return keep(std::move(diagnostic));
  if (!seen_.insert(to_string(diagnostic)).second) return;
  errors_.push_back(std::move(diagnostic));
  if (errors_.size() < kMaxErrors) return;
  std::vector<Diagnostic> errors = in_file_order(errors_);
  errors.push_back({Level::Error, errors_.back().file, errors_.back().line,
                    "reading stops here, after " + std::to_string(kMaxErrors) + " errors",
                    "check that this is the right file"});
  throw InputError(std::move(errors));
}

void Problems::error(const Pair& at, std::string problem, std::string remedy) {
  add({Level::Error, at.file->path, at.line, std::move(problem), std::move(remedy)});
}

void Problems::warn(const Pair& at, std::string problem, std::string remedy) {
  add({Level::Warning, at.file->path, at.line, std::move(problem), std::move(remedy)});
}

void Problems::refused(const Pair& at, std::string problem, std::string remedy) {
  keep({release_chosen_ ? Level::Error : Level::Warning, at.file->path, at.line, std::move(problem),
        std::move(remedy), true});
}

void Problems::keep(Diagnostic diagnostic) {
  if (warnings_.size() >= kMaxWarnings && !diagnostic.stops_slurmctld) return;
  auto& lines = lines_with_[diagnostic.problem];
  lines.emplace(diagnostic.file, diagnostic.line);
  if (lines.size() == 1 && seen_.insert(to_string(diagnostic)).second)
    warnings_.push_back(std::move(diagnostic));
}

void Problems::give_up(const Pair& at, std::string problem, std::string remedy) {
  error(at, std::move(problem), std::move(remedy));
  throw InputError(in_file_order(errors_));
}

void Problems::throw_errors() const {
  if (!errors_.empty()) throw InputError(in_file_order(errors_));
}

std::vector<Diagnostic> Problems::warnings() const {
  std::vector<Diagnostic> list = in_file_order(warnings_);
  for (Diagnostic& warning : list) {
    const std::size_t lines = lines_with_.at(warning.problem).size();
    if (lines > 1) warning.problem += " (" + std::to_string(lines) + " lines in all)";
  }
  return list;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLength = 60;
  std::size_t length = std::min(text.size(), kLength);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  std::string shown(text.substr(0, length));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return length < text.size() ? shown + "..." : shown;
}

std::string quote(const Pair& pair) {
  return excerpt(pair.key) + (pair.value.empty() ? "" : "=" + excerpt(pair.value));
}

std::string suggest(std::string_view word, const std::vector<std::string_view>& names,
                    std::string otherwise) {
  const std::string nearest = nearest_spelling(word, {names.begin(), names.end()});
  return nearest.empty() ? std::move(otherwise) : "did you mean " + excerpt(nearest) + "?";
}

}  // namespace sverify::conf

#include "formats/live/pasted.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats/live/words.h"
#include "formats/strings.h"

namespace sverify::live {
namespace {

constexpr std::size_t kEnd = std::string_view::npos;
constexpr std::size_t kSampleBytes = 1 << 14;
constexpr std::string_view kHardSpace = "\xC2\xA0";
constexpr std::string_view kHead = "NodeName=";

template <class Change>
void change_lines(std::string& text, Change change) {
  std::string result;
  for (std::string_view line : split(text, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    result.append(change(line)).push_back('\n');
  }
  text = std::move(result);
}

// The start of the first record, from the start of its line up to any text of a user's.
std::string_view opening_of(std::string_view text) {
  text = text.substr(0, kSampleBytes);
  const std::size_t head = std::min(text.find("NodeName"), text.find("JobId"));
  if (head == kEnd) return {};
  text.remove_prefix(text.rfind('\n', head) + 1);
  return text.substr(0,
                     std::min({text.find("JobName"), text.find("Reason"), text.find("Comment")}));
}

std::string without_colours(std::string_view line) {
  std::string plain;
  for (std::size_t at = 0; (at = line.find("\x1b[")) != kEnd;) {
    const std::size_t last = std::min(line.find_first_not_of("0123456789;", at + 2), line.size());
    const bool is_colour = last < line.size() && (line[last] == 'm' || line[last] == 'K');
    plain += line.substr(0, is_colour ? at : last);
    line.remove_prefix(is_colour ? last + 1 : last);
  }
  return plain.append(line);
}

std::string with_plain_spaces(std::string_view line) {
  std::string plain;
  for (std::size_t at = 0; (at = line.find(kHardSpace)) != kEnd;) {
    plain.append(line.substr(0, at)).push_back(' ');
    line.remove_prefix(at + kHardSpace.size());
  }
  return plain.append(line);
}

std::string_view unquoted(std::string_view line) {
  while (trim(line).starts_with('>')) line.remove_prefix(line.find('>') + 1);
  return line.substr(line.starts_with(' ') ? 1 : 0);
}

bool starts_with_key(std::string_view line) {
  const std::string_view key = take_word(line).key;
  return !key.empty() && lower(key.front()) != key.front() && !holds(key, ",");
}

// A terminal breaks each long line at the same column, mostly in the middle of a word. The breaks
// move to the end of the whole line, so that the lines after it keep their numbers.
void join_broken_lines(std::string& text) {
  constexpr std::size_t kNarrowest = 40;
  const auto size_of = [](std::string_view line) { return before(line, "\r").size(); };
  const auto goes_on = [](std::string_view next) {
    return !trim(next).empty() && !next.starts_with("  ") && !next.starts_with(kHead);
  };
  const auto sample = split(std::string_view(text).substr(text.find(kHead), kSampleBytes), '\n');
  std::size_t width = kNarrowest;
  for (const std::string_view line : sample) {
    if (holds(line, "=")) width = std::max(width, size_of(line));
  }
  const auto breaks_word = [&](std::string_view line, std::string_view next) {
    return size_of(line) == width && goes_on(next) && !starts_with_key(next) &&
           !holds(line, "OS=") && !holds(line, "Reason=") && !holds(next, "$") && !holds(next, "`");
  };
  if (std::ranges::adjacent_find(sample, breaks_word) == sample.end()) return;
  const std::vector<std::string_view> lines = split(text, '\n');
  std::string joined;
  std::size_t breaks = 0;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    joined += before(lines[index], "\r");
    ++breaks;
    if (size_of(lines[index]) == width && index + 1 < lines.size() && goes_on(lines[index + 1]))
      continue;
    joined.append(std::exchange(breaks, 0), '\n');
  }
  text = std::move(joined);
}

// A chat or a web form can make one paragraph of it all.
void part_nodes(std::string& text) {
  const std::string_view first = std::string_view(text).substr(text.find(kHead), kSampleBytes);
  if (!holds(before(first, "\n"), " NodeName=")) return;
  for (std::size_t at = 0; (at = text.find(" NodeName=", at)) != kEnd;) text[at] = '\n';
}

// `grep -E 'NodeName|TRES'` leaves out the fields that say the same.
std::string with_counts(std::string_view line) {
  std::string_view rest = line;
  const Word word = take_word(rest);
  const auto amount = [&](std::string_view name) { return entry_of(word.value, name); };
  if (word.key == "AllocTRES")
    return fmt::format("{} CPUAlloc={}", line, amount_in(amount("cpu"), false).value_or(0));
  if (word.key != "CfgTRES") return std::string(line);
  std::string gres;
  for (const auto& [name, type, count] : gres_in_tres(word.value))
    gres += fmt::format("{}{}{}{}:{}", gres.empty() ? " Gres=" : ",", name, type.empty() ? "" : ":",
                        type, count);
  return fmt::format("{} CPUTot={} RealMemory={}{}", line, amount("cpu"),
                     amount_in(amount("mem"), true).value_or(1), gres);
}

}  // namespace

void restore_pasted(std::string& text) {
  if (holds(opening_of(text), "\x1b[")) change_lines(text, without_colours);
  if (holds(opening_of(text), kHardSpace)) change_lines(text, with_plain_spaces);
  if (trim(opening_of(text)).starts_with('>')) change_lines(text, unquoted);
  if (!holds(opening_of(text), kHead) || holds(text, "JobId=")) return;
  join_broken_lines(text);
  part_nodes(text);
  if (!holds(text, "CPUTot=") && holds(text, "CfgTRES=") && holds(text, "AllocTRES="))
    change_lines(text, with_counts);
}

}  // namespace sverify::live

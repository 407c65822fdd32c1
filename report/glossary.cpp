#include "report/glossary.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>

#include "formats/strings.h"
#include "report/embedded.h"
#include "report/lessons.h"

namespace sverify {
namespace {

constexpr std::size_t kProseWidth = 90;
constexpr std::string_view kReason = "pending reason";

constexpr std::pair<std::string_view, std::string_view> kPages[] = {
    {"docs/explain/properties.md", "property"},
    {"docs/explain/causes", "cause"},
    {"docs/explain/terms.md", "term"},
    {"docs/explain/reasons.md", kReason},
    {"docs/rules/", "rule"}};

// "`AssocGrp*`, `QOSGrp*`: title" or "BF-7 title"
Entry entry_of(std::string_view heading, std::string_view kind) {
  const std::size_t end = std::min(heading.size(), heading.find(kind == "rule" ? ' ' : ':'));
  Entry entry{
      std::string(kind), {}, std::string(trim(heading.substr(std::min(end + 1, heading.size()))))};
  for (std::string_view id : split(heading.substr(0, end), ',')) {
    std::erase(entry.ids.emplace_back(trim(id)), '`');
  }
  return entry;
}

void read_page(std::string_view page, std::string_view kind, std::vector<Entry>& entries) {
  bool open = false;
  for (std::string_view line : split(page, '\n')) {
    const std::size_t level = line.find_first_not_of('#');
    if (level == 0 || level == std::string_view::npos || line[level] != ' ') {
      if (open) entries.back().text.append(line).append("\n");
      continue;
    }
    Entry entry = entry_of(line.substr(level + 1), kind);
    const std::string& id = entry.ids.front();
    open = level > 1 &&
           (kind == "rule" ? id.find('-') != std::string::npos && std::isdigit(id.back()) != 0
                           : !entry.title.empty());
    if (open) entries.push_back(std::move(entry));
  }
}

// Drops emphasis, and keeps only the words of a link.
std::string without_markup(std::string text) {
  for (std::size_t at = 0; (at = text.find("**", at)) != std::string::npos;) text.erase(at, 2);
  for (std::size_t at = 0; (at = text.find("](", at)) != std::string::npos;) {
    const std::size_t open = text.rfind('[', at);
    const std::size_t close = text.find(')', at);
    if (open == std::string::npos || close == std::string::npos) break;
    text.erase(at, close + 1 - at).erase(open, 1);
  }
  return text;
}

const Entry* first_entry(const auto& matches) {
  const auto found = std::ranges::find_if(
      glossary(), [&](const Entry& entry) { return std::ranges::any_of(entry.ids, matches); });
  return found == glossary().end() ? nullptr : &*found;
}

// "BF-1..19, GRS-1": a family's rules are numbered without gaps.
std::string ranges_of(const std::vector<std::string>& rules) {
  std::map<std::string, std::set<int>> families;
  for (const std::string& id : rules) {
    families[id.substr(0, id.find('-'))].insert(std::atoi(id.c_str() + id.find('-') + 1));
  }
  std::vector<std::string> ranges;
  for (const auto& [family, numbers] : families) {
    ranges.push_back(fmt::format("{}-{}", family, *numbers.begin()));
    if (numbers.size() > 1) ranges.back() += fmt::format("..{}", *numbers.rbegin());
  }
  return join(ranges, ", ");
}

// The lesson on the entry itself, or else one on a rule that it names.
std::string example_text(const Entry& entry, const Style& style) {
  const auto offer = [&](const std::string& lead, const Lesson& lesson) {
    return fmt::format("\n{} ({}):\n    {}\n", lead, lesson.title,
                       style.paint(Ink::Cyan, fmt::format("sverify example {0} && cd {0} && {1}",
                                                          lesson.name, lesson.command)));
  };
  for (const Lesson& lesson : lessons()) {
    for (const std::string& topic : lesson.topics) {
      if (find_entry(topic) == &entry) return offer("To see it run", lesson);
    }
  }
  std::string words = entry.text;
  std::ranges::replace_if(
      words, [](char letter) { return letter != '-' && std::isalnum(letter & 0x7f) == 0; }, ' ');
  for (std::string_view word : split(words, ' ')) {
    if (word.find('-') == std::string_view::npos || std::isupper(word.front() & 0x7f) == 0)
      continue;
    for (const Lesson& lesson : lessons()) {
      if (std::ranges::count(lesson.topics, word) > 0)
        return offer(fmt::format("To see rule {} at work", word), lesson);
    }
  }
  return {};
}

}  // namespace

const std::vector<Entry>& glossary() {
  static const std::vector<Entry> entries = [] {
    std::vector<Entry> all;
    for (const auto& [prefix, kind] : kPages) {
      for (const auto& [path, page] : embedded_files()) {
        if (path.starts_with(prefix)) read_page(page, kind, all);
      }
    }
    return all;
  }();
  return entries;
}

const Entry* find_entry(const std::string& id) {
  if (const Entry* exact = first_entry([&](const std::string& each) { return each == id; }))
    return exact;
  return first_entry([&](const std::string& each) {
    return fnmatch(each.c_str(), id.c_str(), FNM_CASEFOLD) == 0;
  });
}

const Entry* entry_for(const std::string& id) {
  // A finding's id may end in any name, and so match a pending reason's pattern.
  const Entry* const direct = find_entry(id);
  const bool maybe_finding = id.find('-') != std::string::npos && id.find(' ') == std::string::npos;
  if (direct != nullptr && (direct->kind != kReason || !maybe_finding)) return direct;
  // A rule's part, such as MAIN-6b.
  if (id.size() > 2 && std::isdigit(static_cast<unsigned char>(id[id.size() - 2])) != 0 &&
      std::isalpha(static_cast<unsigned char>(id.back())) != 0) {
    const Entry* rule = find_entry(id.substr(0, id.size() - 1));
    if (rule != nullptr && rule->kind == "rule") return rule;
  }
  // PROPERTY-CAUSE-SUBJECT, where each part may hold dashes: the first, then longest, cause in it.
  const std::string words = lower(id) + "-";
  const Entry* best = nullptr;
  std::pair<std::size_t, std::size_t> best_rank;
  for (const Entry& entry : glossary()) {
    for (const std::string& name : entry.ids) {
      if (entry.kind != "cause" || words.find("-" + name + "-") == std::string::npos) continue;
      const std::pair rank(words.find("-" + name + "-"), words.size() - name.size());
      if (best == nullptr || rank < best_rank) std::tie(best, best_rank) = std::pair(&entry, rank);
    }
  }
  return best != nullptr ? best : direct;
}

std::string plain_text(std::string_view markdown, const Style& style) {
  std::string text;
  std::string prose;
  const auto flush = [&] {
    const char* hang = prose.starts_with("- ") ? "\n  " : "\n";
    if (!prose.empty()) text += join(wrap(without_markup(prose), kProseWidth), hang) + "\n";
    prose.clear();
  };
  bool code = false;
  for (std::string_view line : split(trim(markdown), '\n')) {
    const bool verbatim = code || line.empty() || line.starts_with('|') || line.starts_with("    ");
    if (verbatim || line.starts_with("- ") || line.starts_with("```")) flush();
    if (line.starts_with("```")) {
      code = !code;
    } else if (code) {
      text += "    " +
              style.paint(line.starts_with('$') ? Ink::Cyan : Ink::Dim, std::string(line)) + "\n";
    } else if (verbatim) {
      text.append(line).append("\n");
    } else {
      prose.append(prose.empty() ? "" : " ").append(trim(line));
    }
  }
  flush();
  return text;
}

std::string entry_text(const Entry& entry, const std::string& asked, const Style& style) {
  // One cause may have a section under each of two properties.
  std::vector<std::string> sections;
  for (const Entry& each : glossary()) {
    if (each.kind != entry.kind || each.ids != entry.ids) continue;
    const std::string name = each.kind == kReason ? printable(asked) : join(each.ids, ", ");
    sections.push_back(fmt::format("{} ({})\n\n{}",
                                   style.paint(Ink::Bold, name + ": " + each.title), each.kind,
                                   plain_text(each.text, style)));
  }
  return join(sections, "\n") + example_text(entry, style);
}

std::string glossary_index(const Style& style) {
  std::string text = "sverify explain ID, where ID is a finding's id or one of these:\n";
  for (const auto& [prefix, kind] : kPages) {
    std::vector<const Entry*> entries;
    std::vector<std::string> ids;
    for (const Entry& entry : glossary()) {
      if (entry.kind != kind) continue;
      entries.push_back(&entry);
      ids.insert(ids.end(), entry.ids.begin(), entry.ids.end());
    }
    text += "\n" + style.paint(Ink::Bold, fmt::format("a {}", kind)) + "\n";
    if (kind == "property" || kind == "cause") {
      const std::size_t width =
          ids.empty() ? 0 : std::ranges::max(ids, {}, &std::string::size).size();
      for (const Entry* entry : entries)
        text += "  " + pad(entry->ids.front(), width + 2) + entry->title + "\n";
    } else {
      text += "  " +
              join(wrap(kind == "rule" ? ranges_of(ids) : join(ids, ", "), kProseWidth), "\n  ") +
              "\n";
    }
  }
  return text;
}

}  // namespace sverify

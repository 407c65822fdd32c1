#include "report/story_table.h"

#include <algorithm>

namespace sverify {
namespace {

constexpr std::size_t kGap = 2;
constexpr std::size_t kMargin = 3;

struct Widths {
  std::size_t time = 0;
  std::size_t user = 0;
  std::size_t event = 0;
  std::size_t usage = 0;
  std::size_t victim = 0;
};

struct Line {
  StoryRow cells;
  bool heading = false;
};

std::vector<std::string> wrap_cell(const std::string& text, std::size_t width) {
  if (width_of(text) <= width) return {text};
  std::vector<std::string> lines = wrap(text, width - 2);
  for (std::size_t index = 1; index < lines.size(); ++index) lines[index].insert(0, "  ");
  return lines;
}

std::vector<Line> lay_out(const std::vector<StoryRow>& rows, const Widths& widths) {
  std::vector<Line> lines;
  for (const StoryRow& row : rows) {
    const auto event = wrap_cell(row.event, widths.event);
    const auto usage = wrap(row.usage, widths.usage);
    const auto victim = wrap_cell(row.victim, widths.victim);
    for (std::size_t at = 0; at < std::max({event.size(), usage.size(), victim.size()}); ++at) {
      const auto cell = [&](const auto& cells) { return at < cells.size() ? cells[at] : ""; };
      lines.push_back({{at == 0 ? row.time : "", at == 0 ? row.user : "", cell(event), cell(usage),
                        cell(victim), row.in_loop, row.by_victim},
                       &row == rows.data()});
    }
  }
  return lines;
}

Widths natural_widths(const std::vector<Line>& lines) {
  Widths widths;
  for (const auto& [row, heading] : lines) {
    widths = {std::max(widths.time, width_of(row.time)), std::max(widths.user, width_of(row.user)),
              std::max(widths.event, width_of(row.event)),
              std::max(widths.usage, width_of(row.usage)),
              std::max(widths.victim, width_of(row.victim))};
  }
  return widths;
}

// Shares the room between the two columns of prose so that the table is as short as it can be.
std::vector<Line> fit(const std::vector<StoryRow>& rows, std::size_t width) {
  constexpr std::size_t kNarrowest = 20;
  constexpr std::size_t kWidestUsage = 16;
  Widths widths = natural_widths(lay_out(rows, {0, 0, width, kWidestUsage, width}));
  const std::size_t fixed = kMargin + widths.time + widths.user + widths.usage + 4 * kGap;
  const std::size_t room = std::max(width - std::min(width, fixed), 2 * kNarrowest);
  std::vector<Line> best;
  for (widths.event = std::clamp(widths.event, kNarrowest, room - kNarrowest);
       widths.event >= kNarrowest; --widths.event) {
    widths.victim = room - widths.event;
    std::vector<Line> lines = lay_out(rows, widths);
    const Widths used = natural_widths(lines);
    const bool fits = used.event + used.victim <= room;
    if (best.empty() || (fits && lines.size() < best.size())) best = std::move(lines);
  }
  return best;
}

std::string bracket(const std::vector<Line>& lines, std::size_t index) {
  if (!lines[index].cells.in_loop) return " ";
  const bool first = !lines[index - 1].cells.in_loop;
  const bool last = index + 1 == lines.size();
  return first && last ? "[" : first ? "┌" : last ? "└" : "│";
}

}  // namespace

std::string story_table(const Story& story, const Style& style, std::size_t width) {
  std::vector<StoryRow> rows{{"time", "user", "event", story.usage_heading, story.victim_heading}};
  rows.insert(rows.end(), story.rows.begin(), story.rows.end());
  const std::vector<Line> lines = fit(rows, width);
  const Widths widths = natural_widths(lines);

  std::string text;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const StoryRow& row = lines[index].cells;
    std::string left = pad_left(row.time, widths.time) + "  " + pad(row.user, widths.user + kGap) +
                       pad(row.event, widths.event + kGap) + pad(row.usage, widths.usage + kGap);
    if (row.victim.empty()) left.erase(left.find_last_not_of(' ') + 1);
    text += " " + style.paint(Ink::Red, bracket(lines, index)) + " ";
    if (lines[index].heading) {
      text += style.paint(Ink::Dim, left + row.victim);
    } else {
      text += (row.by_victim ? style.paint(Ink::Bold, left) : left) +
              style.paint(Ink::Cyan, row.victim);
    }
    text += '\n';
  }
  return text;
}

}  // namespace sverify

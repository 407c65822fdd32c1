#include "report/chart.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/layout.h"
#include "report/story.h"

namespace sverify {
namespace {

constexpr Count kCells = 72;
constexpr std::size_t kNameWidth = 16;
constexpr std::size_t kMostBands = 16;
constexpr std::size_t kMostWaits = 8;

// One character a cell.
struct Row {
  std::string label;
  std::string cells;
};

class Axis {
 public:
  explicit Axis(Seconds until) : until_(std::max<Seconds>(1, until)) {}

  std::size_t cell(Seconds time) const {
    return (std::clamp<Seconds>(time, 0, until_) * kCells + until_ / 2) / until_;
  }

  // Draws `open`, the text, `fill` and `close` over the time, as far as there is room.
  void draw(std::string& cells, Seconds from, Seconds to, const std::string& text, char open,
            char fill, char close) const {
    const std::size_t first = std::min<std::size_t>(cell(from), kCells - 1);
    const std::size_t width = std::max(cell(to), first + 1) - first;
    std::string bar = open + text;
    std::ranges::replace_if(
        bar, [](char byte) { return byte < ' ' || byte > '~'; }, '?');
    bar.resize(width, fill);
    bar.back() = width == 1 && open == '[' && close != 'x' ? '|' : close;
    cells.replace(first, width, bar);
  }

  Row marks() const {
    std::string cells(kCells, ' ');
    const Seconds spacing = tick_spacing(until_, until_ >= kDay ? 7 : 9);
    for (Seconds time = 0; time < until_; time += spacing) {
      const std::string mark = "|" + clock_time(time);
      if (cell(time) + mark.size() <= kCells) cells.replace(cell(time), mark.size(), mark);
    }
    return {"", cells};
  }

 private:
  Seconds until_;
};

// Jobs that share a node get a row each.
void add_band(const Band& band, const Layout& layout, const Timeline& timeline, const Axis& axis,
              std::vector<Row>& rows) {
  constexpr std::size_t kMostRows = 6;
  const std::size_t first = rows.size();
  std::vector<Seconds> free_from{0};
  rows.push_back({band.name, std::string(kCells, '.')});
  for (const Block& block : band.blocks) {
    const Bar& bar = layout.bars[block.bar];
    if (bar.start >= timeline.until) continue;
    const std::size_t lane =
        std::ranges::find_if(free_from, [&](Seconds time) { return time <= bar.start; }) -
        free_from.begin();
    if (lane == kMostRows) {
      rows.back().label = "(and more)";
      continue;
    }
    if (lane == free_from.size()) {
      free_from.push_back(0);
      rows.push_back({"", std::string(kCells, ' ')});
    }
    free_from[lane] = bar.end;
    const char close = bar.preempted ? 'x' : bar.run->end > timeline.until ? '>' : ']';
    axis.draw(rows[first + lane].cells, bar.start, bar.end, bar_name(bar, timeline), '[', '=',
              close);
  }
}

// The reason that the job has for longest in that time.
std::string main_reason(const JobRecord& job, Seconds from, Seconds to) {
  std::string reason;
  Seconds longest = 0;
  for (std::size_t index = 0; index < job.waits.size(); ++index) {
    const Seconds end = index + 1 < job.waits.size() ? std::min(to, job.waits[index + 1].at) : to;
    const Seconds length = end - std::max(from, job.waits[index].at);
    if (length <= longest) continue;
    longest = length;
    reason = job.waits[index].reason;
  }
  return shorten(printable(reason), 32);
}

// Before the first run and after each requeue. Empty if no wait is long enough to see.
std::string wait_cells(const JobRecord& job, Seconds until, const Axis& axis) {
  std::string cells;
  for (std::size_t index = 0; index <= job.runs.size(); ++index) {
    const Seconds from = index == 0 ? job.submit : job.runs[index - 1].end;
    const Seconds to = std::min(until, index < job.runs.size() ? job.runs[index].start : job.end);
    if (to - from <= kMinute || axis.cell(to) <= axis.cell(from)) continue;
    const std::string reason = " " + main_reason(job, from, to) + " ";
    const bool fits = reason.size() + 2 <= axis.cell(to) - axis.cell(from);
    cells.resize(kCells, ' ');
    axis.draw(cells, from, to, fits ? reason : "", '~', '~', to == until ? '>' : '~');
    if (fits) continue;
    const bool after = axis.cell(to) + reason.size() <= kCells;
    if (after || axis.cell(from) >= reason.size()) {
      cells.replace(after ? axis.cell(to) : axis.cell(from) - reason.size(), reason.size(), reason);
    }
  }
  return cells;
}

void add_waits(const Trace& trace, const Timeline& timeline, const Axis& axis,
               std::vector<Row>& rows) {
  std::size_t count = 0;
  for (const JobRecord& job : timeline.jobs) {
    if (!trace.victim.empty() && job.name != trace.victim) continue;
    const std::string cells =
        job.accepted ? wait_cells(job, timeline.until, axis) : shorten(rejection_of(job), kCells);
    if (cells.empty() || ++count > kMostWaits) continue;
    rows.push_back(
        {shorten(printable(job.name), kNameWidth) + (job.accepted ? " waits" : " refused"), cells});
  }
  if (count > kMostWaits) rows.push_back({"", fmt::format("and {} more", count - kMostWaits)});
}

}  // namespace

std::string chart_text(const Site& site, const Trace& trace, const Timeline& timeline,
                       const Style& style) {
  const Layout layout = lay_out(site, timeline, trace.victim);
  const Axis axis(timeline.until);
  std::vector<Row> rows{axis.marks()};
  Count hidden = 0;
  for (std::size_t index = 0; index < layout.bands.size(); ++index) {
    if (index < kMostBands) {
      add_band(layout.bands[index], layout, timeline, axis, rows);
    } else {
      hidden += static_cast<Count>(layout.bands[index].nodes.size());
    }
  }
  if (hidden > 0)
    rows.push_back({"", "and " + plural(hidden, "more node") + ": see --format html"});
  const std::size_t first_wait = rows.size();
  add_waits(trace, timeline, axis, rows);

  std::size_t label_width = 0;
  for (const Row& row : rows) label_width = std::max(label_width, width_of(row.label));
  std::string text;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    std::string cells = rows[index].cells;
    cells.erase(cells.find_last_not_of(' ') + 1);
    if (index == 0) cells = style.paint(Ink::Dim, cells);
    if (index >= first_wait) cells = style.paint(Ink::Yellow, cells);
    text += "  " + pad_left(rows[index].label, label_width) + "  " + cells + "\n";
  }
  return text;
}

}  // namespace sverify

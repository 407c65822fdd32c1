#include "report/chart.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/layout.h"

namespace sverify {
namespace {

constexpr Count kCells = 72;
constexpr std::size_t kLabelWidth = 22;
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

// The reason that the job has for longest.
std::string main_reason(const JobRecord& job, Seconds until) {
  std::string reason;
  Seconds longest = 0;
  for (std::size_t index = 0; index < job.waits.size() && job.waits[index].at < until; ++index) {
    const Seconds end =
        index + 1 < job.waits.size() ? std::min(until, job.waits[index + 1].at) : until;
    if (end - job.waits[index].at <= longest) continue;
    longest = end - job.waits[index].at;
    reason = job.waits[index].reason;
  }
  return reason;
}

void add_waits(const Trace& trace, const Timeline& timeline, const Axis& axis,
               std::vector<Row>& rows) {
  std::size_t count = 0;
  for (const JobRecord& job : timeline.jobs) {
    const Seconds end = std::min({job.start(), job.end, timeline.until});
    const bool visible =
        job.accepted && end - job.submit > kMinute && axis.cell(end) > axis.cell(job.submit);
    if (!visible || (!trace.victim.empty() && job.name != trace.victim)) continue;
    if (++count > kMostWaits) continue;
    rows.push_back(
        {shorten(printable(job.name), kLabelWidth - 6) + " waits", std::string(kCells, ' ')});
    axis.draw(rows.back().cells, job.submit, end, main_reason(job, end), '~', '~',
              end == timeline.until ? '>' : '~');
  }
  if (count > kMostWaits) rows.push_back({"", fmt::format("and {} more wait", count - kMostWaits)});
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

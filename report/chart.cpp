#include "report/chart.h"

#include <algorithm>
#include <cmath>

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
    // A name that is merely cut would read as another job's: j160 as j16.
    const std::size_t room = width - std::min<std::size_t>(width, 2);
    std::string bar(1, open);
    if (text.size() <= room) {
      bar += text;
    } else if (room > 2) {
      bar += text.substr(0, room - 1) + "*";
    }
    std::ranges::replace_if(
        bar, [](char byte) { return byte < ' ' || byte > '~'; }, '?');
    bar.resize(width, fill);
    bar.back() = width == 1 && open == '[' && close != 'x' ? '|' : close;
    cells.replace(first, width, bar);
  }

  Seconds middle_of(Count cell) const { return (2 * cell + 1) * until_ / (2 * kCells); }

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

// Where there are too many bands to draw jobs: slices of the nodes, and how busy each is.
void add_load(const Site& site, const Layout& layout, const Axis& axis, std::vector<Row>& rows) {
  constexpr Count kSlices = 10;
  Count total = 0;
  for (const Band& band : layout.bands) total += static_cast<Count>(band.nodes.size());
  std::vector<double> busy(kCells);
  Count nodes = 0;
  for (const Band& band : layout.bands) {
    const auto count = static_cast<Count>(band.nodes.size());
    const Count cpus = std::max<Count>(1, site.class_of(band.nodes.front()).usable_cpus());
    for (Count cell = 0; cell < kCells; ++cell) {
      const Seconds time = axis.middle_of(cell);
      Count held = 0;
      for (const Block& block : band.blocks) {
        const Bar& bar = layout.bars[block.bar];
        if (bar.start <= time && time < bar.end) held += block.cpus;
      }
      busy[cell] += static_cast<double>(count * std::min(held, cpus)) / static_cast<double>(cpus);
    }
    nodes += count;
    if (nodes * kSlices < total && &band != &layout.bands.back()) continue;
    Row& row = rows.emplace_back(Row{plural(nodes, "node"), ""});
    for (double& each : busy) {
      const long tenths = std::lround(10 * each / static_cast<double>(nodes));
      row.cells += each == 0 ? '.' : "1123456789#"[tenths];
      each = 0;
    }
    nodes = 0;
  }
  rows.push_back({"", "tenths of the CPUs in use, # for all; --format html draws the jobs"});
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
  std::vector<const JobRecord*> waiting;
  for (const JobRecord& job : timeline.jobs) {
    if (!trace.victim.empty() && job.name != trace.victim) continue;
    if (!job.accepted || !wait_cells(job, timeline.until, axis).empty()) waiting.push_back(&job);
  }
  const std::size_t count = waiting.size();
  if (count > kMostWaits) {
    std::ranges::stable_sort(waiting, std::greater{}, [&](const JobRecord* job) {
      return job->accepted ? std::min({job->start(), job->end, timeline.until}) - job->submit : 0;
    });
    waiting.resize(kMostWaits);
    std::ranges::stable_sort(waiting, {}, &JobRecord::submit);
  }
  for (const JobRecord* job : waiting) {
    rows.push_back(
        {shorten(printable(job->name), kNameWidth) + (job->accepted ? " waits" : " refused"),
         job->accepted ? wait_cells(*job, timeline.until, axis)
                       : shorten(rejection_of(*job), kCells)});
  }
  if (count > kMostWaits)
    rows.push_back({"", "and " + plural(static_cast<Count>(count - kMostWaits), "shorter wait")});
}

}  // namespace

std::string chart_text(const Site& site, const Trace& trace, const Timeline& timeline,
                       const Style& style) {
  const Layout layout = lay_out(site, timeline, trace.victim);
  const Axis axis(timeline.until);
  std::vector<Row> rows{axis.marks()};
  if (layout.bands.size() > kMostBands) {
    add_load(site, layout, axis, rows);
  } else {
    for (const Band& band : layout.bands) add_band(band, layout, timeline, axis, rows);
  }
  if (!layout.rest.empty()) rows.push_back({"", layout.rest});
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

#include "report/replay_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/duration.h"
#include "report/timeline.h"

namespace sverify {
namespace {

constexpr std::size_t kMostRows = 40;
constexpr std::size_t kWidestCell = 52;

struct Row {
  std::array<std::string, 3> cells;
  bool differs = false;
};

std::string fate(const Site& site, const JobRecord& job) {
  if (!job.accepted) {
    // The cause comes after the command's own words, such as "Batch job submission failed".
    const std::size_t colon = job.rejection.rfind(": ");
    const std::string cause = job.rejection.substr(colon == std::string::npos ? 0 : colon + 2);
    return cause.empty() ? "not submitted" : "refused: " + cause;
  }
  if (job.runs.empty()) {
    if (job.end != kNever) return "cancelled while it waits";
    return "never starts" + (job.waits.empty() ? "" : " (" + job.waits.back().reason + ")");
  }
  const Run& run = job.runs.front();
  const bool preempted = std::any_of(job.preemptions.begin(), job.preemptions.end(),
                                     [](const Preemption& one) { return one.stopped != kNever; });
  return fmt::format("{} on {}{}{}", clock_time(run.start, true), node_names(site, run),
                     run.scheduler == Pass::Backfill ? ", backfilled" : "",
                     preempted ? ", preempted" : "");
}

Row row_of(const Site& site, const JobRecord& simulated, const JobRecord& real, bool differs) {
  Row row{{real.name, fate(site, real), fate(site, simulated)}, differs};
  for (std::string& cell : row.cells) cell = shorten(printable(cell), kWidestCell);
  return row;
}

// The jobs that differ, and then the others as long as there is room.
std::vector<Row> rows_of(const Site& site, const Timeline& simulated, const Timeline& real,
                         const std::vector<Disagreement>& disagreements) {
  std::vector<Row> rows;
  for (const Disagreement& one : disagreements) {
    if (rows.size() < kMostRows) rows.push_back(row_of(site, one.simulated, one.real, true));
  }
  for (const JobRecord& job : real.jobs) {
    if (rows.size() >= kMostRows) break;
    const bool listed = std::any_of(disagreements.begin(), disagreements.end(),
                                    [&](const auto& one) { return one.real.name == job.name; });
    const JobId twin = simulated.find(job.name);
    if (!listed && twin != kNone) rows.push_back(row_of(site, simulated.jobs[twin], job, false));
  }
  return rows;
}

std::string table(const std::vector<Row>& rows, Style style) {
  std::array<std::size_t, 2> widths{};
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      widths[i] = std::max(widths[i], width_of(row.cells[i]));
    }
  }
  std::string text;
  for (const Row& row : rows) {
    const std::string line =
        fmt::format("{} {}  {}  {}", row.differs ? '!' : ' ', pad(row.cells[0], widths[0]),
                    pad(row.cells[1], widths[1]), row.cells[2]);
    text += (row.differs ? style.paint(Ink::Red, line) : line) + "\n";
  }
  return text;
}

std::string unmodelled(const Site& site) {
  std::vector<std::string> settings;
  settings.reserve(site.not_modelled.size());
  for (const NotModelled& entry : site.not_modelled) {
    settings.push_back(fmt::format("{} ({}:{})", entry.at.setting, entry.at.file, entry.at.line));
  }
  if (settings.empty()) return {};
  return printable("The reference scheduler leaves out " + listed(settings, 6) + ".") + "\n";
}

}  // namespace

std::string replay_text(const Site& site, const Timeline& simulated, const Timeline& real,
                        const std::vector<Disagreement>& disagreements, Seconds tolerance,
                        Style style) {
  std::vector<Row> rows = rows_of(site, simulated, real, disagreements);
  const auto only_simulated = [&](const Disagreement& one) {
    return real.find(one.real.name) == kNone;
  };
  const Count jobs = std::ssize(real.jobs) +
                     std::count_if(disagreements.begin(), disagreements.end(), only_simulated);
  const Count more = jobs - static_cast<Count>(rows.size());
  rows.insert(rows.begin(),
              Row{{"job", "Slurm " + printable(real.slurm_version), "reference scheduler"}});
  std::string text = table(rows, style);
  if (more > 0) text += fmt::format("  and {} more; --format json has them all\n", more);

  if (disagreements.empty()) {
    return text + fmt::format("\n{} on {} over {}: the same fates, and starts within {}.\n",
                              style.paint(Ink::Green, "The two agree"), plural(jobs, "job"),
                              spoken_time(real.until), spoken_time(tolerance));
  }
  const Disagreement& first = disagreements.front();
  return text +
         fmt::format("\n{} on {} of {} (!), first on {} at {}.\n",
                     style.paint(Ink::Red, "The two disagree"), disagreements.size(),
                     plural(jobs, "job"), printable(first.real.name), clock_time(first.at, true)) +
         unmodelled(site);
}

}  // namespace sverify

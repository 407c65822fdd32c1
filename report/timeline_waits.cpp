// A job that still pends counts with its wait so far: leaving it out would hide starvation.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "formats/strings.h"
#include "model/product_words.h"
#include "report/timeline.h"

namespace sverify {
namespace {

struct Tally {
  Count jobs = 0;
  Count started = 0;
  Count pending = 0;
  Count refused = 0;
  std::vector<Seconds> waits;

  void add(const JobRecord& job, Seconds until) {
    ++jobs;
    if (!job.accepted) {
      ++refused;
    } else if (!job.runs.empty()) {
      ++started;
      waits.push_back(job.start() - job.submit);
    } else if (job.end == kNever) {
      ++pending;
      waits.push_back(until - job.submit);
    }
  }
};

using Tallies = std::map<std::string, Tally>;
using Row = std::vector<std::string>;

Row row_of(const std::string& name, Tally& tally) {
  Row row{printable(name)};
  for (const Count count : {tally.jobs, tally.started, tally.pending, tally.refused})
    row.push_back(std::to_string(count));
  std::vector<Seconds>& waits = tally.waits;
  if (waits.empty()) {
    row.insert(row.end(), 4, "-");
    return row;
  }
  std::sort(waits.begin(), waits.end());
  const auto count = static_cast<Count>(waits.size());
  const auto percentile = [&](Count percent) { return waits[ceil_div(count * percent, 100) - 1]; };
  const Seconds mean = std::accumulate(waits.begin(), waits.end(), Seconds{0}) / count;
  for (const Seconds wait : {mean, percentile(50), percentile(95), waits.back()})
    row.push_back(clock_time(wait, true));
  return row;
}

std::string table_of(const char* heading, Tallies& tallies, Style style) {
  std::vector<Row> rows{
      {heading, "jobs", "started", "pending", "refused", "mean wait", "median", "95%", "longest"}};
  for (auto& [name, tally] : tallies) rows.push_back(row_of(name, tally));
  std::vector<std::size_t> widths(rows.front().size());
  widths.front() = width_of("partition");
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], width_of(row[column]));
  }
  std::string text;
  for (const Row& row : rows) {
    std::string line = "  " + pad(row.front(), widths.front());
    for (std::size_t column = 1; column < row.size(); ++column)
      line += "  " + pad_left(row[column], widths[column]);
    text += (text.empty() ? style.paint(Ink::Bold, line) : line) + "\n";
  }
  return text;
}

std::string fates(const std::map<std::string, Count>& states, Count jobs) {
  std::vector<std::string> parts;
  parts.reserve(states.size());
  for (const auto& [state, count] : states) parts.push_back(fmt::format("{} {}", count, state));
  return plural(jobs, "job") + (parts.empty() ? "" : ": " + join(parts, ", ")) + "\n";
}

}  // namespace

std::string waits_text(const Site& site, const Timeline& timeline, Style style) {
  Tallies partitions;
  Tallies accounts;
  std::map<std::string, Count> states;
  for (const JobRecord& job : timeline.jobs) {
    if (!job.accepted && job.rejection.empty()) {
      ++states["not yet submitted"];
      continue;
    }
    ++states[job.accepted ? printable(lower(job.state)) : "refused"];
    const PartitionId partition = job.runs.empty() || job.runs.front().partition == kNone
                                      ? job.partition
                                      : job.runs.front().partition;
    partitions[partition == kNone ? "(none)" : site.partitions[partition].name].add(job,
                                                                                    timeline.until);
    accounts[job.account.empty() ? "(none)" : job.account].add(job, timeline.until);
  }
  std::string text;
  if (!partitions.empty()) text += table_of(words_of(site).partition, partitions, style) + "\n";
  if (accounts.size() > accounts.count("(none)"))
    text += table_of("account", accounts, style) + "\n";
  return text + fates(states, static_cast<Count>(timeline.jobs.size()));
}

}  // namespace sverify

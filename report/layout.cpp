#include "report/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "model/hostlist.h"
#include "model/product_words.h"
#include "report/gauge.h"
#include "report/printable.h"

namespace sverify {
namespace {

// The stretches of a run between its suspensions.
std::vector<Bar> stretches(JobId id, const JobRecord& job, const Run& run, Seconds until) {
  std::vector<Bar> bars{{{id}, &run, run.start, std::min(run.end, until)}};
  for (const Preemption& preemption : job.preemptions) {
    if (preemption.signalled < run.start || preemption.stopped > std::min(run.end, until)) continue;
    bars.back().preempted = true;
    bars.back().end = preemption.stopped;
    if (preemption.resumed >= until) break;
    bars.push_back({{id}, &run, preemption.resumed, std::min(run.end, until)});
  }
  return bars;
}

using History = std::map<int, Block>;  // of one node, by bar

std::map<NodeId, History> place_jobs(const Site& site, const Timeline& timeline,
                                     const std::string& victim, std::vector<Bar>& bars) {
  constexpr std::size_t kFewJobs = 24;  // each of so few keeps its own bar and name
  const Seconds grain = std::max<Seconds>(1, timeline.until / 200);
  std::map<std::tuple<std::string, std::string, Seconds, Seconds, bool, JobId>, int> bar_of;
  std::map<NodeId, History> histories;
  for (JobId id = 0; id < static_cast<JobId>(timeline.jobs.size()); ++id) {
    const JobRecord& job = timeline.jobs[id];
    const bool apart = job.name == victim || timeline.jobs.size() <= kFewJobs;
    for (const Run& run : job.runs) {
      for (const Bar& bar : stretches(id, job, run, timeline.until)) {
        const auto [found, fresh] =
            bar_of.try_emplace({job.user, size_of(site, run), bar.start / grain, bar.end / grain,
                                bar.preempted, apart ? id : kNone},
                               static_cast<int>(bars.size()));
        if (fresh) {
          bars.push_back(bar);
        } else {
          bars[found->second].jobs.push_back(id);
        }
        for (const NodeShare& share : run.shares) {
          Block& block = histories[share.node][found->second];
          block = {found->second, block.cpus + share.cpus, block.memory + share.memory,
                   block.gpus + gpus_of(share)};
        }
      }
    }
  }
  return histories;
}

double fraction(Count part, Count whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<Count>(1, whole));
}

// Each block is as high as its share of the CPUs or, if larger, of the memory. It takes the first
// gap that holds it.
void stack(Band& band, const NodeClass& node, const std::vector<Bar>& bars) {
  constexpr double kThinnest = 1.0 / 6;
  constexpr double kRounding = 1e-9;
  std::ranges::stable_sort(band.blocks, {},
                           [&](const Block& block) { return bars[block.bar].start; });
  std::vector<const Block*> running;
  double extent = 1;
  for (Block& block : band.blocks) {
    std::erase_if(
        running, [&](const Block* other) { return bars[other->bar].end <= bars[block.bar].start; });
    std::ranges::sort(running, {}, &Block::top);
    const double share = std::max(fraction(block.cpus, node.usable_cpus()),
                                  fraction(block.memory, node.usable_memory()));
    block.height = block.cpus == 0 ? 1 : std::clamp(share, kThinnest, 1.0);
    for (const Block* other : running) {
      if (other->top + kRounding < block.top + block.height) {
        block.top = std::max(block.top, other->top + other->height);
      }
    }
    running.push_back(&block);
    extent = std::max(extent, block.top + block.height);
  }
  for (Block& block : band.blocks) {
    block.top /= extent;
    block.height /= extent;
  }
}

std::string band_name(const Site& site, const std::vector<NodeId>& nodes) {
  constexpr std::size_t kLongest = 16;
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (NodeId node : nodes) names.push_back(site.nodes->names[node]);
  const std::string list = printable(compress_hostlist(names));
  if (nodes.size() == 1 || width_of(list) <= kLongest) return shorten(list, kLongest);
  return plural(static_cast<Count>(nodes.size()), "node");
}

Band idle_band(const Site& site, const Timeline& timeline, const std::map<NodeId, History>& used) {
  std::set<PartitionId> partitions;
  for (const JobRecord& job : timeline.jobs) partitions.insert(job.partition);
  Band band;
  for (const NodeClass& nodes : site.node_classes) {
    const auto asked_for = [&](PartitionId partition) { return partitions.contains(partition); };
    if (!*nodes.available || std::ranges::none_of(nodes.partitions, asked_for)) continue;
    for (NodeId node : nodes.nodes) {
      if (!used.contains(node)) band.nodes.push_back(node);
    }
  }
  std::ranges::sort(band.nodes);
  return band;
}

}  // namespace

Layout lay_out(const Site& site, const Timeline& timeline, const std::string& victim) {
  Layout layout;
  const std::map<NodeId, History> histories = place_jobs(site, timeline, victim, layout.bars);
  constexpr std::size_t kFewNodes = 8;  // each of so few keeps its own row
  std::map<std::pair<int, History>, std::size_t> band_of;
  for (const auto& [node, history] : histories) {
    const int kind = histories.size() <= kFewNodes ? node : site.nodes->class_of[node];
    const auto [found, fresh] = band_of.try_emplace({kind, history}, layout.bands.size());
    if (fresh) {
      Band& band = layout.bands.emplace_back();
      for (const auto& [bar, block] : history) band.blocks.push_back(block);
      stack(band, site.class_of(node), layout.bars);
    }
    layout.bands[found->second].nodes.push_back(node);
  }
  if (Band idle = idle_band(site, timeline, histories); !idle.nodes.empty()) {
    layout.bands.push_back(std::move(idle));
  }
  Count rest = site.node_count();
  for (Band& band : layout.bands) {
    band.name = band_name(site, band.nodes);
    rest -= static_cast<Count>(band.nodes.size());
  }
  if (rest > 0)
    layout.rest = "not drawn: " + plural(rest, "node") + ", down or in no " +
                  words_of(site).partition + " of these jobs";
  return layout;
}

std::string bar_name(const Bar& bar, const Timeline& timeline) {
  const JobRecord& job = timeline.jobs[bar.jobs.front()];
  return printable(bar.jobs.size() == 1 ? job.name
                                        : fmt::format("{} jobs of {}", bar.jobs.size(), job.user));
}

Seconds tick_spacing(Seconds until, Count most) {
  for (Seconds spacing : {kMinute, 2 * kMinute, 5 * kMinute, 10 * kMinute, 15 * kMinute,
                          30 * kMinute, kHour, 2 * kHour, 3 * kHour, 6 * kHour, 12 * kHour}) {
    if (until <= spacing * most) return spacing;
  }
  return ceil_div(until, most * kDay) * kDay;
}

}  // namespace sverify

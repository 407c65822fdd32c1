// Each line of requests/*/requests.txt holds what Slurm 22.05 made of one request on an idle
// cluster.
#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <map>

#include "formats/site_reader.h"
#include "formats/trace_file.h"
#include "model/submission.h"

namespace sverify {
namespace {

// Slurm refuses these although they fit (docs/rules/README.md).
constexpr std::string_view kKnownDifferences[] = {
    "-p gpudef --gpus-per-task=1 -n2 -N1", "-p gpu --gpus-per-task=1 -n2 -N1 --cpus-per-gpu=3"};

// The recorded sites give each partition nodes of one size, so any split has the same totals.
TresVector allocation(const Site& site, const QueueEntry& entry) {
  const Demand& demand = entry.demand;
  const PartitionId partition = entry.credentials.partition;
  const NodeClass& node = site.node_classes[demand.classes.at(0)];
  const Count most = most_cpus_on(site, partition, demand, node);
  const Count gpus = demand.gpus ? demand.gpus->count : 0;
  const Count nodes = std::max({demand.wanted_nodes, ceil_div(demand.min_cpus, most),
                                gpus > 0 ? ceil_div(gpus, node.gres_count("gpu")) : 0});
  TresVector total(site.tres->size());
  for (Count left = nodes, cpus = demand.min_cpus; left > 0; --left) {
    const Count here =
        gpus > 0 ? cpus / left : std::min(most, cpus - (left - 1) * demand.min_cpus_per_node);
    const TresVector charge = node_charge(
        site, node, share_on(site, partition, demand, node, here, gpus / nodes).value());
    for (std::size_t id = 0; id < total.size(); ++id) total[id] += charge[id];
    cpus -= here;
  }
  return job_charge(site, partition, demand, total);
}

std::string outcome(const Site& site, const std::string& user, const Request& request) {
  const Submission submission = submit(site, user, request);
  if (submission.refusal) return "refused: " + submission.refusal->reason;
  if (request.hold) return "pends: JobHeldUser";
  const auto entry = std::find_if(submission.entries.begin(), submission.entries.end(),
                                  [](const QueueEntry& one) { return !one.barred; });
  if (entry == submission.entries.end())
    return "pends: " + submission.entries.front().barred->reason;
  const Minutes time = *entry->time_limit;
  for (const EffectiveLimit& limit : effective_limits(site, entry->credentials)) {
    const bool too_long = (limit.kind == LimitKind::MaxWall && time > limit.value) ||
                          (limit.kind == LimitKind::MaxTresMinsPerJob &&
                           time * entry->requested[limit.tres] > limit.value);
    if (too_long) return "pends: " + pending_reason(site, limit);
  }
  const TresVector charge = allocation(site, *entry);
  std::map<std::string, Count> amounts;
  for (std::size_t id = 0; id < charge.size(); ++id) {
    const std::string& name = (*site.tres)[id];
    // select/linear tests limits against the node's GRES, but records none in the allocation.
    const bool unrecorded = *site.select.type == SelectType::Linear && name.starts_with("gres/");
    if (charge[id] > 0 && name.find(':') == std::string::npos && !unrecorded)
      amounts[name] = charge[id];
  }
  std::string text = "time=" + (time == kUnlimited ? "none" : std::to_string(time));
  for (const auto& [name, amount] : amounts) text += fmt::format(" {}={}", name, amount);
  return text;
}

TEST_CASE("requests meet the fate that they met on a real slurmctld") {
  const std::string folder =
      std::string("tests/model/requests/") + GENERATE("threads", "limits", "linear", "onetask");
  const Site site = read_site(folder, {.release = Release{2205}});
  const TextFile requests = read_text_file(folder + "/requests.txt");
  for (const std::string_view line : lines_of(requests)) {
    const std::size_t flags = line.find(" | ") + 3;
    const std::size_t recorded = line.rfind(" | ") + 3;
    INFO(folder << ": " << line.substr(0, recorded));
    const std::string_view typed = line.substr(flags, recorded - 3 - flags);
    const std::string ours =
        outcome(site, std::string(line.substr(0, flags - 3)), parse_flags(typed));
    if (std::find(std::begin(kKnownDifferences), std::end(kKnownDifferences), typed) ==
        std::end(kKnownDifferences)) {
      CHECK(ours == line.substr(recorded));
    } else {
      CHECK(ours != line.substr(recorded));
    }
  }
}

}  // namespace
}  // namespace sverify

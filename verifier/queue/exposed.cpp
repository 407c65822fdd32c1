// Jobs that can be preempted by more than before, or more harshly (PRE-2, PRE-4).
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/preemption.h"
#include "verifier/queue/parts.h"

namespace sverify::queue {
namespace {

using Partitions = std::set<PartitionId>;

bool preempts(const Site& site, const Credentials& preemptor, const Credentials& victim) {
  return may_preempt(site, preemptor, victim) != MayPreempt::No &&
         *preempt_mode(site, victim) != PreemptMode::Off;
}

// Those that reach the nodes, or with none, any node of the job's partition.
Partitions rivals_of(const Site& site, PartitionId own, const std::vector<NodeId>& nodes) {
  Partitions rivals;
  for (const NodeId node : nodes)
    rivals.insert(site.class_of(node).partitions.begin(), site.class_of(node).partitions.end());
  for (PartitionId id = 0; nodes.empty() && id < std::ssize(site.partitions); ++id) {
    if (site.overlap(own, id)) rivals.insert(id);
  }
  return rivals;
}

// By the names of their partition and QOS, which both sides share.
using Preemptors = std::set<std::pair<std::string, std::string>>;

Preemptors preemptors_of(const Site& site, const Credentials& victim, const Partitions& rivals) {
  Preemptors found;
  for (const PartitionId partition : rivals) {
    for (QosId qos = 0; qos < std::ssize(site.accounting.qos); ++qos) {
      if (allows_qos(site, partition, qos) && preempts(site, {partition, qos, kNone}, victim))
        found.emplace(site.partitions[partition].name, site.accounting.qos[qos].name);
    }
  }
  return found;
}

const char* fate(PreemptMode mode, bool may_requeue) {
  if (mode == PreemptMode::Suspend) return "suspended";
  return mode == PreemptMode::Requeue && may_requeue ? "requeued" : "cancelled";
}

struct Exposure {
  std::string by;  // "QOS high"; empty if there is no new preemptor
  std::vector<Origin> settings;
  bool was_preemptable = false;  // and still is
};

Exposure exposure_of(const Site& site, const Credentials& victim, const Preemptors& before,
                     const Preemptors& after) {
  const bool by_qos = *site.preempt.type == PreemptType::Qos;
  const auto name_of = [&](const auto& preemptor) {
    return by_qos ? preemptor.second : preemptor.first;
  };
  std::set<std::string> names;
  for (const auto& preemptor : after) names.insert(name_of(preemptor));
  for (const auto& preemptor : before) names.erase(name_of(preemptor));
  Exposure exposure{.was_preemptable = !before.empty() && !after.empty()};
  if (!names.empty()) {
    exposure.by = fmt::format("{} {}", by_qos ? "QOS" : "partition", fmt::join(names, " or "));
    exposure.settings = {
        by_qos ? site.accounting.qos[site.accounting.find_qos(*names.begin())].preempt.origin
               : site.partitions[site.find_partition(*names.begin())].priority_tier.origin};
  }
  exposure.settings.push_back(preempt_mode(site, victim).origin);
  return exposure;
}

}  // namespace

void find_exposed(Comparison& comparison, const std::vector<bool>& stranded) {
  const Site& before = comparison.before.site;
  const Site& after = comparison.after.site;
  std::map<std::tuple<PartitionId, QosId, Partitions, Partitions>, Exposure> known;
  for (JobId id = 0; id < std::ssize(stranded) && *after.preempt.type != PreemptType::None; ++id) {
    const LiveJob& job = comparison.today.state.jobs[id];
    const std::optional<Credentials> old = comparison.before.credentials(id);
    const std::optional<Credentials> now = comparison.after.credentials(id);
    if (stranded[id] || !old || !now || job.phase == JobPhase::Completing) continue;
    std::vector<NodeId> nodes;
    nodes.reserve(job.shares.size());
    for (const NodeShare& share : job.shares) nodes.push_back(share.node);
    const Partitions old_rivals = rivals_of(before, old->partition, nodes);
    const Partitions new_rivals = rivals_of(after, now->partition, comparison.nodes_after(job));
    const auto [found, is_new] =
        known.try_emplace({now->partition, now->qos, old_rivals, new_rivals});
    Exposure& exposure = found->second;
    if (is_new) {
      exposure = exposure_of(after, *now, preemptors_of(before, *old, old_rivals),
                             preemptors_of(after, *now, new_rivals));
    }
    const bool may_requeue = job.request.requeue.value_or(true) && !job.request.interactive();
    const PreemptMode old_mode = *preempt_mode(before, *old);
    const std::string_view old_fate = fate(old_mode, may_requeue);
    const std::string_view new_fate = fate(*preempt_mode(after, *now), may_requeue);
    const bool loses_more =
        new_fate != old_fate && (new_fate == "cancelled" || old_mode == PreemptMode::Suspend);
    const char* when = job.holds_nodes() ? "" : ", once it runs";
    if (!exposure.by.empty()) {
      comparison.add(
          JobEffect::Kind::Exposed, id,
          fmt::format("can be preempted and {} by jobs in {}{}", new_fate, exposure.by, when),
          exposure.settings);
    } else if (exposure.was_preemptable && loses_more) {
      comparison.add(JobEffect::Kind::Exposed, id,
                     fmt::format("is {}, not {}, if it is preempted{}", new_fate, old_fate, when),
                     exposure.settings);
    }
  }
}

}  // namespace sverify::queue

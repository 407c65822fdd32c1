#include "scheduler/preemption.h"

#include <algorithm>
#include <tuple>

#include "model/preemption.h"

namespace sverify::scheduler {
namespace {

constexpr Count kRankCap = 0xffff;

PreemptMode mode_of(const Allocation* allocation) { return allocation->entry->terms->preempt_mode; }

bool is_killed(const Allocation* allocation) {
  return mode_of(allocation) == PreemptMode::Cancel || mode_of(allocation) == PreemptMode::Requeue;
}

// PRE-7, step 2. Ties keep the order of submission.
std::tuple<Count, Count, Count> victim_rank(const Site& site, const Allocation& allocation) {
  const Count number = allocation.job().number;
  if (*site.preempt.youngest_first) return {-allocation.start, 0, number};
  const QosId qos = allocation.entry->credentials.qos;
  const Count standing = *site.preempt.type != PreemptType::Qos ? allocation.entry->tier()
                         : qos == kNone                         ? 0
                                        : *site.accounting.qos[qos].priority;
  return {std::min(standing, kRankCap), std::min(allocation.charge[kNode], kRankCap), number};
}

struct Round {
  Placement placement;
  std::size_t last = 0;  // the candidate whose going made the job fit
};

// PRE-7, step 3
std::optional<Round> remove_until_fit(const Cluster& cluster, const Entry& entry, const Bits& nodes,
                                      const Try& attempt, const Allocations& candidates) {
  const bool linear = *cluster.site().select.type == SelectType::Linear;
  Scene scene{.cluster = cluster, .stays = std::vector<Stay>(cluster.slots())};
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const Allocation* const candidate = candidates[i];
    if (!candidate->nodes.overlaps(nodes) || (!linear && !is_killed(candidate))) continue;
    scene.stays[candidate->slot] =
        is_killed(candidate) ? Stay{.to = 0} : Stay{.yields_cores = true};
    if (auto placement = place(scene, entry, nodes, attempt)) return Round{*placement, i};
  }
  return std::nullopt;
}

// PRE-7, step 4. select/linear counts a job's nodes among all that are free, not those chosen.
void reorder(Allocations& candidates, std::size_t last, const Bits& nodes, bool strict) {
  std::rotate(candidates.begin(), candidates.begin() + last, candidates.begin() + last + 1);
  if (strict) return;
  std::stable_sort(candidates.begin() + 1, candidates.begin() + last + 1,
                   [&](const Allocation* one, const Allocation* other) {
                     return one->nodes.count_common(nodes) > other->nodes.count_common(nodes);
                   });
}

// Spares most jobs of a large cluster a look at every running job.
bool may_preempt_any(const Site& site, const Entry& entry) {
  if (site.product != Product::Slurm) return true;
  const bool by_qos = *site.preempt.type == PreemptType::Qos;
  const auto count = static_cast<int>(by_qos ? site.accounting.qos.size() : site.partitions.size());
  Credentials victim = entry.credentials;
  for (int id = 0; id < count; ++id) {
    (by_qos ? victim.qos : victim.partition) = id;
    if (may_preempt(site, entry.credentials, victim) != MayPreempt::No) return true;
  }
  return false;
}

}  // namespace

bool can_preempt(const Site& site, const Entry& preemptor, const Entry& victim) {
  switch (may_preempt(site, preemptor.credentials, victim.credentials)) {
    case MayPreempt::No:
      return false;
    case MayPreempt::Yes:
      return true;
    case MayPreempt::IfHigherPriority:
      return preemptor.priority > victim.priority;
    case MayPreempt::IfNotLowerPriority:
      return preemptor.priority >= victim.priority;
  }
  return false;
}

Allocations preemption_candidates(const Cluster& cluster, const Entry& entry, Seconds now,
                                  bool anywhere) {
  const Site& site = cluster.site();
  if (*site.preempt.type == PreemptType::None || !may_preempt_any(site, entry)) return {};
  std::vector<std::pair<std::tuple<Count, Count, Count>, const Allocation*>> ranked;
  for (const Allocation* other : cluster.allocations()) {
    if (!can_preempt(site, entry, *other->entry)) continue;
    if (now < other->start + other->entry->terms->exempt_time) continue;
    if (other->entry->priority > *site.preempt.min_exempt_priority) continue;
    if (!anywhere && !other->nodes.overlaps(*entry.partition_nodes)) continue;
    ranked.emplace_back(victim_rank(site, *other), other);
  }
  std::sort(ranked.begin(), ranked.end());
  Allocations candidates;
  for (const auto& [rank, allocation] : ranked) candidates.push_back(allocation);
  return candidates;
}

std::optional<Selection> select_victims(const Cluster& cluster, const Entry& entry,
                                        const Bits& nodes, Try attempt, Allocations candidates) {
  const Site& site = cluster.site();
  const bool linear = *site.select.type == SelectType::Linear;
  if (!linear && *site.preempt.type == PreemptType::Qos &&
      mode_of(candidates.front()) == PreemptMode::Suspend) {
    attempt.suspends = true;
    const auto placement = place(Scene{cluster}, entry, nodes, attempt);
    return placement ? std::optional(Selection{*placement}) : std::nullopt;
  }
  const Count rounds = std::min<Count>(linear ? 2 : *site.preempt.reorder_count + 2,
                                       static_cast<Count>(candidates.size()));
  for (Count round = 1;; ++round) {
    const auto found = remove_until_fit(cluster, entry, nodes, attempt, candidates);
    if (!found) return std::nullopt;
    const Bits chosen = found->placement.nodes(cluster.size());
    // A round that needs only its first candidate is followed by rounds just like it.
    if (round < rounds && found->last > 0) {
      reorder(candidates, found->last, linear ? nodes : chosen,
              !linear && *site.preempt.strict_order);
      continue;
    }
    Selection selection{.placement = found->placement, .supposed = true};
    for (std::size_t i = 0; i <= found->last; ++i) {
      const Allocation* const victim = candidates[i];
      if (!victim->nodes.overlaps(chosen)) continue;
      if (linear && mode_of(victim) == PreemptMode::Suspend && *site.preempt.gang) {
        selection.suspended.push_back(victim);
      } else if (linear ? mode_of(victim) != PreemptMode::Off : is_killed(victim)) {
        selection.victims.push_back(victim);
      }
    }
    return selection;
  }
}

}  // namespace sverify::scheduler

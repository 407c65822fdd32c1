#include "policies/preemption/intent.h"

#include <algorithm>

#include "policies/watch.h"

namespace sverify::preemption {
namespace {

constexpr Seconds kTimeLimitSweep = 30;

Count tier(const Site& site, const Credentials& who) {
  return *site.partitions[who.partition].priority_tier;
}

void mark_reach(const Accounting& accounting, QosId from, std::vector<bool>& reached) {
  for (const std::string& name : *accounting.qos[from].preempt) {
    const QosId next = accounting.find_qos(name);
    if (next == kNone || reached[next]) continue;
    reached[next] = true;
    mark_reach(accounting, next, reached);
  }
}

}  // namespace

Intent::Intent(const Site& site) : site_(site) {
  const std::vector<Qos>& all = site.accounting.qos;
  if (std::all_of(all.begin(), all.end(), [](const Qos& qos) { return qos.preempt->empty(); }))
    return;
  reach_.assign(all.size(), std::vector<bool>(all.size()));
  for (QosId qos = 0; qos < static_cast<QosId>(all.size()); ++qos)
    mark_reach(site.accounting, qos, reach_[qos]);
  for (PartitionId id = 0; id < static_cast<PartitionId>(site.partitions.size()); ++id)
    partition_qos_.push_back(partition_qos(site, id));
}

bool Intent::reaches(QosId preemptor, QosId holder) const {
  return has_lists() && preemptor != kNone && holder != kNone && reach_[preemptor][holder];
}

Meant Intent::by_lists(const Credentials& preemptor, const Credentials& holder) const {
  if (!has_lists()) return Meant::No;
  if (reaches(preemptor.qos, holder.qos))
    return lists(site_, preemptor.qos, holder.qos) ? Meant::ByList : Meant::ByChain;
  const QosId own = partition_qos_[preemptor.partition];
  const QosId theirs = partition_qos_[holder.partition];
  const bool listed =
      reaches(own, holder.qos) || reaches(own, theirs) || reaches(preemptor.qos, theirs);
  return listed ? Meant::ByPartitionQos : Meant::No;
}

Meant Intent::meant(const Credentials& preemptor, const Credentials& holder) const {
  if (may_preempt(site_, preemptor, holder) != MayPreempt::No)
    return *preempt_mode(site_, holder) == PreemptMode::Off ? Meant::No : Meant::Allowed;
  // Settings that point both ways state no intent.
  const Credentials& lower = holder;
  const Credentials& higher = preemptor;
  if (promised_off(site_, holder) || may_preempt(site_, lower, higher) != MayPreempt::No ||
      by_lists(lower, higher) != Meant::No)
    return Meant::No;
  if (const Meant listed = by_lists(preemptor, holder); listed != Meant::No) return listed;
  const bool by_tier =
      *site_.preempt.type != PreemptType::None && tier(site_, preemptor) > tier(site_, holder);
  return by_tier ? Meant::ByTier : Meant::No;
}

bool Intent::is_peer(const Credentials& other, const Credentials& preemptor) const {
  const Count lead = tier(site_, other) - tier(site_, preemptor);
  if (*site_.preempt.type == PreemptType::PartitionPrio) return lead >= 0;
  if (always_preempts(site_, preemptor, other)) return false;
  if (lead > 0 || other.qos == preemptor.qos || by_lists(other, preemptor) != Meant::No)
    return true;
  const auto priority = [&](QosId qos) {
    return qos == kNone ? 0 : *site_.accounting.qos[qos].priority;
  };
  return priority(other.qos) > priority(preemptor.qos);
}

bool lists(const Site& site, QosId preemptor, QosId holder) {
  const NameList& names = *site.accounting.qos[preemptor].preempt;
  return std::find(names.begin(), names.end(), site.accounting.qos[holder].name) != names.end();
}

bool always_preempts(const Site& site, const Credentials& preemptor, const Credentials& holder) {
  return may_preempt(site, preemptor, holder) == MayPreempt::Yes;
}

bool kills(PreemptMode mode) { return mode == PreemptMode::Cancel || mode == PreemptMode::Requeue; }

std::optional<Origin> promised_off(const Site& site, const Credentials& holder) {
  const auto& own = site.partitions[holder.partition].preempt_mode;
  if (*own == PreemptMode::Off) return own.origin;
  if (holder.qos == kNone) return std::nullopt;
  const auto& mode = site.accounting.qos[holder.qos].preempt_mode;
  return mode.is_set() && *mode == PreemptMode::Off ? std::optional(mode.origin) : std::nullopt;
}

Setting<Seconds> promised_grace(const Site& site, const Credentials& holder) {
  Setting<Seconds> longest = grace_time(site, holder);
  if (*longest > 0 || !kills(*preempt_mode(site, holder))) return longest;
  longest = site.partitions[holder.partition].grace_time;
  for (const QosId qos : qos_order(site, holder)) {
    if (qos != kNone && *site.accounting.qos[qos].grace_time > *longest)
      longest = site.accounting.qos[qos].grace_time;
  }
  return longest;
}

Seconds latency(const Site& site) {
  return 2 * scheduling_cycle(site) + *site.kill_wait + *site.message_timeout + kTimeLimitSweep;
}

Seconds fair_wait(const Site& site, const Credentials& holder) {
  return std::min(*exempt_time(site, holder), kYear) + std::min(*grace_time(site, holder), kYear) +
         latency(site);
}

}  // namespace sverify::preemption

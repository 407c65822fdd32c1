#include "model/preemption.h"

#include <algorithm>

#include "model/product.h"

namespace sverify {
namespace {

MayPreempt by_qos(const Site& site, QosId preemptor, QosId victim) {
  if (preemptor == kNone || victim == kNone) return MayPreempt::No;
  const Qos& qos = site.accounting.qos[preemptor];
  if (preemptor == victim) {
    const bool within = *qos.preempt_within || *site.preempt.within;
    return within ? MayPreempt::IfHigherPriority : MayPreempt::No;
  }
  const std::string& name = site.accounting.qos[victim].name;
  if (std::find(qos.preempt->begin(), qos.preempt->end(), name) == qos.preempt->end()) {
    return MayPreempt::No;
  }
  const bool by_priority = *qos.preempt_by_priority || *site.preempt.by_priority;
  return by_priority ? MayPreempt::IfHigherPriority : MayPreempt::Yes;
}

MayPreempt by_tier(const Site& site, const Partition& preemptor, const Partition& victim) {
  if (*victim.priority_tier >= *preemptor.priority_tier) return MayPreempt::No;
  if (*victim.preempt_mode == PreemptMode::Off) return MayPreempt::No;
  return *site.preempt.by_priority ? MayPreempt::IfNotLowerPriority : MayPreempt::Yes;
}

}  // namespace

MayPreempt slurm::may_preempt(const Site& site, const Credentials& preemptor,
                              const Credentials& victim) {
  switch (*site.preempt.type) {
    case PreemptType::Qos:
      return by_qos(site, preemptor.qos, victim.qos);
    case PreemptType::PartitionPrio:
      return by_tier(site, site.partitions[preemptor.partition], site.partitions[victim.partition]);
    case PreemptType::None:
      break;
  }
  return MayPreempt::No;
}

Setting<PreemptMode> slurm::preempt_mode(const Site& site, const Credentials& victim) {
  if (*site.preempt.type == PreemptType::Qos && victim.qos != kNone) {
    const auto& mode = site.accounting.qos[victim.qos].preempt_mode;
    if (*mode != PreemptMode::Off) return mode;
  }
  if (*site.preempt.type == PreemptType::PartitionPrio) {
    const auto& mode = site.partitions[victim.partition].preempt_mode;
    if (mode->has_value()) return {**mode, mode.origin};
  }
  return site.preempt.mode;
}

Setting<Seconds> exempt_time(const Site& site, const Credentials& victim) {
  for (const QosId qos : qos_order(site, victim)) {
    if (qos == kNone) continue;
    const auto& time = site.accounting.qos[qos].preempt_exempt_time;
    if (time->has_value()) return {**time, time.origin};
  }
  return site.preempt.exempt_time;
}

Setting<Seconds> grace_time(const Site& site, const Credentials& victim) {
  const PreemptMode mode = *preempt_mode(site, victim);
  const bool covered =
      mode == PreemptMode::Cancel ||
      (mode == PreemptMode::Requeue && has(site.release, Behaviour::GraceCoversRequeue));
  if (!covered) return {};
  if (*site.preempt.type == PreemptType::PartitionPrio) {
    return site.partitions[victim.partition].grace_time;
  }
  return victim.qos == kNone ? Setting<Seconds>{} : site.accounting.qos[victim.qos].grace_time;
}

}  // namespace sverify

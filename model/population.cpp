#include "model/population.h"

#include <algorithm>

#include "model/named.h"
#include "model/product.h"
#include "model/stop.h"

namespace sverify {
namespace {

Count available_nodes(const Site& site, PartitionId partition) {
  Count total = 0;
  for (const NodeClassId id : *site.partitions[partition].classes) {
    if (*site.node_classes[id].available) total += site.node_classes[id].size();
  }
  return total;
}

bool takes_ordinary_jobs(const Site& site, PartitionId id) {
  const Partition& partition = site.partitions[id];
  return *partition.state == PartitionState::Up && !*partition.root_only &&
         !*partition.requires_reservation && available_nodes(site, id) > 0;
}

// The largest value of each kind, which divides it (PRI-6).
struct PriorityScale {
  Count partition = 0;
  Count qos = 0;
  Count association = 0;

  explicit PriorityScale(const Site& site) {
    for (const Partition& entry : site.partitions)
      partition = std::max(partition, *entry.priority_job_factor);
    for (const Qos& entry : site.accounting.qos) qos = std::max(qos, *entry.priority);
    for (const Association& entry : site.accounting.associations)
      association = std::max(association, entry.priority->value_or(0));
  }
};

Count fixed_priority(const Site& site, const PriorityScale& scale, const Credentials& who) {
  const PrioritySettings& priority = site.priority;
  if (!*priority.multifactor) return 0;
  const auto part = [](Count weight, Count value, Count largest, bool raw) {
    const double divisor = raw || largest == 0 ? 1 : static_cast<double>(largest);
    return static_cast<double>(weight) * static_cast<double>(value) / divisor;
  };
  double total =
      part(*priority.weight_partition, *site.partitions[who.partition].priority_job_factor,
           scale.partition, *priority.no_normal_partition);
  if (who.qos != kNone)
    total += part(*priority.weight_qos, *site.accounting.qos[who.qos].priority, scale.qos,
                  *priority.no_normal_qos);
  if (who.association != kNone)
    total += part(*priority.weight_assoc, *association_priority(site, who.association),
                  scale.association, *priority.no_normal_assoc);
  return static_cast<Count>(std::min(total, 4294967295.0));
}

Request flags_for(const Site& site, const Credentials& who) {
  Request request;
  if (!*site.partitions[who.partition].is_default)
    request.partitions = {site.partitions[who.partition].name};
  if (who.association != kNone && !site.accounting.associations[who.association].is_default)
    request.account = site.accounting.associations[who.association].account;
  if (who.qos != kNone && who.qos != *default_qos(site, who.association))
    request.qos = site.accounting.qos[who.qos].name;
  return request;
}

Count widest_job(const Site& site, const Submitter& who) {
  const PartitionId partition = who.credentials.partition;
  Count widest = available_nodes(site, partition);
  if (who.credentials.qos == kNone ||
      !*site.accounting.qos[who.credentials.qos].partition_max_nodes)
    widest = std::min(widest, *site.partitions[partition].max_nodes);
  for (const EffectiveLimit& limit : who.limits) {
    const bool caps_size =
        limit.kind == LimitKind::GrpTres || limit.kind == LimitKind::MaxTresPerJob ||
        limit.kind == LimitKind::MaxTresPerUser || limit.kind == LimitKind::MaxTresPerAccount;
    if (caps_size && (limit.tres == kNode || limit.tres == kCpu))
      widest = std::min(widest, limit.value);
  }
  return widest;
}

Submitter make_submitter(const Site& site, const Workload& workload, const PriorityScale& scale,
                         const StandIn& member, const Credentials& credentials) {
  stop_point();
  Submitter who{.user = member.user, .credentials = credentials, .invented = member.invented};
  who.request = flags_for(site, credentials);
  who.limits = effective_limits(site, credentials);
  who.pools = charged_pools(site, credentials);
  who.longest = longest_time_limit(site, credentials);
  who.longest.value = std::min(*who.longest, workload.max_time);
  who.widest = std::min(widest_job(site, who), workload.max_nodes);
  who.fixed_priority = fixed_priority(site, scale, credentials);
  who.reserve_threshold = site.scheduler.bf_min_prio_reserve;
  const auto threshold = std::find_if(who.limits.begin(), who.limits.end(), [](const auto& limit) {
    return limit.kind == LimitKind::MinPrioThreshold;
  });
  if (threshold != who.limits.end() && threshold->value > 0)
    who.reserve_threshold = {threshold->value, threshold->origin};
  return who;
}

// The default first, so that a trace needs no -q where it can do without.
std::vector<QosId> usable_qos(const Site& site, AssociationId association) {
  const QosId usual = *default_qos(site, association);
  if (usual == kNone) return {kNone};
  std::vector<QosId> usable;
  for (QosId qos = 0; qos < static_cast<QosId>(site.accounting.qos.size()); ++qos) {
    if (may_use_qos(site, association, qos) && !*site.accounting.qos[qos].requires_reservation)
      usable.insert(qos == usual ? usable.begin() : usable.end(), qos);
  }
  return usable;
}

bool submits_to(const Site& site, const StandIn& member, PartitionId partition) {
  if (!allows_user(site, partition, member.user)) return false;
  if (member.association == kNone) return true;
  const std::string& account = site.accounting.associations[member.association].account;
  return find_association(site, member.user, account, partition) == member.association;
}

std::vector<PartitionId> open_partitions(const Site& site) {
  std::vector<PartitionId> open;
  for (PartitionId id = 0; id < static_cast<PartitionId>(site.partitions.size()); ++id) {
    if (takes_ordinary_jobs(site, id))
      open.insert(*site.partitions[id].is_default ? open.begin() : open.end(), id);
  }
  return open;
}

}  // namespace

bool Submitter::charged_to(const Pool& pool) const {
  return std::find(pools.begin(), pools.end(), pool) != pools.end();
}

std::vector<const Submitter*> Population::kinds() const {
  std::vector<const Submitter*> firsts;
  for (const Submitter& who : submitters) {
    if (firsts.empty() || firsts.back()->kind != who.kind) firsts.push_back(&who);
  }
  return firsts;
}

const Submitter* Population::other_than(const Submitter& like, const NameList& users) const {
  auto member = std::partition_point(submitters.begin(), submitters.end(),
                                     [&](const Submitter& who) { return who.kind < like.kind; });
  for (; member != submitters.end() && member->kind == like.kind; ++member) {
    if (std::find(users.begin(), users.end(), member->user) == users.end()) return &*member;
  }
  return nullptr;
}

Population populate(const Site& site, const Workload& workload) {
  return populate(site, workload, {});
}

Population slurm::populate(const Site& given, const Workload& workload, const Named& named) {
  const auto completed = std::make_shared<Site>(given);
  completed->reservations.clear();  // they pass, and a fault that one hides is still there
  const std::vector<std::vector<StandIn>> stand_ins = choose_stand_ins(*completed, named);
  index_users(completed->accounting);
  const Site& site = *completed;
  const PriorityScale scale(site);

  Population population{.site = completed};
  int kind = 0;
  for (const PartitionId partition : open_partitions(site)) {
    for (const std::vector<StandIn>& members : stand_ins) {
      const StandIn& first = members.front();
      if (!submits_to(site, first, partition)) continue;
      for (const QosId qos : usable_qos(site, first.association)) {
        const bool allowed =
            allows_account(site, partition, first.association) && allows_qos(site, partition, qos);
        for (const StandIn& member : members) {
          Submitter who =
              make_submitter(site, workload, scale, member, {partition, qos, member.association});
          who.kind = kind;
          (allowed ? population.submitters : population.barred).push_back(std::move(who));
          if (!allowed) break;
        }
        ++kind;
      }
    }
  }
  return population;
}

void for_each_submitter(const Site& site, const Workload& workload,
                        const std::vector<StandIn>& users,
                        const std::function<bool(const StandIn&, const Credentials&)>& wanted,
                        const std::function<void(Submitter)>& visit) {
  const PriorityScale scale(site);
  const std::vector<PartitionId> partitions = open_partitions(site);
  for (const StandIn& member : users) {
    const std::vector<QosId> usable = usable_qos(site, member.association);
    for (const PartitionId partition : partitions) {
      if (!submits_to(site, member, partition) ||
          !allows_account(site, partition, member.association))
        continue;
      for (const QosId qos : usable) {
        const Credentials credentials{partition, qos, member.association};
        if (allows_qos(site, partition, qos) && wanted(member, credentials))
          visit(make_submitter(site, workload, scale, member, credentials));
      }
    }
  }
}

bool is_shared(const Site& site, const EffectiveLimit& limit) {
  switch (limit.pool.scope) {
    case Pool::Scope::Qos:
    case Pool::Scope::AccountInQos:
    case Pool::Scope::Shared:
      return true;
    case Pool::Scope::Association:
      return site.accounting.associations[limit.pool.owner].user.empty();
    default:
      return false;
  }
}

}  // namespace sverify

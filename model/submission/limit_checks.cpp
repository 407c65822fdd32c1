// Accounting limits at submission, where Slurm sees the request and not the allocation (SUB-10).
#include <algorithm>

#include "model/job_size.h"
#include "model/submission/checks.h"

namespace sverify {
namespace {

using enum LimitKind;

// The order in which Slurm tests them here, which decides the limit that a refusal names.
constexpr LimitKind kQosOrder[] = {MaxTresPerAccount,
                                   MaxTresPerUser,
                                   GrpTres,
                                   MaxTresMinsPerJob,
                                   GrpTresMins,
                                   GrpTresRunMins,
                                   MaxTresRunMinsPerAccount,
                                   MaxTresRunMinsPerUser,
                                   MaxWall,
                                   GrpWall,
                                   MaxTresPerJob,
                                   MaxTresPerNode,
                                   MinTresPerJob};
constexpr LimitKind kAssociationOrder[] = {GrpTres,           GrpTresMins,   GrpTresRunMins,
                                           GrpWall,           MaxTresPerJob, MaxTresPerNode,
                                           MaxTresMinsPerJob, MaxWall};

std::pair<int, std::ptrdiff_t> rank_of(const Site& site, const Credentials& credentials,
                                       const EffectiveLimit& limit) {
  if (limit.qos != kNone) {
    return {limit.qos == qos_order(site, credentials)[0] ? 0 : 1,
            std::find(std::begin(kQosOrder), std::end(kQosOrder), limit.kind) - kQosOrder};
  }
  const bool of_ancestor =
      limit.pool.scope == Pool::Scope::Association && limit.pool.owner != credentials.association;
  return {of_ancestor ? 3 : 2,
          std::find(std::begin(kAssociationOrder), std::end(kAssociationOrder), limit.kind) -
              kAssociationOrder};
}

bool is_wall(LimitKind kind) { return kind == MaxWall || kind == GrpWall; }

// The longest time limit that the limit leaves to this request.
Minutes time_allowed(const EffectiveLimit& limit, const TresVector& requested) {
  if (is_wall(limit.kind)) return limit.value;
  const bool in_minutes = limit.kind == MaxTresMinsPerJob || limit.kind == GrpTresMins ||
                          limit.kind == GrpTresRunMins || limit.kind == MaxTresRunMinsPerUser ||
                          limit.kind == MaxTresRunMinsPerAccount;
  return in_minutes && requested[limit.tres] > 0 ? limit.value / requested[limit.tres] : kUnlimited;
}

bool exceeds(const EffectiveLimit& limit, const TresVector& requested, Minutes time) {
  switch (limit.kind) {
    case GrpTres:
    case MaxTresPerUser:
    case MaxTresPerAccount:
    case MaxTresPerJob:
      return requested[limit.tres] > limit.value;
    case MaxTresPerNode:
      return requested[limit.tres] / requested[kNode] > limit.value;
    case MinTresPerJob:
      return requested[limit.tres] < limit.value;
    default:
      return time > time_allowed(limit, requested);
  }
}

// Before MaxMemPerCPU and DefMemPerGPU have their say.
Megabytes requested_memory(const Site& site, PartitionId partition, const Request& request,
                           Count nodes, Count cpus, Count gpus) {
  if (request.mem_per_gpu && gpus > 0) return *request.mem_per_gpu * gpus;
  const JobDefaults defaults = job_defaults(site, partition);
  const bool given = request.mem || request.mem_per_cpu;
  const Megabytes per_cpu = given ? request.mem_per_cpu.value_or(0) : *defaults.def_mem_per_cpu;
  const Megabytes per_node = given ? request.mem.value_or(0) : *defaults.def_mem_per_node;
  if (per_cpu > 0 || per_node > 0) return per_cpu * cpus + per_node * nodes;
  const NodeClass* const first = first_node(site, site.partitions[partition]);
  return first == nullptr ? 0 : first->usable_memory() * nodes;
}

}  // namespace

TresVector requested_tres(const Site& site, PartitionId partition, const Demand& demand,
                          const Request& request) {
  const JobSize size = size_of(request);
  const Count nodes =
      std::max({size.min_nodes.value_or(1), *site.partitions[partition].min_nodes, Count{1}});
  NodeDemand all{.cpus = size.min_cpus, .gres = demand.gres};
  for (GresRequest& gres : all.gres) gres.count *= demand.min_nodes;
  if (demand.gpus) all.gres.push_back(*demand.gpus);
  const Count gpus = gpu_count(all.gres);
  if (has(site.release, Behaviour::RequestCountsCpusPerGpu)) {
    all.cpus = std::max(all.cpus, gpus * request.cpus_per_gpu.value_or(0));
  }
  all.memory = requested_memory(site, partition, request, nodes, all.cpus, gpus);
  TresVector requested = node_charge(site, {}, all);
  requested[kNode] = nodes;
  // A request counts its memory even where an allocation does not.
  Demand counted;
  counted.licenses = demand.licenses;
  counted.tracks_memory = true;
  return job_charge(site, partition, counted, std::move(requested));
}

std::optional<Setting<Minutes>> time_from_limits(const Site& site, const QueueEntry& entry,
                                                 const std::vector<EffectiveLimit>& limits) {
  const bool strict = denies_on_limit(site, entry.credentials);
  std::optional<Setting<Minutes>> tightest;
  for (const EffectiveLimit& limit : limits) {
    if (!strict && !is_wall(limit.kind)) continue;
    const Minutes allowed = time_allowed(limit, entry.requested);
    if (allowed < (tightest ? **tightest : kUnlimited)) tightest = {allowed, limit.origin};
  }
  // No job gets a limit of zero: it gets MaxTime, which then breaks the limit.
  if (tightest && **tightest == 0) return site.partitions[entry.credentials.partition].max_time;
  return tightest;
}

Verdict check_limits(const Site& site, const QueueEntry& entry,
                     const std::vector<EffectiveLimit>& limits,
                     const std::optional<Setting<Minutes>>& time) {
  if (limits.empty() || !denies_on_limit(site, entry.credentials)) return std::nullopt;
  const EffectiveLimit* first = nullptr;
  for (const EffectiveLimit& limit : limits) {
    if (!exceeds(limit, entry.requested, time ? **time : 0)) continue;
    if (first == nullptr ||
        rank_of(site, entry.credentials, limit) < rank_of(site, entry.credentials, *first))
      first = &limit;
  }
  if (first == nullptr) return std::nullopt;

  std::vector<Origin> settings{first->origin};
  if (time && time_allowed(*first, entry.requested) != kUnlimited) settings.push_back(time->origin);
  if (first->tres == kMemory) settings.push_back(entry.demand.memory.origin);
  for (const QosId qos : qos_order(site, entry.credentials)) {
    if (qos != kNone && *site.accounting.qos[qos].deny_on_limit)
      settings.push_back(site.accounting.qos[qos].deny_on_limit.origin);
  }
  return obstacle(
      "SUB-10",
      pending_reason(site, *first) +
          "; Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)",
      settings);
}

}  // namespace sverify

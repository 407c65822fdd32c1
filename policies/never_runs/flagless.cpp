#include "policies/never_runs/flagless.h"

#include <algorithm>

#include "encoder/job_limits.h"
#include "policies/locations.h"

namespace sverify {
namespace {

Credentials usual_credentials(const Site& site, const std::string& user, const Request& request) {
  const PartitionId partition = request.partitions.empty()
                                    ? site.default_partition()
                                    : site.find_partition(request.partitions.front());
  const AssociationId association = find_association(site, user, request.account, partition);
  return {partition, *default_qos(site, association), association};
}

bool admits(const Site& site, const Credentials& credentials, QosId qos) {
  return may_use_qos(site, credentials.association, qos) &&
         allows_qos(site, credentials.partition, qos) &&
         (qos == kNone || !*site.accounting.qos[qos].requires_reservation);
}

bool admits_some_qos(const Site& site, const Credentials& credentials) {
  for (QosId qos = 0; qos < static_cast<QosId>(site.accounting.qos.size()); ++qos) {
    if (admits(site, credentials, qos)) return true;
  }
  return false;
}

Cause wrong_qos(const Site& site, const Credentials& credentials, const Obstacle& obstacle) {
  Cause cause{.id = kDefaultQos, .rules = {"SUB-3", obstacle.rule}};
  const Origin row = credentials.association == kNone
                         ? nullptr
                         : site.accounting.associations[credentials.association].origin;
  cause.locations = {
      located(site, default_qos(site, credentials.association).origin, "DefaultQOS", row)};
  add_written(cause.locations, obstacle.settings);
  return cause;
}

Cause wrong_time(const Site& site, PartitionId id, const std::vector<Origin>& settings) {
  const Partition& partition = site.partitions[id];
  Cause cause{.id = kDefaultTime, .rules = {"SUB-4", "SUB-7"}};
  cause.locations = {located(site, partition.default_time.origin, "DefaultTime", partition.origin)};
  add_written(cause.locations, settings);
  return cause;
}

Cause wrong_size(const Site& site, PartitionId partition, const Obstacle& obstacle) {
  Cause cause{.id = kDefaultSize, .rules = {"DEM-5", obstacle.rule}};
  add_written(cause.locations, obstacle.settings);
  const NodeClass& node = *first_node(site, site.partitions[partition]);
  if (!node.real_memory.is_set())
    cause.locations.push_back(located(site, nullptr, "RealMemory", node.origin));
  const JobDefaults defaults = job_defaults(site, partition);
  if (*defaults.def_mem_per_cpu == 0 && *defaults.def_mem_per_node == 0)
    cause.locations.push_back(
        located(site, nullptr, "DefMemPerCPU", site.partitions[partition].origin));
  return cause;
}

// The settings that only decide whether the job is refused or left pending are not to blame.
Obstacle without_enforcement(const Site& site, Obstacle obstacle) {
  std::erase_if(obstacle.settings, [&](const Origin& origin) {
    const auto is_flag = [&](const Qos& qos) { return qos.deny_on_limit.origin == origin; };
    return origin == site.enforce.partition_limits.origin || origin == site.enforce.qos.origin ||
           std::any_of(site.accounting.qos.begin(), site.accounting.qos.end(), is_flag);
  });
  return obstacle;
}

Cause cause_of(const Site& site, const std::string& user, Request request,
               const Obstacle& obstacle) {
  const Credentials credentials = usual_credentials(site, user, request);
  if (!admits(site, credentials, credentials.qos)) return wrong_qos(site, credentials, obstacle);
  request.time = 1;
  const Submission brief = submit(site, user, request);
  if (!brief.refusal && !brief.entries.front().barred)
    return wrong_time(site, credentials.partition, obstacle.settings);
  return wrong_size(site, credentials.partition, obstacle);
}

std::optional<Cause> over_a_limit(const Site& site, const Submission& submission,
                                  const std::vector<EffectiveLimit>& limits,
                                  const NodeClass& node) {
  const QueueEntry& entry = submission.entries.front();
  const Demand& demand = entry.demand;
  const PartitionId partition = entry.credentials.partition;
  TresVector charge = node_charge(site, node, *share_on(site, partition, demand, node, 1));
  for (Count& amount : charge) amount *= demand.min_nodes;
  charge = job_charge(site, partition, demand, std::move(charge));

  for (const EffectiveLimit& limit : limits) {
    const auto over = [&](const TresVector& amounts, Minutes time) {
      const Count amount = limit.tres == kNone ? 0 : amounts[limit.tres];
      return breaks(limit.kind, limit.value, amount, demand.min_nodes, time).is_true();
    };
    if (!stops_start(site, limit) || !over(charge, *submission.time_limit)) continue;
    if (!over(charge, 1))
      return wrong_time(site, partition, {submission.time_limit.origin, limit.origin});
    if (!over(entry.requested, 1)) return allocation_unit(site, partition, limit);
    return wrong_size(site, partition, {"LIM-5", {}, {limit.origin, demand.memory.origin}});
  }
  return std::nullopt;
}

}  // namespace

Request without_flags(const Request& request) {
  return {.partitions = request.partitions, .account = request.account};
}

bool is_closed(const std::vector<EffectiveLimit>& limits) {
  return std::any_of(limits.begin(), limits.end(), [](const EffectiveLimit& limit) {
    const Bound bound = bound_of(limit.kind);
    return limit.value == 0 && limit.tres <= kBilling && bound != Bound::LeastSize &&
           bound != Bound::Nothing;
  });
}

bool should_run_without_flags(const Site& site, const std::string& user, const Request& request) {
  const Credentials credentials = usual_credentials(site, user, request);
  if (credentials.partition == kNone || request.partitions.size() > 1) return false;
  const Partition& partition = site.partitions[credentials.partition];
  const bool is_unknown = credentials.association == kNone && site.accounting.associations_known;
  const auto is_up = [&](NodeClassId id) { return *site.node_classes[id].available; };
  if (*partition.state != PartitionState::Up || *partition.requires_reservation ||
      std::none_of(partition.classes->begin(), partition.classes->end(), is_up) ||
      *partition.min_nodes > 1 || *partition.max_nodes < 1 || *partition.default_time == 0 ||
      is_unknown || !allows_user(site, credentials.partition, user) ||
      !allows_account(site, credentials.partition, credentials.association))
    return false;
  if (!admits(site, credentials, credentials.qos)) {
    return admits_some_qos(site, credentials) &&
           (*partition.is_default || !may_use_qos(site, credentials.association, credentials.qos));
  }
  const std::vector<EffectiveLimit> limits = effective_limits(site, credentials);
  return !is_closed(limits) && std::none_of(limits.begin(), limits.end(), [](const auto& limit) {
    return limit.kind == LimitKind::MinTresPerJob && limit.value > (limit.tres < kBilling ? 1 : 0);
  });
}

std::optional<Cause> flagless_fault(const Site& site, const Submitter& who) {
  const Request request = without_flags(who.request);
  if (!should_run_without_flags(site, who.user, request)) return std::nullopt;
  const Submission submission = submit(site, who.user, request);
  if (const auto& obstacle =
          submission.refusal ? submission.refusal : submission.entries.front().barred)
    return cause_of(site, who.user, request, without_enforcement(site, *obstacle));

  const QueueEntry& entry = submission.entries.front();
  const std::vector<EffectiveLimit> limits = effective_limits(site, entry.credentials);
  if (limits.empty()) return std::nullopt;
  for (const NodeClassId id : entry.demand.classes) {
    if (auto cause = over_a_limit(site, submission, limits, site.node_classes[id])) return cause;
  }
  return std::nullopt;
}

Cause allocation_unit(const Site& site, PartitionId id, const EffectiveLimit& limit) {
  const Partition& partition = site.partitions[id];
  const JobDefaults defaults = job_defaults(site, id);
  Cause cause{.id = kAllocationUnit, .rules = {"SUB-10", "LIM-5"}};
  add_written(cause.locations, {limit.origin});
  if (partition.over_subscribe->mode == OverSubscribe::Mode::Exclusive) {
    add_written(cause.locations, {partition.over_subscribe.origin});
  } else if (*site.select.type == SelectType::Linear) {
    cause.locations.push_back(located(site, site.select.type.origin, "SelectType"));
  } else {
    add_written(cause.locations,
                {defaults.def_cpu_per_gpu.origin, defaults.max_mem_per_cpu.origin,
                 limit.tres == kMemory ? defaults.def_mem_per_gpu.origin : nullptr});
    if (cause.locations.size() < 2) add_written(cause.locations, {site.select.unit.origin});
  }
  return cause;
}

}  // namespace sverify

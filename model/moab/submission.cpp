// What Torque makes of a qsub (MOAB-1, MOAB-2).

#include <algorithm>

#include "model/moab/credentials.h"
#include "model/product.h"
#include "model/submission/checks.h"

namespace sverify::moab {
namespace {

Submission refused(const std::string& reason, const std::vector<Origin>& settings = {}) {
  return {obstacle("MOAB-1", "qsub: " + reason, settings)};
}

// The queue's default, else its maximum.
Setting<Minutes> time_limit_of(const Partition& queue, const Request& request) {
  if (request.time) return {*request.time};
  if (queue.default_time->has_value()) return {**queue.default_time, queue.default_time.origin};
  return queue.max_time;
}

Demand demand_under_access_policy(const Site& site, const Credentials& credentials,
                                  Request request) {
  const NodeAccess access = *site.moab->node_access;
  if (access == NodeAccess::SingleJob || access == NodeAccess::SingleTask ||
      *flag_of(site, credentials, &MoabCredential::dedicated)) {
    request.exclusive = Exclusive::Node;
  }
  if (!*site.select.tracks_memory) request.mem = request.mem_per_cpu = std::nullopt;
  Demand demand = demand_of(site, credentials, request);
  // A job that names no memory is granted none.
  if (demand.memory.per == MemoryDemand::Per::AllOfNode) demand.memory = {MemoryDemand::Per::Node};
  demand.owns_node |= access == NodeAccess::SingleUser;
  return demand;
}

// The setting of the class that the job is beyond.
std::optional<Origin> exceeded_bound(const Site& site, const QueueEntry& entry) {
  const Partition& queue = site.partitions[entry.credentials.partition];
  const Setting<Count>& procs =
      credential_of(site, entry.credentials, CredentialKind::Class).max_procs_per_job;
  if (*entry.time_limit > *queue.max_time) return queue.max_time.origin;
  if (entry.demand.min_nodes > *queue.max_nodes) return queue.max_nodes.origin;
  if (entry.demand.min_cpus > *procs) return procs.origin;
  return std::nullopt;
}

}  // namespace

Submission submit(const Site& site, const std::string& user, const Request& request) {
  const PartitionId id = request.partitions.empty()
                             ? site.default_partition()
                             : site.find_partition(request.partitions.front());
  if (id == kNone)
    return refused(request.partitions.empty() ? "no default queue" : "unknown queue");
  const Partition& queue = site.partitions[id];
  if (*queue.state == PartitionState::Drain || *queue.state == PartitionState::Inactive)
    return refused("the queue is not enabled", {queue.state.origin});
  if (check_node_names(site, request)) return refused("unknown node");

  QueueEntry entry{.credentials = default_credentials(site, id, user, request)};
  if (!queue.allow_groups->empty() &&
      std::ranges::count(*queue.allow_groups, entry.credentials.identity->group) == 0)
    return refused("the queue is closed to this group", {queue.allow_groups.origin});
  if (!request.qos.empty()) {
    const QosId qos = site.accounting.find_qos(request.qos);
    if (std::ranges::count(usable_qos(site, entry.credentials), qos) == 0)
      return refused("none of the job's credentials has this QOS in its QLIST");
    entry.credentials.qos = qos;
  }

  entry.time_limit = time_limit_of(queue, request);
  entry.demand = demand_under_access_policy(site, entry.credentials, request);
  if (const std::optional<Origin> bound = exceeded_bound(site, entry))
    return refused("the job exceeds the queue's resource limits",
                   {*bound, entry.time_limit.origin});
  if (request.min_nodes.value_or(*queue.min_nodes) < *queue.min_nodes)
    return refused("the job is below the queue's minimum", {queue.min_nodes.origin});
  if (const Verdict fault = check_shape(site, id, entry.demand, request))
    return refused("no nodes of the queue can hold the job", fault->settings);
  if (*queue.state == PartitionState::Down)
    entry.barred = obstacle("MOAB-1", "QueueStopped", {queue.state.origin});
  entry.requested = requested_tres(site, id, entry.demand, request);
  return {std::nullopt, entry.time_limit, {entry}};
}

}  // namespace sverify::moab

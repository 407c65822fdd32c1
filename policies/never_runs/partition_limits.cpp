#include <algorithm>

#include "encoder/job_limits.h"
#include "encoder/shapes.h"
#include "policies/locations.h"
#include "policies/never_runs/oversized.h"

namespace sverify {
namespace {

// What a job can have too much of; plainest first.
enum Excess { kTime, kManyNodes, kFewNodes, kMemoryPerNode, kCpus, kBarred, kExcessCount };

struct Size {
  Term minutes;
  Term nodes;
  Term cpus;
  Term memory;  // on each node

  Size(const Inquiry& inquiry, Solver& solver)
      : minutes(solver.integer("minutes", 1, inquiry.workload.max_time)),
        nodes(solver.integer("nodes", 1, inquiry.workload.max_nodes)),
        cpus(solver.integer("cpus", 1, kUnlimited)),
        memory(solver.integer("memory", 1, kUnlimited)) {
    solver.require(cpus >= nodes);
  }
};

// The setting behind an excess, and the edge that it draws.
Setting<Count> edge_of(const Site& site, const Submitter& who, int excess) {
  const PartitionId id = who.credentials.partition;
  const Partition& partition = site.partitions[id];
  const QosId qos = who.credentials.qos;
  switch (excess) {
    case kTime:
      if (qos != kNone && *site.accounting.qos[qos].partition_time_limit) return {kUnlimited};
      return partition.max_time;
    case kManyNodes:
      if (most_nodes(site, who) == *partition.max_nodes) return partition.max_nodes;
      return {most_nodes(site, who), partition.classes.origin};
    case kFewNodes:
      return {fewest_nodes(site, who), partition.min_nodes.origin};
    case kMemoryPerNode: {
      const Setting<Megabytes> cap = job_defaults(site, id).max_mem_per_node;
      return *cap > 0 ? cap : Setting<Count>{kUnlimited};
    }
    default:
      if (*partition.max_cpus_per_node < kUnlimited) return partition.max_cpus_per_node;
      return {total_tres(site, id)[kCpu], partition.classes.origin};
  }
}

Term exceeds(const Site& site, const Submitter& who, const Size& size, int excess) {
  if (excess == kBarred) return true;
  const Count edge = *edge_of(site, who, excess);
  if (excess == kFewNodes) return edge > 1 && size.nodes < edge;
  const Term amounts[] = {size.minutes, size.nodes, size.nodes, size.memory, size.cpus};
  return edge < kUnlimited && amounts[excess] > edge;
}

// Leaves out the limits on other resources, which can only refuse more.
Term accepted(const Site& site, const Submitter& who, const Size& size) {
  if (*site.enforce.partition_limits != EnforcePartLimits::No) return false;
  Terms conditions;
  if (!denies_on_limit(site, who.credentials)) return true;
  for (const EffectiveLimit& limit : who.limits) {
    if (bound_of(limit.kind) == Bound::TresMinutes || limit.tres == kMemory || limit.tres > kNode)
      continue;
    const Term amount = limit.tres == kCpu ? size.cpus : size.nodes;
    conditions.push_back(!breaks(limit.kind, limit.value, amount, size.nodes, size.minutes));
  }
  return all_of(conditions);
}

Origin barring_list(const Site& site, const Credentials& credentials) {
  const Partition& partition = site.partitions[credentials.partition];
  if (!allows_account(site, credentials.partition, credentials.association))
    return (partition.allow_accounts->empty() ? partition.deny_accounts : partition.allow_accounts)
        .origin;
  return (partition.allow_qos->empty() ? partition.deny_qos : partition.allow_qos).origin;
}

Suspect suspect_of(const Site& site, const Obligation& failure) {
  const Submitter& who = *failure.seat.who;
  const Origin limit = failure.kind == kBarred ? barring_list(site, who.credentials)
                                               : edge_of(site, who, failure.kind).origin;
  Cause cause{.id = kPartitionLimit, .rules = {"SUB-7", "SUB-8"}};
  cause.locations = {
      located(site, site.enforce.partition_limits.origin, "EnforcePartLimits", limit)};
  add_written(cause.locations, {limit});
  cause.lift = [](Site& mended) { mended.enforce.partition_limits.value = EnforcePartLimits::All; };
  return {cause, Severity::Note, {&who}, kNone, failure.kind};
}

// The fewest flags with which the submitter's jobs run.
Request plain_request(const Site& site, const Submitter& who) {
  for (const NodeClassId id : *site.partitions[who.credentials.partition].classes) {
    const std::vector<Shape> shapes = shapes_for(site, who, id);
    if (!shapes.empty()) return shapes.front().request;
  }
  return who.request;
}

}  // namespace

void prove_partition_limits(const Inquiry& inquiry, Solver& solver, Proof& proof) {
  const Site& site = inquiry.site;
  const Size size(inquiry, solver);
  Failures failures;
  // One cause gives one finding, so the first few failures are all that a search needs.
  const auto examine = [&](const Submitter& who, int first, int last) {
    const Term is_accepted = accepted(site, who, size);
    for (int excess = first; excess <= last && !is_accepted.is_false(); ++excess) {
      const std::size_t known = failures.found.size();
      if (known >= 4) return;
      failures.find(solver, "partition-limit",
                    {{excess, is_accepted && exceeds(site, who, size, excess), {&who}}});
      if (failures.found.size() > known) return;
    }
  };
  for (const Submitter* who : inquiry.population.kinds()) examine(*who, kTime, kCpus);
  for (const Submitter& who : inquiry.population.barred) examine(who, kBarred, kBarred);
  std::stable_sort(failures.found.begin(), failures.found.end(),
                   [](const Obligation& a, const Obligation& b) { return a.kind < b.kind; });
  for (const Obligation& failure : failures.found)
    proof.suspects.push_back(suspect_of(site, failure));
}

void search_partition_limits(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
                             const TryRequest& attempt) {
  const Site& site = inquiry.site;
  const Submitter& who = *suspect.parties.front();
  const int excess = suspect.variant;
  const Size size(inquiry, solver);
  solver.require(accepted(site, who, size) && exceeds(site, who, size, excess));
  const Count edge = excess == kBarred ? 0 : *edge_of(site, who, excess);
  if (excess == kTime) solver.prefer(size.minutes == 2 * edge);
  solver.prefer(size.minutes == (excess == kTime ? edge + 1 : std::min<Minutes>(*who.longest, 10)));
  solver.prefer(size.nodes == (excess == kManyNodes ? edge + 1 : 1));
  solver.prefer(size.cpus == (excess == kCpus ? edge + 1 : size.nodes));
  solver.prefer(size.memory == 2 * edge);
  if (solver.solve("partition-limit") != Answer::Possible) return;

  Request request = plain_request(site, who);
  request.time = solver.value(size.minutes);
  if (solver.holds(size.nodes > 1) || excess == kFewNodes)
    request.min_nodes = request.max_nodes = solver.value(size.nodes);
  if (excess == kMemoryPerNode) request.mem = solver.value(size.memory);
  if (excess == kCpus) request.tasks = solver.value(size.cpus);
  if (attempt(request) || excess != kCpus) return;
  request.tasks = *request.tasks * site.node_count(who.credentials.partition);
  attempt(request);
}

}  // namespace sverify

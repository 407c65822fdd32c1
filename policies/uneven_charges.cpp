#include "policies/uneven_charges.h"

#include "encoder/job_limits.h"

namespace sverify {
namespace {

// For each TRES, whether the request is charged more of it on some nodes than on others.
std::vector<bool> varies(const Site& site, PartitionId partition, const Request& request) {
  const Demand demand = demand_of(site, {.partition = partition}, request);
  std::vector<bool> uneven(site.tres->size());
  TresVector first;
  for (const NodeClassId id : *site.partitions[partition].classes) {
    const NodeClass& node = site.node_classes[id];
    const std::optional<NodeDemand> share = share_on(site, partition, demand, node, 1);
    if (!*node.available || !share) continue;
    const TresVector charge = job_charge(site, partition, demand, node_charge(site, node, *share));
    if (first.empty()) first = charge;
    for (std::size_t tres = 0; tres < uneven.size(); ++tres)
      uneven[tres] = uneven[tres] || charge[tres] != first[tres];
  }
  return uneven;
}

// DEM-2: on a busy cluster, a job with a range of node counts gets fewer than on an empty one.
// Where nodes are shared, one that gives only a total gets more, and what it asks of each node adds
// up.
bool depends_on_width(const Site& site, const Submitter& who, const EffectiveLimit& limit) {
  if (who.widest < 2 || tres_name(site, limit).starts_with("license/")) return false;
  if (limit.kind == LimitKind::MinTresPerJob) return limit.value > 1;
  // LIM-9 cuts the count to a limit on nodes.
  return limit.tres != kNode && !demand_of(site, who.credentials, {}).takes_all_cpus;
}

}  // namespace

void UnevenCharges::examine(const Submitter& victim) {
  for (const EffectiveLimit& limit : victim.limits) {
    if (limit.tres == kNone || !stops_start(site_, limit)) continue;
    if (limit.tres == kNode) {
      by_flags_ |= depends_on_width(site_, victim, limit);
      continue;
    }
    const Spread& spread = spread_in(victim.credentials.partition);
    const Bound bound = bound_of(limit.kind);
    const bool is_ample = (bound == Bound::JobSize || bound == Bound::PoolSize) &&
                          limit.tres != kBilling && limit.value >= spread.total[limit.tres];
    if (is_ample) continue;
    by_default_ |= spread.of_plain_jobs[limit.tres];
    by_flags_ |= spread.of_whole_nodes[limit.tres] || depends_on_width(site_, victim, limit);
  }
}

void UnevenCharges::add_to(Proof& proof) const {
  if (by_default_)
    proof.gap =
        "a job may fail a limit on the larger nodes that Slurm picks for it, and is then "
        "passed on the smaller ones";
  else if (by_flags_)
    proof.assumptions.emplace_back(
        "same-charge: limits charge the victim alike on any nodes; --exclusive, --mem=0 and an "
        "open node count do not");
}

const UnevenCharges::Spread& UnevenCharges::spread_in(PartitionId partition) {
  const auto [at, is_new] = spreads_.try_emplace(partition);
  if (is_new) {
    at->second = {total_tres(site_, partition), varies(site_, partition, {}),
                  varies(site_, partition, {.mem = 0, .exclusive = Exclusive::Node})};
  }
  return at->second;
}

}  // namespace sverify

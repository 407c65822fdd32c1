#include "scheduler/selection.h"

#include <algorithm>
#include <functional>

#include "scheduler/layout.h"
#include "scheduler/node_choice.h"

namespace sverify::scheduler {
namespace {

bool has_bound_gres(const Site& site, const Entry& entry) {
  if (entry.demand.gres.empty() && !entry.demand.gpus) return false;
  for (const NodeClassId id : entry.demand.classes) {
    for (const Gres& gres : site.node_classes[id].gres) {
      if (!gres.cores->empty()) return true;
    }
  }
  return false;
}

std::optional<Placement> choose(const Scene& scene, const Entry& entry, const Bits& nodes,
                                const Try& attempt) {
  std::vector<Offer> picks = choose_nodes(scene.cluster.site(), entry,
                                          offers(scene, entry, nodes, attempt), attempt.busy_first);
  if (picks.empty()) return std::nullopt;
  return Placement{std::move(picks), attempt};
}

// SEL-13: cores near the GPUs come first, even where they are not required.
std::optional<Placement> choose_near_gres(const Scene& scene, const Entry& entry, const Bits& nodes,
                                          Try attempt) {
  const Site& site = scene.cluster.site();
  if (scene.cluster.names_cores() && !scene.blind && has_bound_gres(site, entry)) {
    attempt.binds = true;
    std::optional<Placement> bound = choose(scene, entry, nodes, attempt);
    if (bound || entry.demand.binds_gres) return bound;
    attempt.binds = false;
  }
  return choose(scene, entry, nodes, attempt);
}

// Overlaps as few of the lower tiers as it can.
Placement spare_lower_tiers(const Scene& scene, const Entry& entry, const Bits& nodes,
                            Placement best) {
  std::vector<Count> tiers;
  for (const Partition& partition : scene.cluster.site().partitions) {
    if (*partition.priority_tier < entry.tier()) tiers.push_back(*partition.priority_tier);
  }
  std::sort(tiers.begin(), tiers.end(), std::greater<>());
  tiers.erase(std::unique(tiers.begin(), tiers.end()), tiers.end());
  for (const Count tier : tiers) {
    Try attempt = best.found_by;
    attempt.floor = tier;
    std::optional<Placement> better = choose_near_gres(scene, entry, nodes, attempt);
    if (!better) break;
    best = std::move(*better);
  }
  return best;
}

// SEL-5, PRE-11, PRE-12
std::optional<Placement> place_on_used_cores(const Scene& scene, const Entry& entry,
                                             const Bits& nodes, Try attempt) {
  attempt.avoid = Try::Avoid::Unpreemptable;
  if (!choose_near_gres(scene, entry, nodes, attempt)) return std::nullopt;
  attempt.avoid = Try::Avoid::Tiers;
  attempt.floor = entry.tier();
  if (auto placement = choose_near_gres(scene, entry, nodes, attempt)) {
    return spare_lower_tiers(scene, entry, nodes, std::move(*placement));
  }
  Count rows = std::max<Count>(entry.partition->over_subscribe->rows, 1);
  if (*scene.cluster.site().preempt.type == PreemptType::Qos) {
    rows = attempt.sharing != Sharing::Shared ? 1 : rows + (attempt.suspends ? 1 : 0);
  }
  attempt.avoid = Try::Avoid::Row;
  for (attempt.row = 0; attempt.row < rows; ++attempt.row) {
    if (auto placement = choose_near_gres(scene, entry, nodes, attempt)) return placement;
  }
  return std::nullopt;
}

// Where it must share, select/linear first looks for a job of the same size to share with.
std::optional<Placement> place_on_mate(const Scene& scene, const Entry& entry, const Bits& nodes,
                                       const Try& attempt) {
  std::optional<Placement> best;
  Count oldest = kUnlimited;
  for (const Allocation* other : scene.cluster.allocations()) {
    if (other->suspended || other->job().number > oldest || !other->nodes.within(nodes) ||
        other->charge[kNode] != entry.demand.wanted_nodes) {
      continue;
    }
    if (auto placement = choose(scene, entry, other->nodes, attempt)) {
      best = std::move(placement);
      oldest = other->job().number;
    }
  }
  return best;
}

// select/linear tries nodes with the fewest jobs first.
std::optional<Placement> place_on_whole_nodes(const Scene& scene, const Entry& entry,
                                              const Bits& nodes, Try attempt) {
  const Count most = entry.unshared ? 0 : entry.partition->over_subscribe->rows - 1;
  for (const Count fewest = attempt.mates;; ++attempt.mates) {
    std::optional<Placement> placement;
    if (attempt.mates > fewest) placement = place_on_mate(scene, entry, nodes, attempt);
    if (!placement) placement = choose(scene, entry, nodes, attempt);
    if (placement || attempt.mates >= most) return placement;
  }
}

std::optional<Placement> place_among(const Scene& scene, const Entry& entry, const Bits& nodes,
                                     Try attempt) {
  const Site& site = scene.cluster.site();
  if (nodes.count() < entry.demand.min_nodes) return std::nullopt;
  if (*site.select.type == SelectType::Linear) {
    return place_on_whole_nodes(scene, entry, nodes, attempt);
  }
  std::optional<Placement> placement = choose_near_gres(scene, entry, nodes, attempt);
  if (placement || scene.empty || scene.blind) return placement;
  if (!*site.preempt.gang && attempt.sharing != Sharing::Shared) return placement;
  return place_on_used_cores(scene, entry, nodes, attempt);
}

}  // namespace

Bits Placement::nodes(int cluster_size) const {
  Bits result(cluster_size);
  for (const Offer& pick : picks) result.assign(pick.begin, pick.end, true);
  return result;
}

bool may_share_cores(const Site& site, const Entry& entry) {
  return *site.preempt.gang || entry.sharing == Sharing::Shared;
}

Bits nodes_with_room(const Cluster& cluster, const Entry& entry, Bits nodes) {
  const Site& site = cluster.site();
  if (may_share_cores(site, entry)) return nodes;
  const Demand& demand = entry.demand;
  const bool fills = std::all_of(demand.classes.begin(), demand.classes.end(), [&](NodeClassId id) {
    return demand.takes_all_cpus || demand.min_cpus_per_node >= site.node_classes[id].usable_cpus();
  });
  nodes -= fills ? cluster.busy() : cluster.full();
  return nodes;
}

std::optional<Placement> place(const Scene& scene, const Entry& entry, const Bits& nodes,
                               Try attempt) {
  if (entry.demand.class_choices.empty()) return place_among(scene, entry, nodes, attempt);
  for (const std::vector<NodeClassId>& classes : entry.demand.class_choices) {
    auto placement = place_among(scene, entry, scene.cluster.nodes_of(classes) & nodes, attempt);
    if (placement) return placement;
  }
  return std::nullopt;
}

std::optional<Claim> claim_alone(const Cluster& cluster, const Entry& entry, const Bits& nodes) {
  const Scene scene{.cluster = cluster, .empty = true};
  const auto placement = place(scene, entry, nodes, first_try(entry));
  if (!placement) return std::nullopt;
  return claim_of(scene, entry, *placement);
}

const std::optional<Claim>& claim_alone(const Cluster& cluster, const Entry& entry) {
  if (!entry.tried_alone) entry.alone = claim_alone(cluster, entry, *entry.eligible);
  entry.tried_alone = true;
  return entry.alone;
}

}  // namespace sverify::scheduler

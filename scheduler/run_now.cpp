#include "scheduler/run_now.h"

#include <algorithm>
#include <map>

namespace sverify::scheduler {
namespace {

// SEL-9: the sets of nodes that are added one after the other. Without sharing or preemption,
// equal weights are not merged, and each NodeName line is a set.
std::vector<Bits> sets_by_weight(const Cluster& cluster, const Entry& entry, const Bits* favoured) {
  const Site& site = cluster.site();
  const bool by_line = entry.unshared && *site.preempt.type == PreemptType::None;
  std::map<std::pair<Count, int>, std::vector<NodeClassId>> classes;
  for (const NodeClassId id : entry.demand.classes) {
    const NodeClass& node = site.node_classes[id];
    classes[{*node.weight, by_line && node.origin ? node.origin->line : 0}].push_back(id);
  }
  std::vector<Bits> sets;
  for (const auto& [key, members] : classes) {
    Bits nodes = cluster.nodes_of(members);
    if (favoured != nullptr) sets.push_back(nodes & *favoured);
    sets.push_back(std::move(nodes));
  }
  return sets;
}

std::optional<Placement> place_on_lightest(const Cluster& cluster, const Entry& entry,
                                           const Bits& open, const Bits* favoured) {
  std::vector<Bits> sets = sets_by_weight(cluster, entry, favoured);
  Bits nodes = entry.required ? *entry.required & open : Bits(cluster.size());
  for (std::size_t i = 0; i + 1 < sets.size(); ++i) {
    nodes |= sets[i] &= open;
    if (nodes.count() < entry.demand.wanted_nodes) continue;
    if (auto placement = place(Scene{cluster}, entry, nodes, first_try(entry))) return placement;
  }
  return std::nullopt;
}

}  // namespace

Bits open_nodes(const Cluster& cluster, const Entry& entry, const Bits& usable) {
  Bits open = usable - cluster.unshared();
  if (entry.unshared && *cluster.site().preempt.type == PreemptType::None) open -= cluster.busy();
  if (cluster.has_owners(entry)) open -= cluster.foreign_to(entry);
  return open;
}

void add_exclusive_victims(const Allocations& candidates, const Bits& usable, Bits& open) {
  for (const Allocation* candidate : candidates) {
    if (candidate->entry->unshared && !candidate->suspended) open |= candidate->nodes & usable;
  }
}

std::optional<Selection> select_now(const Cluster& cluster, const Entry& entry, const Bits& usable,
                                    const Allocations& candidates, const Bits* favoured) {
  const Site& site = cluster.site();
  Bits open = open_nodes(cluster, entry, usable);
  add_exclusive_victims(candidates, usable, open);
  Try attempt = first_try(entry);
  const bool weighs_itself = *site.select.type == SelectType::ConsTres;
  if (weighs_itself) attempt.favoured = favoured;

  const Bits roomy = nodes_with_room(cluster, entry, open);
  if (auto placement = place(Scene{cluster}, entry, roomy, attempt)) {
    if (!weighs_itself && (entry.demand.classes.size() > 1 || favoured != nullptr)) {
      if (auto lighter = place_on_lightest(cluster, entry, roomy, favoured)) placement = lighter;
    }
    return Selection{std::move(*placement)};
  }
  if (candidates.empty()) return std::nullopt;
  return select_victims(cluster, entry, open, attempt, candidates);
}

}  // namespace sverify::scheduler

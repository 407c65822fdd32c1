#include "scheduler/live/lack.h"

#include <algorithm>

#include "scheduler/reservations.h"
#include "scheduler/run_now.h"

namespace sverify::scheduler {
namespace {

// For a node that offers the job nothing.
Lack shortage_on(const State& state, const Entry& entry, const Segment& segment) {
  const Demand& demand = entry.demand;
  const NodeClass& node = state.site.node_classes[segment.node_class];
  std::vector<GresRequest> wanted = demand.gres;
  if (demand.gpus) wanted.push_back({demand.gpus->name, demand.gpus->type, 1});
  for (const GresRequest& request : wanted) {
    Count free = 0;
    for (std::size_t device = 0; device < node.gres.size(); ++device) {
      if (serves(node.gres[device], request))
        free += free_devices(Scene{state.cluster}, segment, device);
    }
    if (free < request.count) return Lack::Gres;
  }
  if (demand.takes_all_cpus) return Lack::NotEmpty;
  const auto share = share_on(state.site, entry.partition_id(), demand, node,
                              demand.min_cpus_per_node, demand.gpus ? 1 : 0);
  if (!share) return Lack::Unsuitable;
  if (share->cores > node.usable_cores() - segment.cores) return Lack::Cpus;
  const bool short_of_memory = share->memory > node.usable_memory() - segment.memory;
  return demand.tracks_memory && short_of_memory ? Lack::Memory : Lack::Other;
}

}  // namespace

Bits nodes_in_reach(const State& state, const Entry& entry) {
  Bits nodes = *entry.eligible & state.cluster.up();
  apply_reservations(state.site, *entry.job, kNever, -kNever, nodes);
  return nodes;
}

Bits nodes_unreserved(const State& state, const Entry& entry) {
  Bits nodes = *entry.eligible & state.cluster.up();
  apply_reservations(state.site, *entry.job, 0, span_of(*entry.time_limit), nodes);
  return nodes;
}

std::vector<Lack> lacks_of(const State& state, const Entry& entry) {
  const Cluster& cluster = state.cluster;
  const Bits in_reach = nodes_in_reach(state, entry);
  const Bits usable = nodes_unreserved(state, entry);
  const Bits owned = cluster.has_owners(entry) ? cluster.foreign_to(entry) : Bits(cluster.size());
  const bool only_named = entry.required && entry.required->count() >= entry.demand.max_nodes;
  Bits offered(cluster.size());
  for (const Offer& offer :
       offers(Scene{cluster}, entry, open_nodes(cluster, entry, in_reach), first_try(entry))) {
    offered.assign(offer.begin, offer.end, true);
  }
  std::vector<Lack> lacks(cluster.size(), Lack::Unsuitable);
  for (const Segment& segment : cluster.segments()) {
    for (NodeId node = segment.begin; node < segment.end; ++node) {
      if (!entry.eligible->test(node) || (only_named && !entry.required->test(node))) continue;
      if (!cluster.up().test(node)) {
        lacks[node] = Lack::Down;
      } else if (!in_reach.test(node)) {
        continue;
      } else if (offered.test(node)) {
        lacks[node] = usable.test(node) ? Lack::None : Lack::Reserved;
      } else {
        lacks[node] = owned.test(node) ? Lack::Owned : shortage_on(state, entry, segment);
      }
    }
  }
  return lacks;
}

}  // namespace sverify::scheduler

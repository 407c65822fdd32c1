#include "scheduler/layout.h"

#include <algorithm>

namespace sverify::scheduler {
namespace {

// A pick, whose `cpus` and `gpus` are bounds, with what each of its nodes is given.
struct Portion {
  Offer pick;
  Count cpus = 0;
  Count gpus = 0;
};

// Hands out `left` in node order and in whole steps, at most `room(portion)` more to a node.
// Splits a portion where its nodes come to differ. Gives what is left over.
template <class RoomOf>
Count hand_out(std::vector<Portion>& portions, Count Portion::*amount, Count left, Count step,
               RoomOf room) {
  for (std::size_t i = 0; i < portions.size() && left >= step; ++i) {
    const Count each = std::min(room(portions[i]), left) / step * step;
    if (each <= 0) continue;
    const Count nodes = std::min(portions[i].pick.size(), left / each);
    if (nodes < portions[i].pick.size()) {
      Portion rest = portions[i];
      rest.pick.begin = portions[i].pick.end = portions[i].pick.begin + nodes;
      portions.insert(portions.begin() + i + 1, rest);
    }
    portions[i].*amount += each;
    left -= each * nodes;
  }
  return left;
}

std::vector<Portion> portions_of(const Demand& demand, const Placement& placement) {
  std::vector<Portion> portions;
  Count gpus = demand.gpus ? demand.gpus->count : 0;
  const Count step = std::max<Count>(demand.gpus_per_task, 1);
  for (const Offer& pick : placement.picks) {
    portions.push_back({pick, 0, demand.gpus ? step : 0});
    gpus -= pick.size() * step;
  }
  hand_out(portions, &Portion::gpus, gpus, step,
           [](const Portion& portion) { return portion.pick.gpus - portion.gpus; });
  Count cpus = demand.min_cpus;
  for (Portion& portion : portions) {
    const Count for_gpus = demand.gpus_per_task > 0 ? portion.gpus / step * demand.cpus_per_task
                                                    : portion.gpus * demand.cpus_per_gpu;
    portion.cpus = std::min(portion.pick.cpus, std::max(demand.min_cpus_per_node, for_gpus));
    cpus -= portion.cpus * portion.pick.size();
  }
  cpus =
      hand_out(portions, &Portion::cpus, cpus, demand.cpus_per_task, [&](const Portion& portion) {
        const Count tasks = std::min(demand.max_tasks_per_node, portion.pick.cpus);
        return std::min(portion.pick.cpus, tasks * demand.cpus_per_task) - portion.cpus;
      });
  // Slurm counts CPUs when it picks nodes, so a last task may have to make do with scraps.
  hand_out(portions, &Portion::cpus, cpus, 1,
           [](const Portion& portion) { return portion.pick.cpus - portion.cpus; });
  return portions;
}

NodeDemand share_of(const Site& site, const Entry& entry, const Portion& portion) {
  const NodeClass& node = site.node_classes[portion.pick.segment->node_class];
  auto share = share_on(site, entry.partition_id(), entry.demand, node, portion.cpus, portion.gpus);
  // A job of a snapshot may hold what today's settings would not give it.
  return share ? std::move(*share)
               : NodeDemand{ceil_div(portion.cpus, node.cpus_per_core()), portion.cpus};
}

void add_to_claim(const Site& site, Claim& claim, const Offer& pick, const NodeDemand& share) {
  const TresVector each = node_charge(site, site.node_classes[pick.segment->node_class], share);
  for (std::size_t tres = 0; tres < each.size(); ++tres) {
    claim.charge[tres] += each[tres] * pick.size();
  }
  claim.nodes.assign(pick.begin, pick.end, true);
}

// Typed requests go first, so that an untyped one does not take their devices.
std::vector<Count> pick_devices(const Scene& scene, const Segment& segment,
                                std::vector<GresRequest> requests, const Bits& open) {
  if (requests.empty()) return {};
  const NodeClass& node = scene.cluster.site().node_classes[segment.node_class];
  std::vector<Count> taken(node.gres.size());
  std::stable_partition(requests.begin(), requests.end(),
                        [](const GresRequest& request) { return !request.type.empty(); });
  for (GresRequest& request : requests) {
    for (const bool near_only : {open.size() > 0, false}) {
      for (std::size_t i = 0; i < node.gres.size() && request.count > 0; ++i) {
        if (!serves(node.gres[i], request)) continue;
        if (near_only && !cores_near(node, node.gres[i]).overlaps(open)) continue;
        const Count count =
            std::clamp<Count>(free_devices(scene, segment, i) - taken[i], 0, request.count);
        taken[i] += count;
        request.count -= count;
      }
    }
  }
  return taken;
}

// Moves cores from `open` to `taken`: one-CPU tasks go round the sockets, larger ones fill them.
void take_cores(const NodeClass& node, const Demand& demand, Bits open, Bits& taken, Count total) {
  open -= taken;
  Count left = total - taken.count();
  const auto take_from = [&](Count socket, Count count) {
    const int end = (socket + 1) * node.cores_per_socket;
    for (int core = open.next(socket * node.cores_per_socket);
         core < end && count-- > 0 && left > 0; core = open.next(core)) {
      open.reset(core);
      taken.set(core);
      --left;
    }
  };
  const bool in_blocks = demand.unit != AllocationUnit::Core;
  const Count per_task = ceil_div(demand.cpus_per_task, cpus_per_core(demand, node));
  for (Count socket = 0; socket < node.sockets && (in_blocks || demand.cpus_per_task > 1);
       ++socket) {
    const Count free =
        open.count(socket * node.cores_per_socket, (socket + 1) * node.cores_per_socket);
    take_from(socket, in_blocks ? free : free - free % per_task);
  }
  while (left > 0 && open.any()) {
    for (Count socket = 0; socket < node.sockets; ++socket) take_from(socket, 1);
  }
}

Bits pick_cores(const NodeClass& node, const Demand& demand, const Holding& holding,
                const Bits& open, bool binds) {
  Bits taken(open.size());
  if (binds) {
    Bits near(open.size());
    for (std::size_t i = 0; i < holding.gres.size(); ++i) {
      if (holding.gres[i] == 0) continue;
      const Bits cores = cores_near(node, node.gres[i]) & open;
      if (cores.any() && !cores.overlaps(taken) && taken.count() < holding.core_count) {
        taken.set(cores.next(0));
      }
      near |= cores;
    }
    take_cores(node, demand, near, taken, holding.core_count);
  }
  take_cores(node, demand, open, taken, holding.core_count);
  return taken;
}

std::vector<GresRequest> typed_gres(const Site& site, const Holding& holding) {
  std::vector<GresRequest> gres;
  for (std::size_t i = 0; i < holding.gres.size(); ++i) {
    if (holding.gres[i] == 0) continue;
    const Gres& device = site.class_of(holding.begin).gres[i];
    if (gres.empty() || gres.back().name != device.name || gres.back().type != device.type) {
      gres.push_back({device.name, device.type, 0});
    }
    gres.back().count += holding.gres[i];
  }
  return gres;
}

}  // namespace

std::unique_ptr<Allocation> lay_out(const Scene& scene, const Entry& entry,
                                    const Placement& placement) {
  const Site& site = scene.cluster.site();
  const bool linear = *site.select.type == SelectType::Linear;
  const Try& found_by = placement.found_by;
  auto allocation = std::make_unique<Allocation>();
  allocation->entry = &entry;
  allocation->charge.resize(site.tres->size());
  allocation->nodes = Bits(scene.cluster.size());
  allocation->shares_cores = found_by.avoid != Try::Avoid::AllJobs;
  for (const Portion& portion : portions_of(entry.demand, placement)) {
    const Segment& segment = *portion.pick.segment;
    NodeDemand share = share_of(site, entry, portion);
    const Scene vacant{.cluster = scene.cluster, .empty = true};
    const Scene& seen = entry.demand.takes_all_cpus ? vacant : scene;
    const Bits open =
        scene.cluster.names_cores() ? open_cores(seen, entry, segment, found_by) : Bits();
    Holding holding{
        .begin = portion.pick.begin,
        .end = portion.pick.end,
        .cpus = share.cpus,
        .core_count = share.cores,
        .memory = entry.demand.tracks_memory ? share.memory : 0,
        .gres = pick_devices(scene, segment, linear ? entry.demand.gres : share.gres, open)};
    if (scene.cluster.names_cores()) {
      holding.cores = pick_cores(site.node_classes[segment.node_class], entry.demand, holding, open,
                                 found_by.binds);
      holding.core_count = holding.cores.count();
    }
    // select/linear tests limits against a node's GRES, but records no use of them.
    share.gres = typed_gres(site, holding);
    if (linear) share.gres.clear();
    add_to_claim(site, *allocation, portion.pick, share);
    allocation->holdings.push_back(std::move(holding));
  }
  allocation->first_node = allocation->holdings.front().begin;
  allocation->last_node = allocation->holdings.back().end - 1;
  allocation->charge =
      job_charge(site, entry.partition_id(), entry.demand, std::move(allocation->charge));
  return allocation;
}

std::unique_ptr<Allocation> lay_out(const Scene& scene, const Entry& entry,
                                    const std::vector<NodeShare>& shares) {
  const Cluster& cluster = scene.cluster;
  const Site& site = cluster.site();
  auto allocation = std::make_unique<Allocation>();
  allocation->entry = &entry;
  allocation->charge.resize(site.tres->size());
  allocation->nodes = Bits(cluster.size());
  for (const NodeShare& share : shares) {
    const Segment& segment = cluster.segments()[cluster.segment_at(share.node)];
    const NodeClass& node = site.node_classes[segment.node_class];
    Holding holding{
        .begin = share.node,
        .end = share.node + 1,
        .cpus = share.cpus,
        .core_count = std::min(ceil_div(share.cpus, node.cpus_per_core()), node.usable_cores()),
        .memory = entry.demand.tracks_memory ? share.memory : 0,
        .gres = pick_devices(scene, segment, share.gres, {})};
    if (cluster.names_cores()) {
      Bits open = open_cores(scene, entry, segment, {});
      if (open.count() < holding.core_count && may_share_cores(site, entry)) {
        allocation->shares_cores = true;
        open = open_cores(Scene{.cluster = cluster, .empty = true}, entry, segment, {});
      }
      holding.cores = pick_cores(node, entry.demand, holding, open, true);
    }
    add_to_claim(site, *allocation, {holding.begin, holding.end, &segment},
                 {holding.core_count, share.cpus, share.memory, typed_gres(site, holding)});
    allocation->holdings.push_back(std::move(holding));
  }
  allocation->first_node = shares.front().node;
  allocation->last_node = shares.back().node;
  allocation->charge =
      job_charge(site, entry.partition_id(), entry.demand, std::move(allocation->charge));
  return allocation;
}

Claim claim_of(const Scene& scene, const Entry& entry, const Placement& placement) {
  const Site& site = scene.cluster.site();
  Claim claim{TresVector(site.tres->size()), Bits(scene.cluster.size())};
  for (const Portion& portion : portions_of(entry.demand, placement)) {
    add_to_claim(site, claim, portion.pick, share_of(site, entry, portion));
  }
  claim.charge = job_charge(site, entry.partition_id(), entry.demand, std::move(claim.charge));
  return claim;
}

std::vector<NodeShare> shares_of(const Site& site, const Allocation& allocation) {
  std::vector<NodeShare> shares;
  shares.reserve(allocation.nodes.count());
  for (const Holding& holding : allocation.holdings) {
    NodeShare share{kNone, holding.cpus, holding.memory, typed_gres(site, holding)};
    for (share.node = holding.begin; share.node < holding.end; ++share.node) {
      shares.push_back(share);
    }
  }
  return shares;
}

}  // namespace sverify::scheduler

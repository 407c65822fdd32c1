#include "scheduler/offer.h"

#include <algorithm>

namespace sverify::scheduler {
namespace {

constexpr Count kWeightStep = 256;  // leaves room for the GPUs near free cores (SEL-11)

bool wants_gres(const Demand& demand) { return !demand.gres.empty() || demand.gpus; }

bool wants(const Demand& demand, const Gres& device) {
  return (demand.gpus && serves(device, *demand.gpus)) ||
         std::any_of(demand.gres.begin(), demand.gres.end(),
                     [&](const GresRequest& request) { return serves(device, request); });
}

// The GPUs that the job needs on every node.
Count least_gpus(const Demand& demand) {
  Count gpus = 0;
  for (const GresRequest& request : demand.gres) gpus += request.name == "gpu" ? request.count : 0;
  return std::max<Count>(gpus, demand.gpus ? 1 : 0);
}

// Works out one job's offer on one segment.
class Room {
 public:
  Room(const Scene& scene, const Entry& entry, const Segment& segment, const Try& attempt)
      : scene_(scene),
        site_(scene.cluster.site()),
        entry_(entry),
        demand_(entry.demand),
        segment_(segment),
        node_(site_.node_classes[segment.node_class]),
        try_(attempt) {}

  bool fill(Offer& offer) const {
    if (is_crowded()) return false;
    offer.weight = *node_.weight * kWeightStep + kWeightStep - 1;
    if (scene_.owners && has_foreign_tenant()) return false;
    const bool linear = *site_.select.type == SelectType::Linear;
    if (!(linear ? fill_whole_node(offer) : fill_cores(offer))) return false;
    if (wants_gres(demand_) && !fill_gres(offer)) return false;
    if (demand_.tracks_memory) offer.cpus = cpus_with_memory(offer.cpus);
    if (wants_gres(demand_) && *site_.select.type == SelectType::ConsTres) {
      offer.cpus = cpus_for_tasks(offer);
    }
    return offer.cpus >= demand_.min_cpus_per_node && offer.cpus > 0 &&
           (linear || demand_.max_nodes > 1 || offer.cpus >= demand_.min_cpus);
  }

  Bits open_cores() const {
    Bits cores = usable_cores();
    Bits own(cores.size());
    for (const Tenant& tenant : segment_.tenants) {
      if (!in_the_way(*tenant.allocation)) continue;
      cores -= tenant.holding->cores;
      if (in_own_partition(*tenant.allocation)) own |= tenant.holding->cores;
    }
    for (Count socket = 0; socket < node_.sockets; ++socket) trim_socket(cores, own, socket);
    return try_.binds && !demand_.takes_all_cpus ? near_devices(cores) : cores;
  }

 private:
  // Most nodes that fail do so for want of cores, which a few tenants are enough to show.
  bool is_crowded() const {
    if (scene_.cluster.names_cores() || scene_.staggered || demand_.unit == AllocationUnit::Node) {
      return false;
    }
    Count spare = node_.usable_cpus() - demand_.min_cpus_per_node;
    const Count per_core = node_.cpus_per_core();
    if (scene_.is_actual()) return spare < segment_.cores * per_core;
    for (auto tenant = segment_.tenants.rbegin(); tenant != segment_.tenants.rend(); ++tenant) {
      if (!scene_.on_cores(*tenant->allocation)) continue;
      spare -= tenant->holding->core_count * per_core;
      if (spare < 0) return true;
    }
    return false;
  }

  // cons_res binds a device to the very cores of its Cores=, cons_tres to their sockets.
  Bits cores_of(const Gres& device) const {
    if (*site_.select.type != SelectType::ConsRes || device.cores->empty())
      return cores_near(node_, device);
    return Bits::of(static_cast<int>(node_.cores()), *device.cores);
  }

  // SEL-13. cons_tres takes the sockets with the most free cores, until they have enough devices.
  Bits near_devices(const Bits& cores) const {
    std::vector<std::pair<Bits, Count>> groups;
    for (std::size_t i = 0; i < node_.gres.size(); ++i) {
      const Count free = wants(demand_, node_.gres[i]) ? free_devices(scene_, segment_, i) : 0;
      if (free > 0) groups.emplace_back(cores_of(node_.gres[i]) & cores, free);
    }
    std::stable_sort(groups.begin(), groups.end(), [](const auto& one, const auto& other) {
      return one.first.count() > other.first.count();
    });
    Count missing = demand_.gpus ? demand_.gpus->count : 0;
    for (const GresRequest& request : demand_.gres) missing += request.count;
    if (*site_.select.type != SelectType::ConsTres || demand_.gres.size() > 1) missing = kUnlimited;
    Bits near(cores.size());
    for (const auto& [group, devices] : groups) {
      if (missing > 0) near |= group;
      missing -= devices;
    }
    return near;
  }

  // cons_tres offers a job with GRES no more CPUs than its tasks on the node could use.
  Count cpus_for_tasks(const Offer& offer) const {
    Count tasks = std::min(demand_.max_tasks_per_node, offer.cpus / demand_.cpus_per_task);
    const Request& request = entry_.job->request();
    if (request.tasks && demand_.max_nodes == 1) tasks = demand_.tasks;
    if (request.tasks && demand_.tasks == demand_.min_nodes) tasks = 1;
    const Count for_gpus =
        std::min(offer.gpus, demand_.gpus ? demand_.gpus->count : 0) * demand_.cpus_per_gpu;
    return std::min(offer.cpus,
                    std::max({tasks * demand_.cpus_per_task, demand_.min_cpus_per_node, for_gpus}));
  }

  bool in_own_partition(const Allocation& other) const {
    return other.entry->partition == entry_.partition;
  }

  bool in_the_way(const Allocation& other) const {
    if (!scene_.on_cores(other)) return false;
    if (try_.avoid == Try::Avoid::AllJobs) return true;
    const Count tier = other.entry->tier();
    if (*site_.preempt.type == PreemptType::PartitionPrio &&
        (tier > entry_.tier() || other.exempt ||
         *other.entry->partition->preempt_mode == PreemptMode::Off)) {
      return true;
    }
    if (try_.avoid == Try::Avoid::Tiers) return try_.floor <= tier && tier <= entry_.tier();
    return try_.avoid == Try::Avoid::Row && in_own_partition(other) && other.row == try_.row;
  }

  bool has_foreign_tenant() const {
    return std::any_of(segment_.tenants.begin(), segment_.tenants.end(), [&](const Tenant& tenant) {
      const Allocation& other = *tenant.allocation;
      return scene_.on_cores(other) && other.job().user != entry_.job->user &&
             (demand_.owns_node || other.entry->demand.owns_node);
    });
  }

  // SEL-6
  bool clashes_with(const Allocation& other) const {
    const Sharing theirs = other.entry->sharing;
    if (theirs == Sharing::WholeNode || try_.sharing == Sharing::WholeNode) return true;
    if (try_.sharing == Sharing::Shared) return theirs == Sharing::OneRow;
    if (in_own_partition(other)) return false;
    if (theirs != Sharing::Shared && has(site_.release, Behaviour::SharingNeedsASharingJob)) {
      return false;
    }
    return other.entry->partition->over_subscribe->rows + (try_.suspends ? 1 : 0) > 1;
  }

  // Withheld cores are the last ones of each socket in turn (SEL-12).
  Bits usable_cores() const {
    Bits cores(static_cast<int>(node_.cores()));
    cores.assign(0, cores.size(), true);
    for (Count i = 0; i < node_.cores() - node_.usable_cores(); ++i) {
      const Count socket = node_.sockets - 1 - i % node_.sockets;
      cores.reset((socket + 1) * node_.cores_per_socket - 1 - i / node_.sockets);
    }
    return cores;
  }

  void trim_socket(Bits& cores, const Bits& own, Count socket) const {
    const int begin = socket * node_.cores_per_socket;
    const int end = begin + node_.cores_per_socket;
    Count keep = *entry_.partition->max_cpus_per_socket / node_.cpus_per_core();
    keep -= own.count(begin, end);
    if (demand_.unit == AllocationUnit::Socket) {
      // Where its partition has a job on the node, Slurm overlooks those of other partitions.
      const Bits used = own.any() ? own : usable_cores() - cores;
      if (used.count(begin, end) > 0) keep = 0;
    }
    if (keep >= node_.cores_per_socket) return;
    for (int core = begin; core < end; ++core) {
      if (cores.test(core) && keep-- <= 0) cores.reset(core);
    }
  }

  bool fill_whole_node(Offer& offer) const {
    const Count mates = scene_.peak(segment_, [&](const Tenant& tenant) -> Count {
      const Allocation& other = *tenant.allocation;
      if (other.suspended || !scene_.on_cores(other)) return 0;
      return other.entry->unshared ? try_.mates + 1 : 1;
    });
    offer.free_cpus = node_.usable_cpus();
    const Count tasks = offer.free_cpus / demand_.cpus_per_task;
    offer.cpus = std::max(std::min(tasks, demand_.max_tasks_per_node) * demand_.cpus_per_task,
                          std::min(offer.free_cpus, demand_.min_cpus_per_node));
    return mates <= try_.mates;
  }

  bool fill_cores(Offer& offer) const {
    bool by_name = try_.binds || demand_.unit == AllocationUnit::Socket ||
                   *entry_.partition->max_cpus_per_socket < kUnlimited;
    // Where no cores are shared, only whole-node jobs clash, and counting cores shows that too.
    for (const Tenant& tenant : segment_.tenants) {
      if (!scene_.cluster.names_cores()) break;
      const Allocation& other = *tenant.allocation;
      if (!scene_.blind && scene_.on_cores(other) && clashes_with(other)) return false;
      if (demand_.takes_all_cpus && scene_.present(other) && !tenant.holding->gres.empty()) {
        return false;
      }
      by_name |= other.shares_cores;
    }
    const Count cores = by_name && scene_.cluster.names_cores()
                            ? open_cores().count()
                            : node_.usable_cores() - cores_in_use();
    if (cores <= 0 || (demand_.takes_all_cpus && cores < whole_node())) return false;
    offer.free_cpus = cores * node_.cpus_per_core();
    const Count allowed = cpus_allowed();
    if (demand_.takes_all_cpus && allowed < offer.free_cpus) return false;
    offer.cpus = std::min(cores * cpus_per_core(demand_, node_), allowed);
    return true;
  }

  // Once Slurm knows that a whole-node job fits somewhere clear of the jobs that it may not
  // displace, it takes a node to be whole without their cores, and may put the job on top of them.
  Count whole_node() const {
    if (try_.avoid != Try::Avoid::Tiers && try_.avoid != Try::Avoid::Row)
      return node_.usable_cores();
    const Try protected_only{.avoid = Try::Avoid::Unpreemptable};
    return Room(scene_, entry_, segment_, protected_only).open_cores().count();
  }

  template <class Counts>
  Count cores_held(Counts counts) const {
    return scene_.peak(segment_, [&](const Tenant& tenant) {
      const Allocation& other = *tenant.allocation;
      return in_the_way(other) && counts(*other.entry) ? tenant.holding->core_count : 0;
    });
  }

  Count cores_in_use() const {
    if (scene_.is_actual() && !scene_.cluster.names_cores()) return segment_.cores;
    return cores_held([](const Entry&) { return true; });
  }

  // SEL-7, and RestrictedCoresPerGPU (SEL-12).
  Count cpus_allowed() const {
    Count allowed = *entry_.partition->max_cpus_per_node;
    if (allowed < kUnlimited) {
      allowed -= node_.cpus_per_core() * cores_held([&](const Entry& other) {
                   return other.partition == entry_.partition;
                 });
    }
    if (*node_.restricted_cores_per_gpu > 0 && least_gpus(demand_) == 0) {
      const Count open =
          node_.usable_cores() - *node_.restricted_cores_per_gpu * node_.gres_count("gpu") -
          cores_held([](const Entry& other) { return least_gpus(other.demand) == 0; });
      allowed = std::min(allowed, open * node_.cpus_per_core());
    }
    return allowed;
  }

  Count devices_for(const GresRequest& request) const {
    Count total = 0;
    for (std::size_t i = 0; i < node_.gres.size(); ++i) {
      const Gres& device = node_.gres[i];
      if (!serves(device, request)) continue;
      if (try_.binds && !device.cores->empty() && !cores_of(device).overlaps(open_cores())) {
        continue;
      }
      total += free_devices(scene_, segment_, i);
    }
    return total;
  }

  bool fill_gres(Offer& offer) const {
    Count near = 0;
    for (const GresRequest& request : demand_.gres) {
      const Count free = devices_for(request);
      if (free < request.count) return false;
      if (request.name == "gpu") near += demand_.takes_all_cpus ? free : request.count;
    }
    if (demand_.gpus) {
      offer.gpus = devices_for(*demand_.gpus);
      if (demand_.cpus_per_gpu > 0) {
        offer.gpus = std::min(offer.gpus, offer.cpus / demand_.cpus_per_gpu);
      }
      if (demand_.tracks_memory && demand_.memory.per == MemoryDemand::Per::Gpu) {
        offer.gpus =
            std::min(offer.gpus, free_memory() / std::max<Count>(demand_.memory.amount, 1));
      }
      if (demand_.gpus_per_task > 0) {
        const Count tasks =
            std::min(offer.gpus / demand_.gpus_per_task, offer.cpus / demand_.cpus_per_task);
        offer.gpus = tasks * demand_.gpus_per_task;
        offer.cpus = tasks * demand_.cpus_per_task;
      }
      if (offer.gpus <= 0) return false;
      near += std::min(offer.gpus, demand_.gpus->count);
    }
    if (*site_.select.type == SelectType::ConsTres) offer.weight -= std::min(near, kWeightStep - 1);
    return true;
  }

  Megabytes free_memory() const {
    if (scene_.is_actual()) return node_.usable_memory() - segment_.memory;
    return node_.usable_memory() -
           scene_.peak(segment_, [](const Tenant& tenant) { return tenant.holding->memory; });
  }

  // DEM-4, DEM-7, DEM-9
  Count cpus_with_memory(Count cpus) const {
    const Megabytes free = free_memory();
    const Megabytes amount = demand_.memory.amount;
    if (demand_.free_memory_per_gpu * least_gpus(demand_) > free) return 0;
    switch (demand_.memory.per) {
      case MemoryDemand::Per::AllOfNode:
        return free == node_.usable_memory() ? cpus : 0;
      case MemoryDemand::Per::Node:
        return amount <= free ? cpus : 0;
      case MemoryDemand::Per::Gpu: {
        const Count gpus = demand_.takes_all_cpus ? node_.gres_count("gpu") : least_gpus(demand_);
        return amount * gpus <= free ? cpus : 0;
      }
      case MemoryDemand::Per::Cpu:
        break;
    }
    const Count per_core = cpus_per_core(demand_, node_);
    const Count charged = std::min(node_.cpus_per_core(), demand_.memory_threads);
    if (demand_.takes_all_cpus) return amount * node_.usable_cores() * charged <= free ? cpus : 0;
    if (charged > per_core) cpus = std::min(cpus, free / (amount * charged) * per_core);
    if (amount * cpus > free) {
      const Count step = demand_.unit == AllocationUnit::Socket ? per_core * node_.cores_per_socket
                         : demand_.unit == AllocationUnit::Core ? per_core
                                                                : 1;
      cpus -= ceil_div(cpus - std::max<Megabytes>(free, 0) / amount, step) * step;
    }
    return cpus - cpus % demand_.cpus_per_task;
  }

  const Scene& scene_;
  const Site& site_;
  const Entry& entry_;
  const Demand& demand_;
  const Segment& segment_;
  const NodeClass& node_;
  const Try& try_;
};

// The end of the stretch from `node` on over which the set does not change.
NodeId same_until(const Bits* set, NodeId node) { return set->next(node, !set->test(node)); }

}  // namespace

std::vector<Offer> offers(const Scene& scene, const Entry& entry, const Bits& nodes,
                          const Try& attempt) {
  std::vector<Offer> result;
  const std::vector<Segment>& segments = scene.cluster.segments();
  std::size_t index = 0;
  NodeId run_end = 0;
  for (NodeId node = nodes.next(0); node < nodes.size();) {
    // No segment is shorter than a node.
    const auto first = segments.begin() + index;
    const auto most = std::min<std::ptrdiff_t>(node - first->begin + 1, segments.end() - first);
    index = std::partition_point(first, first + most,
                                 [&](const Segment& other) { return other.end <= node; }) -
            segments.begin();
    if (run_end <= node) run_end = nodes.next(node, false);
    const Segment& segment = segments[index];
    Offer offer{node, std::min(segment.end, run_end), &segment};
    if (!Room(scene, entry, segment, attempt).fill(offer)) {
      node = nodes.next(segment.end);
      continue;
    }
    if (entry.required) {
      offer.end = std::min(offer.end, same_until(&*entry.required, node));
      offer.required = entry.required->test(node);
    }
    if (attempt.favoured != nullptr) {
      offer.end = std::min(offer.end, same_until(attempt.favoured, node));
      offer.weight += attempt.favoured->test(node) ? 0 : kWeightStep;
    }
    result.push_back(offer);
    node = nodes.next(offer.end);
  }
  return result;
}

Bits open_cores(const Scene& scene, const Entry& entry, const Segment& segment,
                const Try& attempt) {
  return Room(scene, entry, segment, attempt).open_cores();
}

Count free_devices(const Scene& scene, const Segment& segment, std::size_t device) {
  const Gres& gres = scene.cluster.site().node_classes[segment.node_class].gres[device];
  if (gres.no_consume) return gres.count;
  return gres.count - scene.peak(segment, [&](const Tenant& tenant) {
    return tenant.holding->gres.empty() ? 0 : tenant.holding->gres[device];
  });
}

bool serves(const Gres& device, const GresRequest& request) {
  return device.name == request.name && (request.type.empty() || device.type == request.type);
}

Bits cores_near(const NodeClass& node, const Gres& device) {
  Bits cores(static_cast<int>(node.cores()));
  if (device.cores->empty()) cores.assign(0, cores.size(), true);
  for (const int core : *device.cores) {
    if (core >= cores.size() || cores.test(core)) continue;
    const int begin = core - core % node.cores_per_socket;
    cores.assign(begin, begin + node.cores_per_socket, true);
  }
  return cores;
}

}  // namespace sverify::scheduler

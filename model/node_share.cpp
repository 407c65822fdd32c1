// What a demand takes of one node (DEM-3, DEM-4, DEM-9, SEL-7, SEL-12).
#include <algorithm>

#include "model/demand.h"
#include "model/gres.h"
#include "model/job_size.h"

namespace sverify {
namespace {

using Per = MemoryDemand::Per;

bool only_filters(const NodeClass& node, const GresRequest& wanted) {
  return std::any_of(node.gres.begin(), node.gres.end(), [&](const Gres& entry) {
    return entry.name == wanted.name && entry.no_consume;
  });
}

bool has_gres(const NodeClass& node, const std::vector<GresRequest>& wanted) {
  return std::all_of(wanted.begin(), wanted.end(), [&](const GresRequest& entry) {
    return node.gres_count(entry.name, entry.type) >= entry.count;
  });
}

// A whole node comes with every GRES but those flagged `explicit`, and those that share a GPU.
std::vector<GresRequest> whole_node_gres(const NodeClass& node,
                                         const std::vector<GresRequest>& wanted) {
  const bool shares_gpus = std::any_of(wanted.begin(), wanted.end(), [&](const GresRequest& entry) {
    return shares_a_gpu(entry.name);
  });
  std::vector<GresRequest> taken;
  for (const Gres& entry : node.gres) {
    const bool asked = std::any_of(wanted.begin(), wanted.end(),
                                   [&](const GresRequest& one) { return one.name == entry.name; });
    const bool on_request =
        entry.is_explicit || shares_a_gpu(entry.name) || (shares_gpus && entry.name == "gpu");
    if (entry.no_consume || entry.count == 0 || (on_request && !asked)) continue;
    add_gres(taken, {entry.name, entry.type, entry.count});
  }
  return taken;
}

Count cores_open_to(const Demand& demand, const NodeClass& node) {
  if (demand.takes_all_cpus || demand.gpus || gpu_count(demand.gres) > 0)
    return node.usable_cores();
  Count kept = 0;
  for (const Gres& entry : node.gres) {
    if (entry.name == "gpu" && !entry.cores->empty()) {
      kept += entry.count * *node.restricted_cores_per_gpu;
    }
  }
  return node.usable_cores() - kept;
}

Count usable_threads(const Demand& demand, const NodeClass& node) {
  return std::min(node.cpus_per_core(), demand.threads_per_core);
}

// Fills in the cores and CPUs; false if the node or the partition's cap is too small.
bool take_cpus(const Partition& partition, const Demand& demand, const NodeClass& node, Count cpus,
               NodeDemand& share) {
  const Count open = cores_open_to(demand, node);
  const Count threads = usable_threads(demand, node);
  share.cores = ceil_div(cpus, threads);
  if (share.cores > open) return false;
  if (demand.memory_threads != kUnlimited && demand.memory_threads > node.threads_per_core)
    return false;
  if (demand.takes_all_cpus) {
    share.cores = open;
  } else if (demand.unit == AllocationUnit::Socket) {
    share.cores =
        std::min(open, ceil_div(share.cores, node.cores_per_socket) * node.cores_per_socket);
  }
  const bool by_cpu = demand.unit == AllocationUnit::Cpu && !demand.takes_all_cpus;
  share.cpus = by_cpu ? cpus : share.cores * node.cpus_per_core();
  if (demand.unit == AllocationUnit::Node) return true;
  // The cap is applied before the rounding to whole cores.
  const Count capped = demand.takes_all_cpus ? share.cpus : cpus;
  return capped <= *partition.max_cpus_per_node &&
         ceil_div(capped, node.sockets) <= *partition.max_cpus_per_socket;
}

Megabytes memory_of(const Demand& demand, const NodeClass& node, const NodeDemand& share) {
  switch (demand.memory.per) {
    case Per::Node:
      return demand.memory.amount;
    case Per::Cpu:
      return demand.memory.amount *
             std::min(share.cpus,
                      share.cores * std::min(node.cpus_per_core(), demand.memory_threads));
    case Per::Gpu:
      return demand.memory.amount * gpu_count(share.gres);
    case Per::AllOfNode:
      break;
  }
  return node.usable_memory();
}

}  // namespace

std::optional<NodeDemand> share_on(const Site& site, PartitionId partition, const Demand& demand,
                                   const NodeClass& node, Count cpus, Count extra_gpus) {
  NodeDemand share{.gres = demand.gres};
  if (demand.gpus && extra_gpus > 0) {
    add_gres(share.gres, {demand.gpus->name, demand.gpus->type, extra_gpus});
  }
  const Count gpus = gpu_count(share.gres);
  cpus = std::max({cpus, demand.min_cpus_per_node, gpus * demand.cpus_per_gpu});
  if (!has_gres(node, share.gres)) return std::nullopt;
  if (!take_cpus(site.partitions[partition], demand, node, cpus, share)) return std::nullopt;

  const bool stacks_whole_nodes =
      demand.unit == AllocationUnit::Node && demand.sharing == Sharing::Shared;
  if (demand.takes_all_cpus && !stacks_whole_nodes) {
    share.gres = whole_node_gres(node, share.gres);
    // DEM-8, DEM-9: every GPU that comes with the node needs its CPUs.
    if (gpus > 0 && gpu_count(share.gres) * demand.cpus_per_gpu > node.usable_cpus())
      return std::nullopt;
  } else {
    std::erase_if(share.gres, [&](const GresRequest& entry) { return only_filters(node, entry); });
  }
  share.memory = memory_of(demand, node, share);
  if (!demand.tracks_memory) {
    // Untracked memory is compared with the node as it was typed, even if it is per CPU (SEL-2).
    if (demand.memory.per != Per::Gpu && demand.memory.amount > *node.real_memory)
      return std::nullopt;
  } else if (std::max(share.memory, gpus * demand.free_memory_per_gpu) > node.usable_memory()) {
    return std::nullopt;
  }
  return share;
}

Count most_cpus_on(const Site& site, PartitionId partition, const Demand& demand,
                   const NodeClass& node) {
  const auto fits = [&](Count cpus) {
    return share_on(site, partition, demand, node, cpus, demand.gpus ? 1 : 0).has_value();
  };
  if (!fits(demand.min_cpus_per_node)) return 0;
  Count tasks = 0;
  Count too_many =
      std::min(demand.max_tasks_per_node, node.usable_cpus() / demand.cpus_per_task) + 1;
  while (too_many - tasks > 1) {
    const Count middle = (tasks + too_many) / 2;
    (fits(middle * demand.cpus_per_task) ? tasks : too_many) = middle;
  }
  return std::max(tasks * demand.cpus_per_task, demand.min_cpus_per_node);
}

}  // namespace sverify

// SUB-9: could the job run if every configured node of the partition were idle?
#include <algorithm>

#include "model/features.h"
#include "model/job_size.h"
#include "model/submission/checks.h"

namespace sverify {
namespace {

using Per = MemoryDemand::Per;

struct Supply {
  Count each = 0;
  Count nodes = 0;
};

Count best_total(std::vector<Supply> supplies, Count nodes) {
  std::sort(supplies.begin(), supplies.end(), [](Supply a, Supply b) { return a.each > b.each; });
  Count total = 0;
  for (const Supply supply : supplies) {
    const Count taken = std::min(nodes, supply.nodes);
    total += taken * supply.each;
    nodes -= taken;
  }
  return total;
}

Count count_of_class(const Site& site, const std::vector<NodeId>& nodes, NodeClassId id) {
  return std::count_if(nodes.begin(), nodes.end(),
                       [&](NodeId node) { return site.nodes->class_of[node] == id; });
}

Count most_gpus_on(const Site& site, PartitionId partition, const Demand& demand,
                   const NodeClass& node) {
  Count gpus = std::min(demand.gpus->count, node.gres_count(demand.gpus->name, demand.gpus->type));
  while (gpus > 1 && !share_on(site, partition, demand, node, 1, gpus)) --gpus;
  return gpus;
}

bool has_counted_features(const Site& site, const Demand& demand) {
  return std::all_of(demand.feature_counts.begin(), demand.feature_counts.end(),
                     [&](const FeatureCount& wanted) {
                       Count nodes = 0;
                       for (const NodeClassId id : wanted.classes) {
                         if (std::binary_search(demand.classes.begin(), demand.classes.end(), id))
                           nodes += site.node_classes[id].size();
                       }
                       return nodes >= wanted.nodes;
                     });
}

// DEM-2: its most nodes hold its tasks and its counts of features.
bool may_be_wide_enough(const Demand& demand) {
  Count counted = 0;
  for (const FeatureCount& feature : demand.feature_counts) counted += feature.nodes;
  return std::max(counted, ceil_div(demand.tasks, demand.max_tasks_per_node)) <= demand.max_nodes;
}

bool fits_on(const Site& site, PartitionId partition, const Demand& demand,
             const std::vector<NodeClassId>& classes) {
  const bool spreads = demand.min_cpus > demand.min_nodes * demand.min_cpus_per_node;
  std::vector<Supply> cpus;
  std::vector<Supply> gpus;
  Count nodes = 0;
  Count required = 0;
  Count cpus_needed = demand.min_cpus;
  Count gpus_needed = demand.gpus ? demand.gpus->count : 0;
  for (const NodeClassId id : classes) {
    const NodeClass& node = site.node_classes[id];
    const Count named = count_of_class(site, demand.required, id);
    const Count others = node.size() - named - count_of_class(site, demand.excluded, id);
    nodes += named + others;
    required += named;
    cpus.push_back(
        {spreads ? most_cpus_on(site, partition, demand, node) : demand.min_cpus_per_node, others});
    cpus_needed -= named * cpus.back().each;
    if (!demand.gpus) continue;
    gpus.push_back({most_gpus_on(site, partition, demand, node), others});
    gpus_needed -= named * gpus.back().each;
  }
  const Count more = demand.max_nodes - required;
  return nodes >= demand.min_nodes && required == static_cast<Count>(demand.required.size()) &&
         best_total(std::move(cpus), more) >= cpus_needed &&
         best_total(std::move(gpus), more) >= gpus_needed;
}

// What sbatch prints first when no node passes the plain comparison with its configuration.
std::string first_words(const Site& site, const Partition& partition, const Demand& demand,
                        const Request& request) {
  const auto features = match_features(site, request.constraint);
  const bool by_gpu = demand.cpus_per_gpu > 0;
  const Count cpus =
      std::max({request.min_cpus.value_or(1),
                demand.cpus_per_task * (demand.tasks > 1 ? request.tasks_per_node.value_or(1) : 1),
                demand.cpus_raised_by && !by_gpu ? demand.min_cpus_per_node : 1});
  const Megabytes memory = demand.memory.per == Per::Gpu ? 0 : demand.memory.amount;
  std::string words;
  for (const NodeClassId id : *partition.classes) {
    const NodeClass& node = site.node_classes[id];
    if (features && features->choices.size() == 1 && !features->choices.front()[id]) continue;
    if (cpus > *node.cpus) {
      words = "CPU count per node can not be satisfied; ";
    } else if (memory > *node.real_memory) {
      words = "Memory specification can not be satisfied; ";
    } else if (request.threads_per_core > node.threads_per_core) {
      words = "Socket, core and/or thread specification can not be satisfied; ";
    } else {
      return "";
    }
  }
  return words;
}

// The settings that keep the job off this class of node.
void add_causes(const Site& site, PartitionId id, const Demand& demand, const NodeClass& node,
                std::vector<Origin>& causes) {
  const auto fits = [&](const Demand& changed) {
    const Count cpus = ceil_div(demand.min_cpus, demand.max_nodes);
    return share_on(site, id, changed, node, cpus, demand.gpus ? 1 : 0).has_value();
  };
  if (fits(demand)) return;
  const Partition& partition = site.partitions[id];
  Demand without_memory = demand;
  without_memory.memory = {};
  without_memory.free_memory_per_gpu = 0;
  if (fits(without_memory)) {
    causes.insert(causes.end(),
                  {demand.memory.origin, node.real_memory.origin, node.withheld_memory.origin});
    if (demand.free_memory_per_gpu > 0)
      causes.push_back(job_defaults(site, id).def_mem_per_gpu.origin);
    if (demand.memory.per != Per::Cpu) return;
    causes.push_back(demand.cpus_raised_by);
    if (demand.unit == AllocationUnit::Node) causes.push_back(site.select.type.origin);
    if (partition.over_subscribe->mode == OverSubscribe::Mode::Exclusive)
      causes.push_back(partition.over_subscribe.origin);
    return;
  }
  for (const GresRequest& wanted : demand.gres) {
    if (node.gres_count(wanted.name, wanted.type) >= wanted.count) continue;
    for (const Gres& entry : node.gres) {
      if (entry.name == wanted.name) causes.push_back(entry.origin);
    }
    return;
  }
  causes.insert(causes.end(), {demand.cpus_raised_by, partition.max_cpus_per_node.origin,
                               partition.max_cpus_per_socket.origin, node.cpus.origin,
                               node.withheld_cores.origin, node.restricted_cores_per_gpu.origin});
  if (demand.cpus_raised_by) causes.push_back(demand.memory.origin);
  if (partition.over_subscribe->mode == OverSubscribe::Mode::Exclusive)
    causes.push_back(partition.over_subscribe.origin);
}

}  // namespace

Verdict check_shape(const Site& site, PartitionId partition, const Demand& demand,
                    const Request& request) {
  const auto fits = [&](const std::vector<NodeClassId>& classes) {
    return fits_on(site, partition, demand, classes);
  };
  const auto& choices = demand.class_choices;
  if (may_be_wide_enough(demand) && has_counted_features(site, demand) &&
      (choices.empty() ? fits(demand.classes)
                       : std::any_of(choices.begin(), choices.end(), fits))) {
    return std::nullopt;
  }
  const Partition& entry = site.partitions[partition];
  std::vector<Origin> causes;
  for (const NodeClassId id : *entry.classes)
    add_causes(site, partition, demand, site.node_classes[id], causes);
  if (demand.max_nodes == *entry.max_nodes) causes.push_back(entry.max_nodes.origin);
  Obstacle found = obstacle(
      "SUB-9",
      first_words(site, entry, demand, request) + "Requested node configuration is not available",
      causes);
  if (found.settings.empty() && entry.classes.origin)
    found.settings.push_back(entry.classes.origin);
  return found;
}

}  // namespace sverify

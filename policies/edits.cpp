#include "policies/edits.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/hostlist.h"

namespace sverify {

using Scope = Edit::Scope;

std::string hostlist_of(const Site& site, const std::vector<NodeId>& nodes) {
  NameList names;
  for (const NodeId node : nodes) names.push_back(site.nodes->names[node]);
  return compress_hostlist(names);
}

Edit scheduler_option(const std::string& name, std::optional<std::string> value) {
  return {Edit::Scope::Option, "SchedulerParameters", name, std::move(value)};
}

Edit association_edit(const Association& row, const std::string& key, const std::string& value) {
  if (row.user.empty()) return {Scope::Account, row.account, key, value};
  return {Scope::User, row.user + "/" + row.account, key, value};
}

Edit limit_edit(const Site& site, const EffectiveLimit& limit, const std::string& value) {
  const std::string key = limit_name(limit.kind, limit.qos != kNone);
  if (limit.qos != kNone) return {Scope::Qos, site.accounting.qos[limit.qos].name, key, value};
  return association_edit(site.accounting.associations[limit.association], key, value);
}

Remedy fair_default(const Site& site, const std::string& key, Setting<Count> JobDefaults::*setting,
                    const FairDefault& fair, std::string cost) {
  Remedy remedy{.cost = std::move(cost)};
  Count lowest = kUnlimited;
  Count highest = 0;
  bool has_own = false;
  for (PartitionId id = 0; id < static_cast<PartitionId>(site.partitions.size()); ++id) {
    const Partition& partition = site.partitions[id];
    Count value = kUnlimited;
    for (const NodeClassId node : *partition.classes) {
      if (*site.node_classes[node].available)
        value = std::min(value, fair(id, site.node_classes[node]));
    }
    if (value < 1) return {};
    if (value == kUnlimited) continue;
    const JobDefaults& own = partition.defaults;
    if (setting == &JobDefaults::def_mem_per_cpu && *own.def_mem_per_node > 0)
      remedy.edits.push_back({Scope::Partition, partition.name, "DefMemPerNode", std::nullopt});
    remedy.edits.push_back({Scope::Partition, partition.name, key, std::to_string(value)});
    has_own |= (own.*setting).is_set();
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }
  if (lowest != highest) {
    remedy.summary = fmt::format("set {} by partition, from {} to {}", key, lowest, highest);
    return remedy;
  }
  remedy.summary = fmt::format("set {}={}", key, lowest);
  if (remedy.edits.size() == site.partitions.size() && !has_own &&
      *site.defaults.def_mem_per_node == 0)
    remedy.edits = {{Scope::Global, "", key, std::to_string(lowest)}};
  return remedy;
}

Remedy memory_per_cpu(const Site& site) {
  const auto fair = [&](PartitionId partition, const NodeClass& node) {
    const Demand usual = demand_of(site, {.partition = partition}, {});
    const Megabytes share = node.usable_memory() / std::max<Count>(node.usable_cpus(), 1);
    const bool by_cpu = usual.memory.per == MemoryDemand::Per::Cpu;
    const Megabytes usual_share = usual.memory.amount / (by_cpu ? 1 : node.cpus_per_core());
    const bool takes_all = usual.memory.per == MemoryDemand::Per::AllOfNode;
    const bool is_fair = usual.takes_all_cpus && !by_cpu
                             ? usual.memory.amount <= node.usable_memory()
                             : !takes_all && usual_share <= share;
    return usual.tracks_memory && !is_fair ? share : kUnlimited;
  };
  return fair_default(site, "DefMemPerCPU", &JobDefaults::def_mem_per_cpu, fair,
                      "a job that needs more memory must ask for it");
}

std::vector<Remedy> with_edits(std::vector<Remedy> remedies) {
  std::erase_if(remedies, [](const Remedy& remedy) { return remedy.edits.empty(); });
  return remedies;
}

}  // namespace sverify

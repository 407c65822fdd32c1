#include <fmt/format.h>

#include <algorithm>

#include "model/duration.h"
#include "policies/edits.h"
#include "policies/stranding/causes.h"

namespace sverify {
namespace {

using Scope = Edit::Scope;

// In whole cores (DEM-3).
Count cpus_per_gpu(const NodeClass& node) {
  return node.usable_cores() / node.gres_count("gpu") * node.cpus_per_core();
}

Megabytes memory_per_gpu(const NodeClass& node) {
  return node.usable_memory() / node.gres_count("gpu");
}

Remedy fair_gpu_default(const Site& site, const std::string& key,
                        Setting<Count> JobDefaults::*setting, Count (*share)(const NodeClass&)) {
  const auto fair = [&](PartitionId partition, const NodeClass& node) {
    if (node.gres_count("gpu") == 0) return kUnlimited;
    return *(job_defaults(site, partition).*setting) > share(node) ? share(node) : kUnlimited;
  };
  return fair_default(site, key, setting, fair, "a job that needs more must ask for it");
}

std::vector<const NodeClass*> classes_of(const Site& site, const Partition& partition,
                                         bool with_gpus) {
  std::vector<const NodeClass*> classes;
  for (const NodeClassId id : *partition.classes) {
    const NodeClass& node = site.node_classes[id];
    if ((node.gres_count("gpu") > 0) == with_gpus) classes.push_back(&node);
  }
  return classes;
}

std::string names_of(const Site& site, const std::vector<const NodeClass*>& classes) {
  std::vector<NodeId> nodes;
  for (const NodeClass* node : classes)
    nodes.insert(nodes.end(), node->nodes.begin(), node->nodes.end());
  std::sort(nodes.begin(), nodes.end());
  return hostlist_of(site, nodes);
}

Remedy cap_memory_by_node(const Site& site) {
  Remedy remedy{"drop MaxMemPerCPU where there are GPUs",
                "a job's memory is no longer paid for in CPUs"};
  const bool is_global = *site.defaults.max_mem_per_cpu > 0;
  for (const Partition& partition : site.partitions) {
    Megabytes most = 0;
    for (const NodeClassId id : *partition.classes)
      most = std::max(most, site.node_classes[id].usable_memory());
    if (classes_of(site, partition, true).empty()) continue;
    if (*partition.defaults.max_mem_per_cpu > 0)
      remedy.edits.push_back({Scope::Partition, partition.name, "MaxMemPerCPU", std::nullopt});
    if (!is_global || *partition.defaults.max_mem_per_node > 0) continue;
    remedy.edits.push_back(
        {Scope::Partition, partition.name, "MaxMemPerNode", std::to_string(most)});
    remedy.summary = "cap memory with MaxMemPerNode where there are GPUs";
  }
  return remedy;
}

Remedy share_gpu_nodes(const Site& site) {
  Remedy remedy{"drop OverSubscribe=EXCLUSIVE where there are GPUs",
                "a job that wants a node to itself must say --exclusive"};
  for (const Partition& partition : site.partitions) {
    if (partition.over_subscribe->mode == OverSubscribe::Mode::Exclusive &&
        !classes_of(site, partition, true).empty())
      remedy.edits.push_back({Scope::Partition, partition.name, "OverSubscribe", "NO"});
  }
  return remedy;
}

// Sets a limit on the partition's QOS, which is made if there is none.
void limit_partition(const Site& site, const Partition& partition, const std::string& key,
                     const std::string& value, Remedy& remedy) {
  std::string qos = *partition.qos;
  if (qos.empty()) {
    qos = "part_" + partition.name;
    while (site.accounting.find_qos(qos) != kNone) qos += "_";
    remedy.edits.push_back({Scope::Partition, partition.name, "QOS", qos});
  }
  remedy.edits.push_back({Scope::Qos, qos, key, value});
  remedy.edits.push_back({Scope::Qos, qos, "Flags+", "DenyOnLimit"});
}

// For the GPU nodes that only `mixed` has: a partition with the same users and time limit.
void split_off(const Site& site, const Partition& mixed,
               const std::vector<const NodeClass*>& classes, Remedy& remedy) {
  Partition added{.name = mixed.name + "_gpu"};
  while (site.find_partition(added.name) != kNone) added.name += "_";
  const auto set = [&](const char* key, const std::string& value) {
    if (!value.empty()) remedy.edits.push_back({Scope::Partition, added.name, key, value});
  };
  set("Nodes", names_of(site, classes));
  if (*mixed.max_time < kUnlimited) set("MaxTime", slurm_time(*mixed.max_time * kMinute));
  if (mixed.default_time->value_or(kUnlimited) < kUnlimited)
    set("DefaultTime", slurm_time(**mixed.default_time * kMinute));
  if (*mixed.defaults.def_mem_per_cpu > 0)
    set("DefMemPerCPU", std::to_string(*mixed.defaults.def_mem_per_cpu));
  for (const auto& [key, names] : {std::pair{"AllowAccounts", &mixed.allow_accounts},
                                   {"DenyAccounts", &mixed.deny_accounts},
                                   {"AllowQos", &mixed.allow_qos},
                                   {"DenyQos", &mixed.deny_qos},
                                   {"AllowGroups", &mixed.allow_groups}})
    set(key, fmt::format("{}", fmt::join(**names, ",")));
  limit_partition(site, added, "MinTRESPerJob", "gres/gpu=1", remedy);
}

// What a site needs before a QOS limit holds (SUB-5).
void enforce_limits(const Site& site, Remedy& remedy) {
  if (*site.enforce.limits || remedy.edits.empty()) return;
  remedy.edits.push_back({Scope::Option, "AccountingStorageEnforce", "limits", ""});
  remedy.cost += ", and limits are enforced, so every user needs an association";
  if (*site.enforce.uses_database) return;
  remedy.edits.push_back(
      {Scope::Global, "", "AccountingStorageType", "accounting_storage/slurmdbd"});
  remedy.cost += " in a slurmdbd, which the site must first set up";
}

Remedy demand_a_gpu(const Site& site) {
  Remedy remedy{"keep GPU nodes to partitions whose QOS has MinTRESPerJob=gres/gpu=1",
                "jobs without a GPU can no longer run on those nodes"};
  const auto only_gpus = [&](PartitionId id) {
    return classes_of(site, site.partitions[id], false).empty();
  };
  for (const Partition& partition : site.partitions) {
    std::vector<const NodeClass*> with_gpus = classes_of(site, partition, true);
    const std::vector<const NodeClass*> others = classes_of(site, partition, false);
    if (with_gpus.empty()) continue;
    if (others.empty()) {
      limit_partition(site, partition, "MinTRESPerJob", "gres/gpu=1", remedy);
      continue;
    }
    std::erase_if(with_gpus, [&](const NodeClass* node) {
      return std::any_of(node->partitions.begin(), node->partitions.end(), only_gpus);
    });
    if (!with_gpus.empty()) split_off(site, partition, with_gpus, remedy);
    remedy.edits.push_back({Scope::Partition, partition.name, "Nodes", names_of(site, others)});
  }
  enforce_limits(site, remedy);
  if (site.find_tres("gres/gpu") == kNone)
    remedy.edits.push_back({Scope::Option, "AccountingStorageTRES", "gres/gpu", ""});
  return remedy;
}

Remedy cap_at_one_share(const Site& site) {
  if (!*site.enforce.uses_database) return {};
  Remedy remedy{"set MaxTRESPerNode on each GPU partition's QOS to one GPU's CPUs and memory",
                "a job with several GPUs gets no more than that either"};
  for (const Partition& partition : site.partitions) {
    Count cpus = kUnlimited;
    Megabytes memory = kUnlimited;
    for (const NodeClass* node : classes_of(site, partition, true)) {
      if (node->gres_count("gpu") == 1) continue;
      cpus = std::min(cpus, cpus_per_gpu(*node));
      memory = std::min(memory, memory_per_gpu(*node));
    }
    if (cpus == kUnlimited) continue;
    if (cpus == 0 || !classes_of(site, partition, false).empty()) return {};
    limit_partition(site, partition, "MaxTRESPerNode", fmt::format("cpu={},mem={}", cpus, memory),
                    remedy);
  }
  enforce_limits(site, remedy);
  return remedy;
}

Remedy drop_binding(const Site& site) {
  Remedy remedy{"drop Cores= from gres.conf", "a job's cores may be far from its GPUs"};
  for (const NodeClass& node : site.node_classes) {
    const auto is_bound = [](const Gres& gres) {
      return gres.name == "gpu" && gres.cores.is_set();
    };
    const auto bound = std::find_if(node.gres.begin(), node.gres.end(), is_bound);
    if (bound == node.gres.end()) continue;
    remedy.edits.push_back({Scope::GresConf, hostlist_of(site, node.nodes),
                            bound->cores.origin->setting, std::nullopt});
  }
  return remedy;
}

Remedy remedy_for(const Site& site, Excess excess) {
  switch (excess) {
    case Excess::DefaultMemoryPerGpu:
      return fair_gpu_default(site, "DefMemPerGPU", &JobDefaults::def_mem_per_gpu, memory_per_gpu);
    case Excess::DefaultCpusPerGpu:
      return fair_gpu_default(site, "DefCpuPerGPU", &JobDefaults::def_cpu_per_gpu, cpus_per_gpu);
    case Excess::MemoryCap:
      return cap_memory_by_node(site);
    case Excess::WholeNode:
      return share_gpu_nodes(site);
    case Excess::CpuJobs:
      return demand_a_gpu(site);
    case Excess::GpuShare:
      return cap_at_one_share(site);
    case Excess::GpuBinding:
      return drop_binding(site);
    default:
      return memory_per_cpu(site);
  }
}

}  // namespace

std::vector<Remedy> stranding_remedies(const Inquiry& inquiry, Excess excess) {
  return with_edits({remedy_for(inquiry.site, excess)});
}

}  // namespace sverify

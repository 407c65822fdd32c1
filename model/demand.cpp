#include "model/demand.h"

#include <algorithm>

#include "model/features.h"
#include "model/job_size.h"
#include "model/limits.h"

namespace sverify {
namespace {

using Per = MemoryDemand::Per;

// SEL-1, SEL-2, SEL-5, SEL-8, DEM-9
void set_sharing(const Site& site, const Partition& partition, const Request& request,
                 Demand& demand) {
  const bool linear = *site.select.type == SelectType::Linear;
  demand.unit = linear ? AllocationUnit::Node : *site.select.unit;
  demand.tracks_memory = *site.select.tracks_memory;
  if (demand.unit == AllocationUnit::Core || demand.unit == AllocationUnit::Socket) {
    demand.unit = partition.unit->value_or(demand.unit);
    demand.tracks_memory = partition.tracks_memory->value_or(demand.tracks_memory);
  }

  using Mode = OverSubscribe::Mode;
  const auto [mode, rows] = *partition.over_subscribe;
  demand.takes_all_cpus = linear || mode == Mode::Exclusive || request.exclusive == Exclusive::Node;
  const bool agrees = request.oversubscribe && request.exclusive == Exclusive::No;
  const bool stacks = rows > 1 && (mode == Mode::Force || (mode == Mode::Yes && agrees));
  if (demand.takes_all_cpus && !stacks) {
    demand.sharing = Sharing::WholeNode;
  } else {
    demand.sharing = stacks || mode == Mode::Force ? Sharing::Shared : Sharing::OneRow;
  }
  demand.owns_node = *partition.exclusive_user || request.exclusive == Exclusive::User;
  demand.binds_gres = request.enforce_binding.value_or(*site.select.type == SelectType::ConsRes ||
                                                       *site.select.enforce_binding);
}

// LIM-9
Count most_nodes_by_limits(const Site& site, const Credentials& credentials) {
  Count most = kUnlimited;
  for (const EffectiveLimit& limit : effective_limits(site, credentials)) {
    const bool caps = limit.kind == LimitKind::GrpTres || limit.kind == LimitKind::MaxTresPerJob ||
                      limit.kind == LimitKind::MaxTresPerUser ||
                      limit.kind == LimitKind::MaxTresPerAccount;
    if (caps && limit.tres == kNode) most = std::min(most, limit.value);
  }
  return most;
}

// DEM-1, DEM-2
void set_nodes(const Site& site, const Credentials& credentials, const Request& request,
               const JobSize& size, Demand& demand) {
  const Partition& partition = site.partitions[credentials.partition];
  const Qos* const qos = credentials.qos == kNone ? nullptr : &site.accounting.qos[credentials.qos];
  Count least = size.min_nodes.value_or(1);
  if (!size.min_nodes || qos == nullptr || !*qos->partition_min_nodes) {
    least = std::max(least, *partition.min_nodes);
  }
  const bool lifted = size.max_nodes && qos != nullptr && *qos->partition_max_nodes;
  const Count allowed = lifted ? kUnlimited : *partition.max_nodes;
  Count needed = 0;
  for (const FeatureCount& feature : demand.feature_counts) needed += feature.nodes;
  if (size.tasks && request.tasks_per_node) {
    needed = std::max(needed, ceil_div(*size.tasks, *request.tasks_per_node));
  }
  // These do not lift the maximum: a job that they take past it fits nowhere (SUB-9).
  if (needed > least) {
    least = std::max(least, std::min({needed, size.max_nodes.value_or(kUnlimited), allowed,
                                      most_nodes_by_limits(site, credentials)}));
  }

  Count most = size.max_nodes.value_or(size.tasks.value_or(request.gpus ? kUnlimited : least));
  if (request.gpus) {
    most = std::min(most, request.gpus->count);
    if (const Count each = gpu_count(request.gres); each > 0) {
      least = most = ceil_div(request.gpus->count, each);
    }
  }
  most = std::min(most, allowed);
  if (most > least) most = std::min(most, most_nodes_by_limits(site, credentials));

  demand.min_nodes = least;
  demand.max_nodes = std::max(least, most);
  demand.wanted_nodes = size.max_nodes ? demand.max_nodes : least;
  demand.tasks = std::max(least, size.tasks.value_or(least * request.tasks_per_node.value_or(1)));
  demand.max_tasks_per_node = request.tasks_per_node.value_or(kUnlimited);
  demand.cpus_per_task = size.cpus_per_task;
  demand.min_cpus_per_node = request.min_cpus.value_or(1);
}

// DEM-10. A total that can be split in only one way becomes a demand on each node.
void set_gres(const Request& request, Demand& demand) {
  for (const GresRequest& entry : request.gres) {
    if (entry.count > 0) demand.gres.push_back(entry);
  }
  if (gpu_count(demand.gres) > 0) return;
  std::optional<GresRequest> total = request.gpus;
  if (request.gpus_per_task) {
    total = request.gpus_per_task;
    total->count *= demand.tasks;
  }
  if (!total || total->count == 0) return;

  const Count nodes = demand.max_nodes;
  const bool even_tasks = demand.tasks == nodes * request.tasks_per_node.value_or(1);
  const bool even = nodes == 1 || total->count == nodes || (request.gpus_per_task && even_tasks);
  if (demand.min_nodes == nodes && even) {
    demand.gres.push_back({total->name, total->type, total->count / nodes});
  } else {
    demand.gpus = total;
    demand.gpus_per_task = request.gpus_per_task ? request.gpus_per_task->count : 0;
  }
}

// DEM-4, DEM-5
MemoryDemand memory_by_cpu_or_node(const Request& request, const JobDefaults& defaults) {
  if (request.mem) return {*request.mem == 0 ? Per::AllOfNode : Per::Node, *request.mem};
  if (const auto& each = request.mem_per_cpu)
    return {*each == 0 ? Per::AllOfNode : Per::Cpu, *each};
  if (const auto& each = defaults.def_mem_per_cpu; *each > 0) {
    return {Per::Cpu, *each, true, each.origin};
  }
  if (const auto& each = defaults.def_mem_per_node; *each > 0) {
    return {Per::Node, *each, true, each.origin};
  }
  return {Per::AllOfNode, 0, true};
}

Count tasks_on_each_node(const Request& request, const JobSize& size) {
  const Count spread = size.tasks && size.max_nodes ? ceil_div(*size.tasks, *size.max_nodes) : 1;
  return std::max(spread, request.tasks_per_node.value_or(1));
}

// DEM-6. Slurm judges a request for a whole node by the partition's first node.
void apply_memory_cap(const Site& site, const Partition& partition, const Request& request,
                      const JobSize& size, const JobDefaults& defaults, Demand& demand) {
  const Megabytes per_cpu = *defaults.max_mem_per_cpu;
  const Megabytes per_node = *defaults.max_mem_per_node;
  const NodeClass* const first = first_node(site, partition);
  if ((per_cpu == 0 && per_node == 0) || first == nullptr) return;

  MemoryDemand& memory = demand.memory;
  const bool whole = request.exclusive == Exclusive::Node ||
                     partition.over_subscribe->mode == OverSubscribe::Mode::Exclusive;
  const Count cpus = whole ? *first->cpus
                           : std::max(demand.min_cpus_per_node,
                                      tasks_on_each_node(request, size) * demand.cpus_per_task);
  const Megabytes amount = memory.per == Per::AllOfNode ? first->usable_memory() : memory.amount;
  if (per_cpu == 0) {
    demand.exceeds_memory_cap = amount * (memory.per == Per::Cpu ? cpus : 1) > per_node;
    return;
  }
  const Count needed = ceil_div(amount, per_cpu);
  if (memory.per == Per::Cpu) {
    if (needed == 1) return;
    demand.cpus_per_task *= needed;
    memory.amount = ceil_div(amount, needed);
  } else {
    if (needed <= std::max(demand.min_cpus_per_node, demand.cpus_per_task)) return;
    demand.min_cpus_per_node = needed;
    if (request.tasks_per_node) {
      demand.cpus_per_task =
          std::max(demand.cpus_per_task, ceil_div(needed, *request.tasks_per_node));
    } else if (!has(site.release, Behaviour::MemoryCapRaisesCpusPerTask)) {
      demand.min_cpus_per_node -= needed % demand.cpus_per_task;  // CPUs are handed out by the task
    } else if (size.tasks) {
      demand.cpus_per_task = ceil_div(needed * demand.min_nodes, *size.tasks);
    }
  }
  demand.cpus_raised_by = defaults.max_mem_per_cpu.origin;
}

// DEM-7, DEM-8
void apply_gpu_defaults(const Request& request, const JobDefaults& defaults, Demand& demand) {
  const Count each_node = gpu_count(demand.gres);
  if (each_node == 0 && !demand.gpus) return;
  if (request.mem_per_gpu) {
    demand.memory = {*request.mem_per_gpu == 0 ? Per::AllOfNode : Per::Gpu, *request.mem_per_gpu};
  } else if (const auto& each = defaults.def_mem_per_gpu; *each > 0) {
    demand.free_memory_per_gpu = *each;
    if (demand.memory.is_default) demand.memory = {Per::Gpu, *each, true, each.origin};
  }

  const Count by_default = request.cpus_per_task ? 0 : *defaults.def_cpu_per_gpu;
  demand.cpus_per_gpu = request.cpus_per_gpu.value_or(by_default);
  if (request.gpus_per_task) {
    demand.cpus_per_task =
        std::max(demand.cpus_per_task, demand.cpus_per_gpu * request.gpus_per_task->count);
  }
  const Count least = demand.cpus_per_gpu * std::max<Count>(each_node, 1);
  if (least > demand.min_cpus_per_node && !request.cpus_per_gpu) {
    demand.cpus_raised_by = defaults.def_cpu_per_gpu.origin;
  }
  demand.min_cpus_per_node = std::max(demand.min_cpus_per_node, least);
}

// DEM-1, DEM-3
void set_cpus(const Site& site, const Request& request, Demand& demand) {
  const Count tasks_each = request.tasks_per_node.value_or(1);
  demand.min_cpus_per_node = std::max(demand.min_cpus_per_node, tasks_each * demand.cpus_per_task);
  demand.min_cpus =
      std::max({demand.tasks * demand.cpus_per_task, demand.min_nodes * demand.min_cpus_per_node,
                demand.gpus ? demand.gpus->count * demand.cpus_per_gpu : 0});
  if (demand.max_nodes == 1) demand.min_cpus_per_node = demand.min_cpus;

  demand.memory_threads = request.threads_per_core.value_or(kUnlimited);
  demand.threads_per_core = demand.memory_threads;
  if (request.tasks_per_core || (*site.select.one_task_per_core && demand.cpus_per_gpu == 0)) {
    demand.threads_per_core = std::min(demand.threads_per_core,
                                       request.tasks_per_core.value_or(1) * demand.cpus_per_task);
  }
}

std::vector<NodeId> node_ids(const Site& site, const std::vector<std::string>& names) {
  std::vector<NodeId> ids;
  for (const std::string& name : names) {
    if (const NodeId id = site.find_node(name); id != kNone) ids.push_back(id);
  }
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

// SEL-3, SEL-10
void set_classes(const Site& site, PartitionId partition,
                 const std::vector<std::vector<bool>>& choices, Demand& demand) {
  for (const NodeClassId id : *site.partitions[partition].classes) {
    const NodeClass& node = site.node_classes[id];
    const bool matches = std::any_of(choices.begin(), choices.end(),
                                     [&](const std::vector<bool>& choice) { return choice[id]; });
    if (!matches || node.future) continue;
    if (share_on(site, partition, demand, node, demand.min_cpus_per_node, demand.gpus ? 1 : 0)) {
      demand.classes.push_back(id);
    }
  }
  if (choices.size() < 2) return;
  for (const std::vector<bool>& choice : choices) {
    auto& subset = demand.class_choices.emplace_back();
    std::copy_if(demand.classes.begin(), demand.classes.end(), std::back_inserter(subset),
                 [&](NodeClassId id) { return choice[id]; });
  }
}

}  // namespace

JobDefaults job_defaults(const Site& site, PartitionId partition) {
  const JobDefaults& own = site.partitions[partition].defaults;
  JobDefaults result = site.defaults;
  if (*own.def_mem_per_cpu > 0 || *own.def_mem_per_node > 0) {
    result.def_mem_per_cpu = own.def_mem_per_cpu;
    result.def_mem_per_node = own.def_mem_per_node;
  }
  if (*own.max_mem_per_cpu > 0 || *own.max_mem_per_node > 0) {
    result.max_mem_per_cpu = own.max_mem_per_cpu;
    result.max_mem_per_node = own.max_mem_per_node;
  }
  if (*own.def_mem_per_gpu > 0) result.def_mem_per_gpu = own.def_mem_per_gpu;
  if (*own.def_cpu_per_gpu > 0) result.def_cpu_per_gpu = own.def_cpu_per_gpu;
  if (*site.select.type != SelectType::ConsTres) {
    result.def_mem_per_gpu = {};
    result.def_cpu_per_gpu = {};
  }
  return result;
}

Demand demand_of(const Site& site, const Credentials& credentials, const Request& request) {
  const Partition& partition = site.partitions[credentials.partition];
  const JobDefaults defaults = job_defaults(site, credentials.partition);
  const JobSize size = size_of(request);
  FeatureMatch features = match_features(site, request.constraint).value_or(FeatureMatch{});

  Demand demand;
  demand.feature_counts = std::move(features.counts);
  demand.licenses = request.licenses;
  demand.required = node_ids(site, request.nodelist);
  // DEM-2: with fewer tasks than named nodes, the last names are dropped.
  if (size.tasks && *size.tasks < std::ssize(demand.required)) demand.required.resize(*size.tasks);
  demand.excluded = node_ids(site, request.exclude);
  set_sharing(site, partition, request, demand);
  set_nodes(site, credentials, request, size, demand);
  set_gres(request, demand);
  demand.memory = memory_by_cpu_or_node(request, defaults);
  apply_memory_cap(site, partition, request, size, defaults, demand);
  apply_gpu_defaults(request, defaults, demand);
  set_cpus(site, request, demand);
  set_classes(site, credentials.partition, features.choices, demand);
  return demand;
}

const NodeClass* first_node(const Site& site, const Partition& partition) {
  const NodeClass* first = nullptr;
  for (const NodeClassId id : *partition.classes) {
    const NodeClass& node = site.node_classes[id];
    if (node.nodes.empty()) continue;
    if (first == nullptr || node.nodes.front() < first->nodes.front()) first = &node;
  }
  return first;
}

}  // namespace sverify

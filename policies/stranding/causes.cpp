#include "policies/stranding/causes.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/job_size.h"
#include "policies/locations.h"
#include "policies/stranding/monitor.h"

namespace sverify {
namespace {

Origin gpu_line(const NodeClass& node) {
  for (const Gres& gres : node.gres) {
    if (gres.name == "gpu" && gres.origin) return gres.origin;
  }
  return node.origin;
}

// Changes the cluster's defaults and every partition's.
template <class Change>
std::function<void(Site&)> in_all_defaults(Change change) {
  return [change](Site& site) {
    change(site.defaults);
    for (Partition& partition : site.partitions) change(partition.defaults);
  };
}

void give_least_memory(Site& site) {
  in_all_defaults([](JobDefaults& defaults) {
    defaults.def_mem_per_cpu = {1};
    defaults.def_mem_per_node = defaults.def_mem_per_gpu = {};
  })(site);
  for (NodeClass& node : site.node_classes) {
    if (!node.real_memory.is_set()) node.real_memory.value = *node.cpus;
  }
}

void share_nodes(Site& site) {
  for (Partition& partition : site.partitions) partition.over_subscribe = {};
  if (*site.select.type != SelectType::Linear) return;
  site.select.type.value = SelectType::ConsTres;
  site.select.unit.value = AllocationUnit::Core;
}

void unbind_gpus(Site& site) {
  for (NodeClass& node : site.node_classes) {
    for (Gres& gres : node.gres) gres.cores = {};
  }
}

Cause memory_cause(const Site& site, const Seat& holder, Excess excess) {
  const Partition& partition = site.partitions[holder.partition()];
  const NodeClass& node = site.node_classes[holder.node_class];
  const JobDefaults defaults = job_defaults(site, holder.partition());
  Cause cause{.id = "default-memory", .rules = {"DEM-5"}, .lift = give_least_memory};
  if (excess == Excess::NoDefaultMemory) {
    const Origin& tracked = partition.tracks_memory.is_set() ? partition.tracks_memory.origin
                                                             : site.select.tracks_memory.origin;
    cause.id = "no-default-memory";
    cause.locations = {
        located(site, nullptr, "DefMemPerCPU", tracked ? tracked : partition.origin)};
    add_written(cause.locations, {tracked});
    if (node.real_memory.is_set()) return cause;
  } else if (excess == Excess::DefaultMemoryPerGpu) {
    cause.id = "default-memory-per-gpu";
    cause.rules = {"DEM-7"};
    add_written(cause.locations, {defaults.def_mem_per_gpu.origin});
  } else {
    add_written(cause.locations,
                {*defaults.def_mem_per_cpu > 0 ? defaults.def_mem_per_cpu.origin
                                               : defaults.def_mem_per_node.origin});
  }
  cause.locations.push_back(located(site, node.real_memory.origin, "RealMemory", node.origin));
  add_written(cause.locations, {node.withheld_memory.origin});
  return cause;
}

// Users get there without meaning to go near a GPU.
bool is_for_cpu_jobs(const Site& site, const Partition& partition) {
  return *partition.is_default || partition.max_cpus_per_node.is_set() ||
         std::any_of(partition.classes->begin(), partition.classes->end(),
                     [&](NodeClassId id) { return site.node_classes[id].gres_count("gpu") == 0; });
}

// Jobs with no flags leave a tenth of the CPUs idle, or more.
bool idles_many_cpus(const Site& site, const Seat& holder) {
  const NodeClass& node = site.node_classes[holder.node_class];
  const Demand usual = demand_of(site, {.partition = holder.partition()}, {});
  const std::optional<NodeDemand> one = share_on(site, holder.partition(), usual, node, 1);
  return one && one->memory > 0 &&
         node.usable_memory() / one->memory * one->cpus * 10 <= open_cpus(site, node) * 9;
}

std::string counted(Count count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// What the culprits hold of one node of the suspect's class.
struct Held {
  Count cpus = 0;
  Megabytes memory = 0;
  Count gpus_asked = 0;

  explicit Held(const Evidence& evidence) {
    NodeId chosen = kNone;
    for (const JobId job : evidence.harm.culprits) {
      for (const NodeShare& share : evidence.timeline.jobs[job].runs.front().shares) {
        if (chosen == kNone &&
            evidence.site.nodes->class_of[share.node] == evidence.suspect.node_class)
          chosen = share.node;
        if (share.node != chosen) continue;
        cpus += share.cpus;
        memory += share.memory;
        gpus_asked += gpu_count(evidence.trace.jobs[job].request.gres);
      }
    }
  }
};

}  // namespace

Severity severity_of(const Site& site, const Seat& holder, Excess excess) {
  bool is_grave = excess != Excess::GpuShare;
  if (excess == Excess::DefaultMemory) is_grave = idles_many_cpus(site, holder);
  if (excess == Excess::WholeNode) is_grave = *site.select.type != SelectType::Linear;
  if (excess == Excess::CpuJobs)
    is_grave = is_for_cpu_jobs(site, site.partitions[holder.partition()]);
  if (excess == Excess::GpuBinding)
    is_grave = demand_of(site, holder.who->credentials, {}).binds_gres;
  return is_grave ? Severity::Warning : Severity::Note;
}

Cause cause_of(const Site& site, const Seat& holder, Excess excess) {
  const Partition& partition = site.partitions[holder.partition()];
  const NodeClass& node = site.node_classes[holder.node_class];
  const JobDefaults defaults = job_defaults(site, holder.partition());
  Cause cause;
  switch (excess) {
    case Excess::DefaultCpusPerGpu:
      cause = {.id = "default-cpus-per-gpu", .rules = {"DEM-3", "DEM-8"}};
      add_written(cause.locations, {defaults.def_cpu_per_gpu.origin, node.withheld_cores.origin});
      cause.lift = in_all_defaults([](JobDefaults& all) { all.def_cpu_per_gpu = {}; });
      return cause;
    case Excess::MemoryCap:
      cause = {.id = "memory-cap", .rules = {"DEM-6"}};
      add_written(cause.locations, {defaults.max_mem_per_cpu.origin});
      cause.lift = in_all_defaults([](JobDefaults& all) { all.max_mem_per_cpu = {}; });
      return cause;
    case Excess::WholeNode:
      cause = {.id = "whole-node", .rules = {"DEM-9"}, .lift = share_nodes};
      cause.locations = {*site.select.type == SelectType::Linear
                             ? located(site, site.select.type.origin, "SelectType", gpu_line(node))
                             : located(site, partition.over_subscribe.origin, "OverSubscribe")};
      return cause;
    case Excess::CpuJobs:
      cause = {.id = "cpu-jobs", .rules = {"SEL-7", "SEL-9"}};
      cause.locations = {located(site, partition.classes.origin, "Nodes", partition.origin),
                         located(site, nullptr, "MinTRESPerJob", partition.origin)};
      add_written(cause.locations, {partition.max_cpus_per_node.origin});
      return cause;
    case Excess::GpuShare:
      cause = {.id = "gpu-share", .rules = {"DEM-4"}};
      cause.locations = {located(site, nullptr, "MaxTRESPerNode", partition.origin)};
      return cause;
    case Excess::GpuBinding:
      cause = {.id = "gpu-binding", .rules = {"SEL-13"}, .lift = unbind_gpus};
      for (const Gres& gres : node.gres) {
        if (gres.name == "gpu" && cause.locations.empty())
          add_written(cause.locations, {gres.cores.origin});
      }
      add_written(cause.locations, {site.select.enforce_binding.origin});
      return cause;
    default:
      return memory_cause(site, holder, excess);
  }
}

Wording describe_stranding(const Evidence& evidence) {
  const NodeClass& node = evidence.site.node_classes[evidence.suspect.node_class];
  const Held held(evidence);
  const bool wants_gpus = !evidence.trace.jobs[evidence.harm.victim].request.gres.empty();
  const std::string idle = wants_gpus ? counted(node.gres_count("gpu") - held.gpus_asked, "GPU")
                                      : counted(node.usable_cpus() - held.cpus, "CPU");
  const std::string memory = fmt::format("{} of a node's {} MB", held.memory, node.usable_memory());
  const std::string cpus = fmt::format("{} of a node's {} CPUs", held.cpus, node.usable_cpus());
  const std::string& scarcer =
      held.cpus * node.usable_memory() >= held.memory * node.usable_cpus() ? cpus : memory;
  const std::string gpus = counted(held.gpus_asked, "GPU");
  switch (static_cast<Excess>(evidence.suspect.variant)) {
    case Excess::NoDefaultMemory:
      return {fmt::format("a job without --mem takes all memory and idles {}", idle),
              "memory is tracked but has no default, so a job that asks for none gets all that the "
              "node has."};
    case Excess::DefaultMemory:
      return {fmt::format("the default memory runs out with {} of a node idle", idle),
              fmt::format("jobs without --mem are given {} with only {}.", memory,
                          counted(held.cpus, "CPU"))};
    case Excess::DefaultMemoryPerGpu:
      return {fmt::format("the default memory runs out with {} of a node idle", idle),
              fmt::format("DefMemPerGPU gives {} to {}.", memory, gpus)};
    case Excess::DefaultCpusPerGpu:
      return {fmt::format("the default CPUs run out with {} of a node idle", idle),
              fmt::format("DefCpuPerGPU, in whole cores, gives {} to {}.", cpus, gpus)};
    case Excess::MemoryCap:
      return {fmt::format("a job that asks for memory is given CPUs and idles {}", idle),
              fmt::format("Slurm meets MaxMemPerCPU by adding CPUs, and so gives {} to {}.", cpus,
                          gpus)};
    case Excess::WholeNode:
      return {fmt::format("a job that asks for {} keeps {} more from others", gpus,
                          node.gres_count("gpu") - held.gpus_asked),
              "every job here is given whole nodes, with the GPUs that it did not ask for."};
    case Excess::CpuJobs:
      return {fmt::format("jobs without a GPU can fill a node and idle {}", idle),
              fmt::format("nothing keeps them off GPU nodes, where they take {}.", scarcer)};
    case Excess::GpuShare:
      return {
          fmt::format("a job with {} can fill a node and idle {} more", gpus,
                      node.gres_count("gpu") - held.gpus_asked),
          fmt::format("no setting caps CPUs or memory for each GPU, so it may take {}.", scarcer)};
    case Excess::GpuBinding:
      break;
  }
  return {
      "a job waits for idle GPUs whose socket is busy",
      "with binding enforced, a GPU needs a core of its own socket, and a job without a GPU can "
      "take them all."};
}

}  // namespace sverify

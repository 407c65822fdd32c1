#include "policies/stranding/holder.h"

#include <algorithm>
#include <map>

#include "policies/stranding/monitor.h"

namespace sverify {

Holder::Holder(const FreeJob& job) : job(job) {
  const NodeClass& node = job.node;
  const Count gpus = node.gres_count("gpu");
  const bool tracked = job.usual.tracks_memory;
  over_gpus_cpus = job.cpus * gpus > job.gpus_asked * node.usable_cpus();
  over_gpus_memory = tracked && job.memory * gpus > job.gpus_asked * node.usable_memory();
  took_memory = tracked && job.memory_by_default &&
                job.memory * open_cpus(job.site, node) > job.cpus * node.usable_memory() &&
                (job.gpus == 0 || job.memory * gpus > job.gpus * node.usable_memory());
}

Term Holder::has(Excess excess) const {
  const bool has_default = job.usual.memory.per != MemoryDemand::Per::AllOfNode;
  const bool whole = job.usual.takes_all_cpus;
  const bool has_gpus = job.node.gres_count("gpu") > 0;
  const Term by_gpu = !took_memory && job.gpus_asked > 0 && !whole;
  const Term raised = job.raised_by_gpu_default || job.raised_by_memory_cap;
  switch (excess) {
    case Excess::NoDefaultMemory:
      return took_memory && !job.memory_by_gpu_default && !has_default;
    case Excess::DefaultMemory:
      return took_memory && !job.memory_by_gpu_default && has_default;
    case Excess::DefaultMemoryPerGpu:
      return took_memory && job.memory_by_gpu_default;
    case Excess::DefaultCpusPerGpu:
      return by_gpu && over_gpus_cpus && job.raised_by_gpu_default;
    case Excess::MemoryCap:
      return by_gpu && over_gpus_cpus && job.raised_by_memory_cap;
    case Excess::WholeNode:
      return whole && job.gpus_asked > 0 && over_gpus_cpus;
    case Excess::CpuJobs:
      return has_gpus && !took_memory && job.gpus_asked == 0;
    case Excess::GpuShare:
      return by_gpu && ite(over_gpus_cpus, !raised, over_gpus_memory);
    case Excess::GpuBinding:
      return gpus_on_a_socket(job.node) > 0 && !whole && has(Excess::CpuJobs);
  }
  return false;
}

Term Holder::has_plainly(Excess excess) const {
  if (excess == Excess::MemoryCap) return has(excess) && !over_gpus_memory;
  return has(excess);
}

Count gpus_on_a_socket(const NodeClass& node) {
  std::map<Count, Count> by_socket;
  for (const Gres& gres : node.gres) {
    if (gres.name != "gpu") continue;
    if (gres.cores->empty() || static_cast<Count>(gres.cores->size()) >= node.cores()) return 0;
    by_socket[gres.cores->front() / node.cores_per_socket] += gres.count;
  }
  Count most = 0;
  for (const auto& entry : by_socket) most = std::max(most, entry.second);
  return node.sockets > 1 ? most : 0;
}

}  // namespace sverify

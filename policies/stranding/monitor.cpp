#include "policies/stranding/monitor.h"

#include <algorithm>
#include <map>
#include <set>

#include "model/job_size.h"
#include "model/preemption.h"
#include "policies/watch.h"

namespace sverify {
namespace {

// On one of its nodes.
Count gpus_asked(const Demand& demand, const NodeShare& share, Count nodes) {
  if (!demand.gpus) return gpu_count(demand.gres);
  return demand.takes_all_cpus ? ceil_div(demand.gpus->count, nodes) : gpu_count(share.gres);
}

bool over_gpu_share(const NodeClass& node, const NodeShare& share, Count asked) {
  const Count gpus = node.gres_count("gpu");
  return share.cpus * gpus > asked * node.usable_cpus() ||
         share.memory * gpus > asked * node.usable_memory() || gpu_count(share.gres) > asked;
}

// MaxTRESPerNode bounds only the average over a job's nodes (LIM-5).
bool evades_node_limit(const Site& site, const Credentials& credentials, const Run& run) {
  const auto differs = [&](const NodeShare& share) {
    return share.cpus != run.shares.front().cpus;
  };
  if (std::none_of(run.shares.begin(), run.shares.end(), differs)) return false;
  const std::vector<EffectiveLimit> limits = effective_limits(site, credentials);
  return std::any_of(limits.begin(), limits.end(), [](const EffectiveLimit& limit) {
    return limit.kind == LimitKind::MaxTresPerNode;
  });
}

// What the running jobs make of one node.
struct NodeUse {
  Count cpus = 0;
  Count gpus_asked = 0;
  std::vector<JobId> over_gpu_share;
  std::vector<JobId> took_memory;
};

std::map<NodeId, NodeUse> node_use(const ClusterView& cluster) {
  const Site& site = cluster.site();
  std::map<NodeId, NodeUse> uses;
  for (const JobId job : cluster.running()) {
    const QueueEntry& entry = cluster.entry(job);
    const Run& run = cluster.record(job).runs.back();
    const bool is_sites_doing = cluster.request(job).exclusive != Exclusive::Node &&
                                !evades_node_limit(site, entry.credentials, run);
    for (const NodeShare& share : run.shares) {
      NodeUse& use = uses[share.node];
      const Count asked = gpus_asked(entry.demand, share, static_cast<Count>(run.shares.size()));
      use.cpus += share.cpus;
      use.gpus_asked += asked;
      if (!is_sites_doing) continue;
      if (over_gpu_share(site.class_of(share.node), share, asked))
        use.over_gpu_share.push_back(job);
      if (default_took_memory(site, entry.demand, share)) use.took_memory.push_back(job);
    }
  }
  return uses;
}

// The jobs that keep the waiting job from what is idle on this node. A job that itself asks for
// more than its share is waiting for that, and not for what is idle.
std::vector<JobId> in_the_way(const ClusterView& cluster, JobId job, NodeId id,
                              const NodeUse& use) {
  const Site& site = cluster.site();
  const NodeClass& node = site.class_of(id);
  const QueueEntry& entry = cluster.entry(job);
  const Demand& demand = entry.demand;
  if (!std::binary_search(demand.classes.begin(), demand.classes.end(), site.nodes->class_of[id]))
    return {};
  const Count gpus = demand.gpus ? 1 : gpu_count(demand.gres);
  const std::optional<NodeDemand> need =
      share_on(site, entry.credentials.partition, demand, node, 1, demand.gpus ? 1 : 0);
  if (!need) return {};
  const Megabytes memory = demand.tracks_memory && !demand.memory.is_default ? need->memory : 0;
  const Count cpus = demand.cpus_raised_by ? 1 : demand.min_cpus_per_node;
  if (gpus > 0 && use.gpus_asked + gpus <= node.gres_count("gpu") &&
      (cpus == 1 || cpus * node.gres_count("gpu") <= gpus * node.usable_cpus()) &&
      memory * node.gres_count("gpu") <= gpus * node.usable_memory())
    return use.over_gpu_share;
  if (gpus == 0 && use.cpus + need->cpus <= open_cpus(site, node) &&
      memory * open_cpus(site, node) <= need->cpus * node.usable_memory())
    return use.took_memory;
  return {};
}

// The running jobs that strand this one, if they do.
std::vector<JobId> stranders(const ClusterView& cluster, JobId job,
                             const std::map<NodeId, NodeUse>& uses) {
  if (cluster.request(job).exclusive != Exclusive::No) return {};
  std::set<JobId> found;
  for (const auto& [node, use] : uses) {
    if (use.over_gpu_share.empty() && use.took_memory.empty()) continue;
    for (const JobId other : in_the_way(cluster, job, node, use)) found.insert(other);
  }
  std::erase_if(found, [&](JobId other) {
    return cluster.record(other).user == cluster.record(job).user ||
           may_preempt(cluster.site(), cluster.entry(job).credentials,
                       cluster.entry(other).credentials) != MayPreempt::No;
  });
  // What keeps a job off resources that are free is `idle`'s matter, unless it is GPU affinity.
  if (!found.empty() && !cluster.entry(job).demand.binds_gres && cluster.resources_free(job))
    return {};
  const WhatIf without{.gone = {found.begin(), found.end()}};
  if (found.empty() || !cluster.eligible(job) || cluster.fits(job) || !cluster.fits(job, without) ||
      !cluster.within_limits(job, without))
    return {};
  return without.gone;
}

class StrandingMonitor : public Monitor {
 public:
  StrandingMonitor(const Site& site, const Trace& trace)
      : trace_(trace), patience_(stranded_after(site)) {}

  void settled(const ClusterView& cluster, Seconds next) override {
    const std::vector<JobId> waiting = watched_jobs(cluster, trace_);
    if (harm_) return;
    const auto uses = waiting.empty() ? std::map<NodeId, NodeUse>() : node_use(cluster);
    std::map<JobId, Seconds> still;
    for (const JobId job : waiting) {
      const std::vector<JobId> culprits = stranders(cluster, job, uses);
      if (culprits.empty()) continue;
      const Seconds since = still[job] = since_.contains(job) ? since_[job] : cluster.now();
      if (std::min(next, trace_.until) - since >= patience_) harm_ = Harm{job, culprits, since};
    }
    since_ = std::move(still);
  }

  std::optional<Harm> harm(const Timeline& /*timeline*/) const override { return harm_; }

 private:
  const Trace& trace_;
  Seconds patience_;
  std::map<JobId, Seconds> since_;
  std::optional<Harm> harm_;
};

}  // namespace

Count open_cpus(const Site& site, const NodeClass& node) {
  Count open = 0;
  for (const PartitionId id : node.partitions)
    open += std::min(*site.partitions[id].max_cpus_per_node, node.usable_cpus());
  return std::min(open, node.usable_cpus());
}

Seconds stranded_after(const Site& site) { return 2 * scheduling_cycle(site); }

bool default_took_memory(const Site& site, const Demand& demand, const NodeShare& share) {
  const NodeClass& node = site.class_of(share.node);
  const Count gpus = gpu_count(share.gres);
  return demand.memory.is_default &&
         share.memory * open_cpus(site, node) > share.cpus * node.usable_memory() &&
         (gpus == 0 || share.memory * node.gres_count("gpu") > gpus * node.usable_memory());
}

std::unique_ptr<Monitor> stranding_monitor(const Site& site, const Trace& trace) {
  return std::make_unique<StrandingMonitor>(site, trace);
}

}  // namespace sverify

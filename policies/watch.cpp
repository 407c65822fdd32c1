#include "policies/watch.h"

#include <algorithm>
#include <set>

#include "scheduler/simulate.h"

namespace sverify {

Watched watch(const Property& property, const Site& site, const Trace& trace,
              const WatchOptions& options) {
  const std::unique_ptr<Monitor> monitor = property.monitor(site, trace);
  SimulateOptions run;
  run.phase = options.phase;
  run.exact_estimates = options.exact_estimates;
  run.explain = options.explain;
  run.observer = monitor.get();
  Watched watched{simulate(site, trace, run), std::nullopt};
  watched.harm = monitor->harm(watched.timeline);
  return watched;
}

Trace without_culprits(const Trace& trace) {
  const std::set<std::string> culprits(trace.culprits.begin(), trace.culprits.end());
  Trace rest = trace;
  std::erase_if(rest.jobs, [&](const TraceJob& job) { return culprits.contains(job.name); });
  rest.culprits.clear();
  return rest;
}

std::vector<JobId> watched_jobs(const ClusterView& cluster, const Trace& trace) {
  std::vector<JobId> jobs = cluster.pending();
  if (!trace.victim.empty())
    std::erase_if(jobs, [&](JobId job) { return cluster.record(job).name != trace.victim; });
  return jobs;
}

Seconds scheduling_cycle(const Site& site) {
  const SchedulerSettings& scheduler = site.scheduler;
  return std::max({scheduler.backfills() ? *scheduler.bf_interval : 0, *scheduler.sched_interval,
                   *scheduler.batch_sched_delay, Seconds{1}});
}

}  // namespace sverify

#include "policies/limits/monitor.h"

#include <algorithm>
#include <map>
#include <set>

#include "encoder/job_limits.h"

namespace sverify {
namespace {

// Devices are counted as they were handed out, whatever the job was charged for.
Count held(const Site& site, const std::string& tres, const CountedJob& job) {
  const Run& run = job.record->runs.back();
  for (const LicenseRequest& license : job.request->licenses) {
    if (tres == "license/" + license.name) return license.count;
  }
  if (tres == "mem" && run.charged[kMemory] == 0)
    return job.request->mem.value_or(0) * static_cast<Count>(run.shares.size());
  if (!tres.starts_with("gres/")) {
    const TresId id = site.find_tres(tres);
    return id == kNone ? 0 : run.charged[id];
  }
  Count devices = 0;
  for (const NodeShare& share : run.shares) {
    for (const GresRequest& gres : share.gres) {
      const std::string name = "gres/" + gres.name;
      if (tres == name || tres == name + ":" + gres.type) devices += gres.count;
    }
  }
  return devices;
}

// DEM-9: under select/linear no other job can have these, so they meet a minimum.
Count on_its_nodes(const Site& site, const std::string& tres, const Run& run) {
  Count devices = 0;
  for (const NodeShare& share : run.shares) {
    for (const Gres& gres : site.class_of(share.node).gres) {
      const std::string name = "gres/" + gres.name;
      if (tres == name || tres == name + ":" + gres.type) devices += gres.count;
    }
  }
  return devices;
}

// The tasks of an array that is not held are counted as they start.
Count count_of(const std::vector<CountedJob>& jobs) {
  Count total = 0;
  for (const CountedJob& job : jobs)
    total += job.request->hold ? std::max<Count>(std::ssize(job.request->array), 1) : 1;
  return total;
}

Count held_together(const Site& site, const std::string& tres,
                    const std::vector<CountedJob>& jobs) {
  Count total = 0;
  std::set<NodeId> nodes;
  for (const CountedJob& job : jobs) {
    total += held(site, tres, job);
    if (tres != "node") continue;
    for (const NodeShare& share : job.record->runs.back().shares) nodes.insert(share.node);
  }
  return tres == "node" ? static_cast<Count>(nodes.size()) : total;  // LIM-8
}

class LimitsMonitor : public Monitor {
 public:
  LimitsMonitor(const Site& site, const Trace& trace)
      : site_(site), trace_(trace), intended_(site) {}

  void after_start(const ClusterView& cluster, JobId job, Pass /*pass*/) override {
    if (is_watched(cluster, job)) examine(cluster, job, cluster.running(), false);
  }

  void settled(const ClusterView& cluster, Seconds /*next*/) override {
    std::vector<JobId> present = cluster.running();
    for (const JobId job : cluster.pending()) present.push_back(job);
    std::sort(present.begin(), present.end());
    std::vector<JobId> earlier;
    for (const JobId job : present) {
      if (submitted_.insert(job).second && is_watched(cluster, job) &&
          job < static_cast<JobId>(trace_.jobs.size()))
        examine(cluster, job, earlier, true);
      earlier.push_back(job);
    }
  }

  std::optional<Harm> harm(const Timeline& /*timeline*/) const override { return harm_; }

 private:
  bool is_watched(const ClusterView& cluster, JobId job) const {
    return !harm_ && (trace_.victim.empty() || cluster.record(job).name == trace_.victim);
  }

  bool counts_in(const Credentials& credentials, const Pool& pool) {
    const auto [known, is_new] = pools_.try_emplace(credentials);
    if (is_new) {
      for (const Credentials& as : {credentials, proper_credentials(site_, credentials)}) {
        for (const Pool& charged : charged_pools(site_, as)) known->second.insert(charged);
      }
    }
    return known->second.contains(pool);
  }

  void examine(const ClusterView& cluster, JobId job, const std::vector<JobId>& others,
               bool at_submission) {
    for (const IntendedLimit& intended : intended_.of(cluster.entry(job).credentials)) {
      if ((bound_of(intended.limit.kind) == Bound::SubmittedJobs) != at_submission) continue;
      std::vector<CountedJob> jobs;
      for (const JobId other : others) {
        if (other != job && counts_in(cluster.entry(other).credentials, intended.limit.pool))
          jobs.push_back({&cluster.record(other), &cluster.request(other)});
      }
      // Jobs that the limit is not meant to bind may have filled its pool already.
      const Count before = bound_of(intended.limit.kind) == Bound::PoolSize
                               ? held_together(site_, intended.tres, jobs)
                               : -1;
      jobs.push_back({&cluster.record(job), &cluster.request(job)});
      const Count after = usage(site_, intended, jobs);
      if (after > before && is_beyond(intended.limit, after))
        harm_ = Harm{.victim = job, .at = cluster.now()};
    }
  }

  const Site& site_;
  const Trace& trace_;
  IntendedLimits intended_;
  std::map<Credentials, std::set<Pool>> pools_;
  std::set<JobId> submitted_;
  std::optional<Harm> harm_;
};

}  // namespace

std::unique_ptr<Monitor> limits_monitor(const Site& site, const Trace& trace) {
  return std::make_unique<LimitsMonitor>(site, trace);
}

Count usage(const Site& site, const IntendedLimit& intended, const std::vector<CountedJob>& jobs) {
  const JobRecord& last = *jobs.back().record;
  const Bound bound = bound_of(intended.limit.kind);
  if (bound == Bound::RunningJobs || bound == Bound::SubmittedJobs) return count_of(jobs);
  if (bound == Bound::Wall) return last.time_limit;
  if (bound == Bound::PoolSize) return held_together(site, intended.tres, jobs);
  if (bound == Bound::LeastSize && *site.select.type == SelectType::Linear &&
      intended.tres.starts_with("gres/"))
    return on_its_nodes(site, intended.tres, last.runs.back());
  const Count amount = held(site, intended.tres, jobs.back());
  if (bound == Bound::NodeSize) return amount / static_cast<Count>(last.runs.back().shares.size());
  if (bound != Bound::TresMinutes || amount == 0) return amount;
  return amount * std::min(last.time_limit, kUnlimited / amount);
}

bool is_beyond(const EffectiveLimit& limit, Count usage) {
  return limit.kind == LimitKind::MinTresPerJob ? usage < limit.value : usage > limit.value;
}

}  // namespace sverify

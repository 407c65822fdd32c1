#include "policies/idle_monitor.h"

#include <algorithm>
#include <map>

#include "policies/watch.h"

namespace sverify {
namespace {

class IdleMonitor : public Monitor {
 public:
  IdleMonitor(const Site& site, const Trace& trace)
      : trace_(trace), patience_(idle_patience(site)) {}

  void settled(const ClusterView& cluster, Seconds next) override {
    if (harm_) return;
    std::map<JobId, Seconds> still;
    for (const JobId job : watched_jobs(cluster, trace_)) {
      const auto known = since_.find(job);
      const Seconds since = known == since_.end() ? cluster.now() : known->second;
      std::vector<JobId> culprits = hinderers(cluster, job, since + patience_ - cluster.now());
      if (culprits.empty()) continue;
      still[job] = since;
      if (std::min(next, trace_.until) > since + patience_)
        harm_ = Harm{job, std::move(culprits), since, patience_};
    }
    since_ = std::move(still);
  }

  std::optional<Harm> harm(const Timeline&) const override { return harm_; }

 private:
  // Other users' jobs that stand in the way of a job that could start harmlessly for `yet` longer.
  static std::vector<JobId> hinderers(const ClusterView& cluster, JobId job, Seconds yet) {
    if (!cluster.resources_free(job) || !cluster.within_limits(job) || !cluster.eligible(job))
      return {};
    std::vector<JobId> above = cluster.pending();
    above.erase(std::find(above.begin(), above.end(), job), above.end());
    std::vector<JobId> others = above;
    if (!cluster.fits(job)) {
      others = cluster.running();
      // A node's owner keeps others off it by the site's own choice; GPU affinity is `stranding`.
      const auto owns = [&](JobId any) { return cluster.entry(any).demand.owns_node; };
      const Demand& demand = cluster.entry(job).demand;
      if (owns(job) || (demand.binds_gres && !demand.gres.empty()) ||
          std::any_of(others.begin(), others.end(), owns))
        return {};
    }
    std::erase_if(others, [&](JobId other) {
      return cluster.record(other).user == cluster.record(job).user;
    });
    return !others.empty() && delays_none(cluster, job, above, yet) ? others : std::vector<JobId>{};
  }

  static bool delays_none(const ClusterView& cluster, JobId job, const std::vector<JobId>& above,
                          Seconds yet) {
    const Seconds end = cluster.now() + std::min(cluster.record(job).time_limit * kMinute, kYear);
    bool ends_first = false;
    for (std::size_t i = 0; i < above.size(); ++i) {
      // Of a row of identical jobs none starts before the first, and the last stands for the rest.
      const auto like = [&](std::size_t other) {
        return other < above.size() && cluster.request(above[other]) == cluster.request(above[i]);
      };
      if ((i > 0 && like(i - 1) && (ends_first || like(i + 1))) || !cluster.eligible(above[i]))
        continue;
      const Seconds due = cluster.earliest_start(above[i]);
      ends_first = end <= due;
      if (ends_first && due < end + yet) return false;
      if (end > due && cluster.earliest_start(above[i], {.started = job}) > due) return false;
    }
    return true;
  }

  const Trace& trace_;
  const Seconds patience_;
  std::map<JobId, Seconds> since_;
  std::optional<Harm> harm_;
};

}  // namespace

Seconds idle_patience(const Site& site) { return 2 * scheduling_cycle(site); }

std::unique_ptr<Monitor> idle_monitor(const Site& site, const Trace& trace) {
  return std::make_unique<IdleMonitor>(site, trace);
}

}  // namespace sverify

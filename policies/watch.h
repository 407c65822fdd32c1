#pragma once

#include "policies/property.h"

// Running a trace under a monitor.
namespace sverify {

struct Watched {
  Timeline timeline;
  std::optional<Harm> harm;
};

struct WatchOptions {
  Seconds phase = 0;
  bool exact_estimates = false;
  bool explain = false;
};

Watched watch(const Property& property, const Site& site, const Trace& trace,
              const WatchOptions& options = {});
Trace without_culprits(const Trace& trace);

// The jobs that a monitor looks after: the trace's victim while it pends, or else all that pend.
std::vector<JobId> watched_jobs(const ClusterView& cluster, const Trace& trace);
// The longest that a job which can start waits for a scheduler to look at it.
Seconds scheduling_cycle(const Site& site);

}  // namespace sverify

#pragma once

#include "scheduler/observer.h"
#include "scheduler/state.h"

namespace sverify::scheduler {

// The state as a monitor sees it, at a time from which on it has not changed.
class View final : public ClusterView {
 public:
  View(const State& state, Seconds now) : state_(state), now_(now) {}

  const Site& site() const override { return state_.site; }
  Seconds now() const override { return now_; }
  const JobRecord& record(JobId job) const override { return state_.timeline.jobs[job]; }
  const Request& request(JobId job) const override { return state_.jobs[job].request(); }
  const QueueEntry& entry(JobId job) const override;
  Count priority(JobId job) const override;

  std::vector<JobId> pending() const override;
  std::vector<JobId> running() const override;
  bool outranks(JobId first, JobId second) const override;
  bool eligible(JobId job) const override;

  bool fits(JobId job, const WhatIf& what_if = {}) const override;
  bool resources_free(JobId job, const WhatIf& what_if = {}) const override;
  bool within_limits(JobId job, const WhatIf& what_if = {}) const override;
  Seconds earliest_start(JobId job, const WhatIf& what_if = {}) const override;

 private:
  // The entry that it last ran under; while it pends, its best.
  const Entry* ranking_entry(JobId job) const;

  const State& state_;
  Seconds now_;
};

}  // namespace sverify::scheduler

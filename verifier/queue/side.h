#pragma once

#include <deque>
#include <optional>

#include "model/live_state.h"
#include "scheduler/state.h"

namespace sverify::queue {

// A snapshot's jobs as the reference scheduler takes them under one side's settings, on an empty
// cluster. A JobId is an index into LiveState::jobs.
class Side {
 public:
  Side(Site settings, const LiveState& live);

  const Site site;

  // Why a pending job could not start even with the cluster to itself.
  std::optional<Obstacle> obstacle(JobId job) const;
  // Where it runs, or the first place where it waits. None if this side has no such place.
  std::optional<Credentials> credentials(JobId job) const;
  const std::vector<scheduler::Entry>& entries(JobId job) const { return state_.jobs[job].entries; }

  // By the formula, at the snapshot's moment.
  double priority(const scheduler::Entry& entry) const;
  double fair_share(const scheduler::Entry& entry) const;
  // The entries of the jobs that are in the queue, in its order. Only once.
  std::vector<const scheduler::Entry*> line_up(
      const std::function<Count(const scheduler::Entry&)>& priority_of);

 private:
  std::optional<Obstacle> obstacle(const scheduler::Entry& entry) const;

  const LiveState& live_;
  const Trace no_trace_;
  const SimulateOptions options_;
  scheduler::State state_;
  std::deque<TraceJob> traces_;
  std::map<JobId, Obstacle> refusals_;
};

}  // namespace sverify::queue

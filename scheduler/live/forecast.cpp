#include <algorithm>

#include "scheduler/live/loaded.h"
#include "scheduler/live/prospects.h"
#include "scheduler/observer.h"

namespace sverify {
namespace scheduler {
namespace {

// In passes times jobs tried times jobs on the nodes; some tenths of a second.
constexpr Count kMostWork = 40'000'000;
constexpr Count kLeastPasses = 20;

Count passes_allowed(const sverify::Cluster& cluster) {
  constexpr Count kOverhead = 30;
  const std::vector<LiveJob>& jobs = cluster.state.jobs;
  const Count pending = std::count_if(
      jobs.begin(), jobs.end(), [](const LiveJob& job) { return job.phase == JobPhase::Pending; });
  return kMostWork / (pending + kOverhead) /
         (std::ssize(jobs) - pending + cluster.site.node_count() / 8 + kOverhead);
}

class Watcher final : public Observer {
 public:
  Watcher(const Loaded& loaded, JobId subject, Count passes)
      : loaded_(loaded), state_(loaded.state), subject_(subject), passes_(passes) {}

  void before_start(const ClusterView& view, JobId job, Pass) override {
    if (result.start) return;
    if (job == subject_ && is_asked_task()) {
      const Allocation& held = *state_.starting;
      result.start = Start{view.now(), held.entry->partition_id(), held.nodes.list(), victims_};
      for (const auto& [other, nodes] : started_) {
        if (nodes.overlaps(held.nodes) && std::ranges::count(result.start->after, other) == 0)
          result.start->after.push_back(other);
      }
    } else if (const JobId listed = loaded_.listed_as(state_.jobs[job]); listed != kNone) {
      if (listed != subject_) started_.emplace_back(listed, state_.starting->nodes);
    } else {
      result.outranked |= view.outranks(job, subject_);
      ++result.passers;
    }
  }
  void before_preemption(const ClusterView&, JobId by, const std::vector<JobId>& victims) override {
    for (const JobId victim : victims) {
      const JobId listed = loaded_.listed_as(state_.jobs[victim]);
      if (by == subject_ && listed != kNone) victims_.push_back(listed);
    }
  }
  bool done() const override { return result.start || state_.passes > passes_; }

  Forecast result;

 private:
  bool is_asked_task() const {
    const Job& job = state_.jobs[subject_];
    const std::optional<Count>& task = loaded_.live().jobs[subject_].array_task;
    return !task || job.tasks_left() == 1 || job.request().array[job.next_task] == *task;
  }

  const Loaded& loaded_;
  const State& state_;
  const JobId subject_;
  const Count passes_;
  std::vector<JobId> victims_;
  std::vector<std::pair<JobId, Bits>> started_;
};

}  // namespace
}  // namespace scheduler

Forecast forecast(const Cluster& cluster, JobId job, const std::vector<LiveJob>& later,
                  Seconds until) {
  using namespace scheduler;
  const Count passes = passes_allowed(cluster);
  if (passes < kLeastPasses) return {.cut_short = true};
  Loaded loaded(cluster, Loaded::Purpose::RunOn, job, later);
  Watcher watcher(loaded, job, passes);
  loaded.options.observer = &watcher;
  loaded.state.timeline.until = until;
  play(loaded.state);
  Forecast result = std::move(watcher.result);
  result.cut_short = !result.start && loaded.state.passes > passes;
  result.reached = result.cut_short ? loaded.state.now : until;
  return result;
}

}  // namespace sverify

#include "policies/loop_monitor.h"

#include <algorithm>
#include <map>
#include <set>

#include "policies/watch.h"

namespace sverify {
namespace {

class LoopMonitor : public Monitor {
 public:
  LoopMonitor(const Site& site, const Trace& trace, Overtakers overtakers)
      : trace_(trace), overtakers_(overtakers), cycle_(scheduling_cycle(site)) {}

  void before_start(const ClusterView& cluster, JobId job, Pass) override {
    if (!trace_.loop) return;
    const JobRecord& starting = cluster.record(job);
    for (const JobId victim : watched_jobs(cluster, trace_)) {
      const JobRecord& waiting = cluster.record(victim);
      if (victim == job || waiting.user == starting.user || waiting.submit >= trace_.loop->start)
        continue;
      const bool passes = overtakers_ == Overtakers::RankLower ? cluster.outranks(victim, job)
                                                               : starting.submit > waiting.submit;
      if (!passes || (!passed_.contains(victim) && !cluster.eligible(victim))) continue;
      Passed& passed = passed_[victim];
      passed.by.push_back(job);
      if (cluster.now() >= trace_.loop->start)
        passed.turns.insert((cluster.now() - trace_.loop->start) / trace_.loop->period);
    }
  }

  std::optional<Harm> harm(const Timeline& timeline) const override {
    if (!trace_.loop) return std::nullopt;
    const Count turns = (trace_.until - trace_.loop->start) / trace_.loop->period;
    for (const auto& [victim, passed] : passed_) {
      const JobRecord& record = timeline.jobs[victim];
      const bool every_turn =
          std::distance(passed.turns.begin(), passed.turns.lower_bound(turns)) == turns;
      if (turns >= kLoopTurns && every_turn && record.runs.empty() && record.state == "PENDING" &&
          recurs(timeline))
        return Harm{
            .victim = victim, .culprits = passed.by, .at = trace_.loop->start, .amount = kNever};
    }
    return std::nullopt;
  }

 private:
  struct Passed {
    std::vector<JobId> by;
    std::set<Count> turns;
  };

  // The jobs that start in each turn have waited equally long, so nothing drifts or piles up.
  bool recurs(const Timeline& timeline) const {
    const Loop& loop = *trace_.loop;
    const Count turns = (trace_.until - loop.start) / loop.period;
    std::vector<std::vector<Seconds>> waits(turns);
    for (const JobRecord& job : timeline.jobs) {
      if (job.submit >= loop.start && !job.accepted) return false;
      if (job.start() < loop.start || job.start() >= loop.start + turns * loop.period) continue;
      waits[(job.start() - loop.start) / loop.period].push_back(job.start() - job.submit);
    }
    const auto close = [&](Seconds first, Seconds second) {
      return std::abs(first - second) <= cycle_;
    };
    return std::all_of(waits.begin(), waits.end(), [&](const std::vector<Seconds>& turn) {
      return std::equal(turn.begin(), turn.end(), waits.front().begin(), waits.front().end(),
                        close);
    });
  }

  const Trace& trace_;
  const Overtakers overtakers_;
  const Seconds cycle_;
  std::map<JobId, Passed> passed_;
};

}  // namespace

std::unique_ptr<Monitor> loop_monitor(const Site& site, const Trace& trace, Overtakers overtakers) {
  return std::make_unique<LoopMonitor>(site, trace, overtakers);
}

}  // namespace sverify

#pragma once

#include <deque>
#include <map>

#include "scheduler/moab/standing.h"
#include "scheduler/state.h"

namespace sverify::scheduler {

// Moab's priorities (MOAB-3).
class Ranking {
 public:
  Ranking(State& state, Standings& standings);

  void assign(Job& job);
  // Brings the priorities and the order of the queue up to the present.
  void refresh();
  // Time alone may change the order, or what a priority allows.
  bool drifts() const;
  // Counts what the running jobs use until then toward fair-share.
  void charge_until(Seconds time);

 private:
  // Processor-seconds in one FSINTERVAL.
  struct Window {
    Count index = 0;
    double total = 0;
    std::map<int, double> by_pool;
  };

  double exact(const Entry& entry) const;
  Count priority(const Entry& entry) const;
  double percent_used(int pool) const;
  double fairshare_part(const Entry& entry) const;

  State& state_;
  Standings& standings_;
  const MoabPriority& weights_;
  const bool uses_fairshare_;
  const bool ages_evenly_;
  std::deque<Window> windows_;  // the newest first
};

}  // namespace sverify::scheduler

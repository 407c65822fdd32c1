#pragma once

#include <vector>

#include "scheduler/cluster.h"

namespace sverify::scheduler {

// Decayed use by pool, as priority/multifactor knew it at one refresh (PRI-9, LIM-6, LIM-7).
// priority/basic keeps none.
class PastUse {
 public:
  PastUse() = default;
  PastUse(const Site& site, std::size_t pools, Seconds at, bool kept);

  Seconds at() const { return at_; }
  // What is left of a second that was used before the run began.
  double carried() const { return carried_; }
  double seconds(int pool, TresId tres) const {
    return used_.empty() ? 0 : used_[pool * row_ + tres];
  }
  double wall_seconds(int pool) const { return seconds(pool, static_cast<TresId>(row_ - 1)); }
  // Of the job's time limit, what still counts toward run-minute limits.
  Seconds remaining(const Allocation& allocation) const;

  // As it will be at a later refresh if these jobs run on, in closed form.
  PastUse after(const Cluster& cluster, Seconds refresh) const;
  // The same use, but with run-minutes counted down to a later time.
  PastUse read_at(Seconds time) const {
    PastUse later = *this;
    later.at_ = time;
    return later;
  }
  void job_ended(const Allocation& allocation, Seconds now);

 private:
  void charge(const Allocation& allocation, double seconds);
  double faded(Seconds time) const;

  Seconds at_ = 0;
  Seconds period_ = 1;
  bool refreshes_ = false;
  double decay_ = 1;  // in one second
  double carried_ = 1;
  std::size_t row_ = 1;
  std::vector<double> used_;
};

}  // namespace sverify::scheduler

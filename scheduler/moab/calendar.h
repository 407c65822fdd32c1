#pragma once

#include <memory>
#include <vector>

#include "scheduler/scene.h"

namespace sverify::scheduler {

// The nodes from now on, as one iteration plans them: running jobs until their time limits, and the
// reservations made so far (MOAB-5). A copy can be planned on without changing the original.
class Calendar {
 public:
  Calendar(const Cluster& cluster, Seconds now);

  // Where the job could run from `start` to its time limit, off the nodes `avoided`; else null.
  std::unique_ptr<Allocation> slot_at(const Entry& entry, Seconds start, const Bits& avoided) const;
  // Its first slot after now, or null if it can have none.
  std::unique_ptr<Allocation> later_slot(const Entry& entry) const;

  void book(const Allocation& allocation);
  // The running job gives up its nodes now.
  void vacate(const Allocation& allocation);
  // The jobs that hold, or have reserved, nodes that the job could use.
  std::vector<JobId> jobs_in_the_way(const Entry& entry) const;

 private:
  Seconds now_;
  Cluster cluster_;
  std::vector<Stay> stays_;  // by slot
  std::vector<std::shared_ptr<Allocation>> booked_;
  bool staggered_ = false;
};

}  // namespace sverify::scheduler

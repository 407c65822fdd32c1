#pragma once

#include <deque>

#include "model/moab/credentials.h"
#include "scheduler/job.h"

namespace sverify::scheduler {

// What Moab remembers of a job from one iteration to the next.
struct Standing {
  Seconds queued_since = 0;  // MOAB-3
  Count bypassed = 0;
  Count credential_priority = 0;
  bool preempts = false;

  Count reservation = 0;  // its serial number, or 0 for none (MOAB-6)

  Seconds failing_since = kNever;  // MOAB-13
  Count failed_starts = 0;
  Count deferrals = 0;
  Seconds deferred_until = -kNever;  // kNever under a batch hold
};

class Standings {
 public:
  Standing& operator[](const Job& job) {
    if (job.id >= std::ssize(jobs_)) jobs_.resize(job.id + 1);
    return jobs_[job.id];
  }
  Count next_serial() { return ++serial_; }

 private:
  std::deque<Standing> jobs_;
  Count serial_ = 0;
};

}  // namespace sverify::scheduler

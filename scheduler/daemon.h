#pragma once

#include <memory>

#include "scheduler/state.h"

namespace sverify::scheduler {

// What differs between schedulers: how jobs are ranked, and when and how they are started.
class Daemon {
 public:
  virtual ~Daemon() = default;

  // For a job that is being accepted.
  virtual void assign_priority(Job& job) = 0;
  // For a job that has just joined the queue.
  virtual void consider(Job& job) = 0;
  // Moves the clock on; nothing may be due before then.
  virtual void advance_to(Seconds time) = 0;
  // Completing jobs leave their nodes one by one.
  virtual void run_epilogs() = 0;
  // Whatever is due in this second, after the jobs that end or arrive in it.
  virtual void fire() = 0;
  // The next second at which a timer may change something, or else `limit`.
  virtual Seconds next_due(Seconds limit) = 0;
};

std::unique_ptr<Daemon> daemon_for(State& state);

}  // namespace sverify::scheduler

#pragma once

#include "scheduler/moab/standing.h"
#include "scheduler/state.h"

// Throttling limits (MOAB-8 to MOAB-10).
namespace sverify::scheduler {

enum class Level { Soft, Hard };

// The first limit on active jobs that a start with this charge would exceed, or null.
const BoundLimit* exceeded_limit(const State& state, const Entry& entry, const TresVector& charge,
                                 Level level);
// The same before nodes are chosen.
const BoundLimit* exceeded_limit(const State& state, const Entry& entry, Level level);

// Goes through the queue in order, and tells which jobs are beyond a limit on idle jobs.
class IdleCount {
 public:
  // Counts the job unless a limit, which it gives, leaves no room.
  const BoundLimit* admit(const Entry& entry);

 private:
  std::map<std::pair<int, TresId>, Count> counted_;
};

}  // namespace sverify::scheduler

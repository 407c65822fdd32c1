#pragma once

#include <vector>

#include "scheduler/live/prospects.h"
#include "scheduler/state.h"

namespace sverify::scheduler {

// The nodes that are up and suit the job, within its own reservation if it has one.
Bits nodes_in_reach(const State& state, const Entry& entry);
// Those of them that no other reservation takes before the job's time limit is up.
Bits nodes_unreserved(const State& state, const Entry& entry);
// By NodeId. Preemption and backfill's plan are left out.
std::vector<Lack> lacks_of(const State& state, const Entry& entry);

}  // namespace sverify::scheduler

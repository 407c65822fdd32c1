#pragma once

#include "scheduler/moab/standing.h"
#include "scheduler/state.h"

namespace sverify::scheduler {

// One scheduling iteration (MOAB-4), in which the nodes `loaded` look busy. Gives the time from
// which the next one may differ although no job has come or gone.
Seconds run_iteration(State& state, Standings& standings, const Bits& loaded);

}  // namespace sverify::scheduler

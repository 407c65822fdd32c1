#pragma once

#include "scheduler/state.h"

// The work of priority/multifactor every PriorityCalcPeriod (PRI-11, LIM-6). Refreshes that change
// nothing but numbers are taken in one step.
namespace sverify::scheduler {

// Applies every refresh up to and including that time.
void refresh_priorities(State& state, Seconds time);
// The first refresh before `before` that changes the order of jobs or what a limit allows.
Seconds next_telling_refresh(const State& state, Seconds before);
// Whether a refresh counts as an update (BF-1).
bool refresh_updates(const State& state);

}  // namespace sverify::scheduler

#pragma once

#include "scheduler/state.h"

// The gang scheduler: of the jobs that share cores, which run and which are suspended (PRE-11).
// Without GANG these do nothing.
namespace sverify::scheduler {

// Shows the observer whom a job that is about to start will displace.
void announce_gang_victims(State& state, const Allocation& allocation);
void join_gang(State& state, Job& job);
void leave_gang(State& state, Job& job);
// Every SchedulerTimeSlice.
void rotate_gangs(State& state);

}  // namespace sverify::scheduler

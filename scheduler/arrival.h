#pragma once

#include "scheduler/state.h"

namespace sverify::scheduler {

// A submission: the limits that depend on the queue, and the start at once of srun and salloc
// (SUB-10 to SUB-13).
void submit_job(State& state, Job& job);
// A job of a snapshot, which is taken as it is.
void adopt_job(State& state, Job& job, const RunningAtStart& running);
// SUB-11, SUB-12
void consider_at_submission(State& state, Job& job);

}  // namespace sverify::scheduler

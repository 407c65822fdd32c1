#pragma once

#include <memory>

#include "scheduler/state.h"

// A job's starts and ends.
namespace sverify::scheduler {

// For an array, starts its next task. The allocation needs its time limit set.
void start_job(State& state, std::unique_ptr<Allocation> allocation, Pass pass, Seconds start);
// The job keeps its nodes, as "completing", until its epilog.
void stop_job(State& state, Job& job, const char* outcome);
void end_script(State& state, Job& job);
void cancel_job(State& state, Job& job);
// Lets the first completing job leave its nodes.
void run_epilog(State& state);

// PRE-8, PRE-9: signals the victim, and ends it if its grace time is over.
void preempt_job(State& state, Job& victim, JobId by);
// The same with no grace (PRE-11).
void evict_job(State& state, Job& victim, JobId by);
void suspend_job(State& state, Job& job, JobId by);
void resume_job(State& state, Job& job);
// Of the last `elapsed` seconds, in which it was not seen to change, the job ran only `ran`.
void take_turns(State& state, Job& job, Seconds elapsed, Seconds ran);
void end_exemptions(State& state);

// The check of time limits, every 30 s (BF-15).
void enforce_time_limits(State& state);
// From when on that check has something to do.
Seconds next_overrun(const State& state);

}  // namespace sverify::scheduler

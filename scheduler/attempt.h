#pragma once

#include "scheduler/state.h"

// One attempt to start a job now, which all three passes share.
namespace sverify::scheduler {

enum class Outcome { Started, Busy, OverLimit, Unavailable, Barred, Impossible };

// LIM-4. Leaves the job's reason as Slurm does.
bool passes_limits_before_selection(State& state, Entry& entry, Minutes time_limit, Pass pass);
// LIM-5
bool passes_limits_after_selection(State& state, Entry& entry, Minutes time_limit,
                                   const TresVector& charge, const Bits* nodes, Pass pass);
// LIM-9
bool passes_node_cap(State& state, Entry& entry, Pass pass);
// The charge that Slurm assumes for a job for which it has no nodes.
TresVector assumed_charge(const State& state, const Entry& entry);

// PRE-13: under reclaim_licenses, preempts the holders of what the job lacks, if they have enough.
void reclaim_licenses(State& state, Entry& entry, Pass pass);
// Whether the job could run on the nodes that are open to it, whatever is in use on them.
bool test_at_submission(State& state, Entry& entry);
// `available` is the nodes that are up and that the pass has not withdrawn. May preempt.
Outcome attempt_start(State& state, Entry& entry, const Bits& available, Minutes time_limit,
                      Pass pass);

}  // namespace sverify::scheduler

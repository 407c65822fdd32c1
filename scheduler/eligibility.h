#pragma once

#include "scheduler/state.h"

// Which pending jobs are in the queue (ORD-6), and which of them age (PRI-3, PRI-4).
namespace sverify::scheduler {

// Why the job is kept out of the queue by a hold, a dependency or a time; None if it is not.
Reason::Kind deferral(const State& state, const Job& job, Seconds now);
// Puts a pending job in the queue if it belongs there, and otherwise gives it its reason.
// False if none of its entries is in the queue then.
bool try_to_queue(State& state, Job& job, Pass pass);
// What every pass begins with.
void refresh_queue(State& state, Pass pass);
// For a job that becomes pending, or stops being so.
void enter_pending(State& state, Job& job);
void leave_pending(State& state, Job& job);
// MAIN-10, BF-10: the setting that keeps it from blocking and reserving, if one does.
std::optional<Origin> below_reserve_threshold(const State& state, const Entry& entry);

}  // namespace sverify::scheduler

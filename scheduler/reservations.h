#pragma once

#include "scheduler/job.h"

// Advance reservations of whole nodes.
namespace sverify::scheduler {

// Takes from `nodes` those that the job may not use in [start, end). True if it took any.
bool apply_reservations(const Site& site, const Job& job, Seconds start, Seconds end, Bits& nodes);
// The first end of a reservation from `time` on, or kNever.
Seconds next_reservation_end(const Site& site, Seconds time);

}  // namespace sverify::scheduler

#pragma once

#include "model/live_state.h"

namespace sverify {

bool has_flag(const Reservation& reservation, std::string_view flag);
// For how long the job needs its nodes to be clear of reservations.
Seconds least_span(const Site& site, const LiveJob& job);

// The scheduler knows reservations of whole nodes, for users and accounts. This restates those of
// cores and those for groups in the terms of one pending job or, with kNone, of a job outside them.
void see_reservations_as(Cluster& cluster, JobId job);

}  // namespace sverify

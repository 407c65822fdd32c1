#pragma once

#include <vector>

#include "scheduler/live/loaded.h"
#include "scheduler/live/prospects.h"

// Puts into a user's terms what stopped a probe, once both passes have tried it.
namespace sverify::scheduler {

// What stands in the job's way in one partition.
struct Standing {
  std::vector<Hindrance> hindrances;
  Seconds not_before = 0;

  void add(Hindrance hindrance);
};

// ORD-6, from the snapshot alone.
void add_deferrals(const Site& site, const LiveState& live, JobId job, Standing& standing);
void add_limits(const Loaded& loaded, const Entry& entry, Standing& standing);
// `order` is the queue as the passes found it.
void add_nodes(const Loaded& loaded, const Entry& entry, const std::vector<Entry*>& order,
               const std::vector<Booking>& bookings, Standing& standing);

// Lists the job, once, among those in the way.
void blame(const Loaded& loaded, const Job& job, Hindrance& hindrance);

}  // namespace sverify::scheduler

#pragma once

#include <optional>

#include "scheduler/preemption.h"

// When and where backfill expects a job to start (BF-5, BF-15).
namespace sverify::scheduler {

struct Estimate {
  Seconds start = 0;
  bool follows_clock = false;  // it is so long after now, whenever now is
  Placement placement;
};

struct WillRun {
  Seconds now = 0;
  // A start after `to` is of no use. From 24.11, jobs that end by `from` are gone from the outset,
  // and those that end after `to` stay.
  Seconds from = 0;
  Seconds to = kNever;
  bool now_only = false;
  bool exact = false;
};

std::optional<Estimate> will_run(const Cluster& cluster, const Entry& entry, const Bits& nodes,
                                 const WillRun& query);

}  // namespace sverify::scheduler

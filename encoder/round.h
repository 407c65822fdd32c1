#pragma once

#include <vector>

#include "encoder/occupancy.h"
#include "encoder/rules.h"

// One round: the scheduler's answer to a queue, at submission, in the main pass and in backfill.
// Each job's decision supposes that those ahead of it stay pending.
namespace sverify {

struct Queued {
  const Wave* wave = nullptr;
  Term age = 0;
  Count copies = 1;     // identical jobs in a row
  bool barred = false;  // by the partition's account list (BF-17)
};

struct Decision {
  Standing standing;
  Headroom headroom;
  Treatment treatment;
  Term may_start;    // somewhere, in some pass, at the luckiest timer phase
  Term starts_here;  // on the cells that it is on, at any phase
  Term main_starts_here;
  Term backfill_starts_here;
  Term forced;  // there is one choice of nodes for its plan
};

// `queue` is in queue order. Ties each pending wave's cells to its plan. Given the time of day,
// reservations are rounded as Slurm rounds them; else a start is safe under any rounding.
std::vector<Decision> decide(const Scene& scene, const Holdings& running,
                             const std::vector<Queued>& queue, std::optional<Seconds> now = {});

// The first time at which the wave fits both the nodes and its limits, if running jobs end at their
// time limits and those that it may preempt are gone after their exempt time.
Term earliest_start(const Scene& scene, const Wave& wave, const Holdings& running);

// The gaps that lie in what `rival` is, or in what runs, and not in the waiting job's standing.
void add_rival_gaps(const Scene& scene, const Holdings& running, const Wave& waiting,
                    const Wave& rival, Gaps& gaps);

}  // namespace sverify

#pragma once

#include "encoder/free_job.h"
#include "model/population.h"

// One free job against the limits that bind it (SUB-7, SUB-10, LIM-4 to LIM-7).
namespace sverify {

// What a limit bounds.
enum class Bound {
  RunningJobs,
  SubmittedJobs,
  PoolSize,  // the TRES of all running jobs in its pool
  JobSize,
  NodeSize,
  LeastSize,
  Wall,
  TresMinutes,
  Nothing,  // it shapes priority
};

Bound bound_of(LimitKind kind);
// Empty for counts and walls.
std::string tres_name(const Site& site, const EffectiveLimit& limit);

// A job with this much of the TRES breaks the limit by itself. For a limit on TRES minutes,
// `minutes` must be a constant.
Term breaks(LimitKind kind, Count value, const Term& amount, const Term& nodes,
            const Term& minutes);
Term breaks(const FreeJob& job, const EffectiveLimit& limit, Measure measure, const Term& minutes);
// A budget stops a job that would overdraw it only under `safe` (LIM-7).
bool stops_start(const Site& site, const EffectiveLimit& limit);
// select/linear tests each job against a limit on a pool's GRES, but adds none to the pool (DEM-9).
bool forgets_running_jobs(const Site& site, const EffectiveLimit& limit);

// SUB-7
Count fewest_nodes(const Site& site, const Submitter& who);
Count most_nodes(const Site& site, const Submitter& who);

// `copies` such jobs of one user are accepted, and their limits let them run together.
Term may_run(const FreeJob& job, const Submitter& who, Minutes time_limit, Count copies = 1);
// The same for a one-node job that stands for one node's part of a job of any width.
Term may_be_part_of_a_job(const FreeJob& part, const Submitter& who);

}  // namespace sverify

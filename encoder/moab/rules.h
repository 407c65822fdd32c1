#pragma once

#include <array>

#include "encoder/solver.h"
#include "model/moab/credentials.h"
#include "model/population.h"

// What one iteration of Moab does with one job, as terms. The proofs and the searches share them.
namespace sverify::moab {

// The ways in which a waiting job comes to have no reservation, or to lose what it needs.
enum class Gap { Never, NoReservation, Depth, SharedLimit, SoftLimit, Deferral, ReserveAlways };
inline constexpr std::array kGaps{Gap::Never,        Gap::NoReservation, Gap::Depth,
                                  Gap::SharedLimit,  Gap::SoftLimit,     Gap::Deferral,
                                  Gap::ReserveAlways};

// One of a job's limits on active jobs.
struct Usage {
  const EffectiveLimit* limit = nullptr;
  Term used;    // by the running jobs of its pool
  Term charge;  // of the job

  Term over(Count bound) const { return charge > 0 && used + charge > bound; }
};

// The job as the pass in priority order finds it.
struct Situation {
  Term fits;          // now, around the reservations made before it
  Term only_load;     // it has a reservation, and load alone keeps it from starting
  Term blocked;       // a job above it could neither start nor reserve
  Term reserved = 0;  // by jobs above it, against its depth
  std::vector<Usage> usage;
};

// Why a job has no reservation.
struct Opening {
  Gap gap = Gap::Never;
  const EffectiveLimit* limit = nullptr;
  Term open;
};

struct Treatment {
  Term starts;
  Term reserves;
  Term blocks;
  Term deferred;
  Term left_to_backfill;
  std::vector<Opening> openings;
};

// MOAB-5 to MOAB-9, MOAB-13
Treatment treat(const Site& site, const Submitter& who, const Situation& situation);
bool has_flag(const Site& site, const Submitter& who, Setting<bool> MoabCredential::*flag);

// What a priority is made of, beside the job's credentials. Each is 0 where it is left out.
struct Factors {
  Term minutes_queued = 0;
  Term procs = 0;
  Term nodes = 0;
  Term time_limit = 0;  // minutes
};

// MOAB-3, for a search: the reference scheduler adds the factors that are not linear.
Term priority(const Site& site, const Submitter& who, const Factors& factors);
// MOAB-3, for a proof: any priority that a job of this class and QOS can have, whoever submits it.
Term any_priority(const Site& site, const Submitter& who, Solver& solver);
// Every job that waits long enough comes to outrank all that arrive from then on.
bool age_prevails(const Site& site);

}  // namespace sverify::moab

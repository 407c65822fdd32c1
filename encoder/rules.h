#pragma once

#include <array>

#include "encoder/term.h"
#include "model/population.h"

// How the main pass and backfill treat one pending job. Proofs leave its standing free; searches
// compute it from a scene. Both go through these same rules.
namespace sverify {

// The branches of the rules on which a waiting job is not protected from those behind it.
enum class Gap {
  Limit,              // MAIN-7, BF-12, BF-13
  License,            // MAIN-7, BF-14
  LicenseTaken,       // MAIN-5, MAIN-11
  NoReserve,          // BF-11
  PriorityThreshold,  // MAIN-10, BF-10
  AgeThreshold,       // MAIN-10, BF-10
  Owner,              // SEL-8
  Window,             // BF-7
  UserCap,            // BF-9
  AssociationCap,
  UserPartitionCap,
  PartitionCap,
  FewReservations,    // BF-10
  PartitionDepth,     // MAIN-3
  Interactive,        // SUB-11
  Overrun,            // BF-15
  KillWait,           // BF-15
  RivalNoReserve,     // BF-11
  LongerThanPlanned,  // BF-3
  ExemptTime,         // PRE-6
  BatchedEstimate,    // BF-5
};
inline constexpr int kGapCount = static_cast<int>(Gap::BatchedEstimate) + 1;

struct Gaps {
  std::array<Term, kGapCount> open;

  Term& operator[](Gap gap) { return open[static_cast<int>(gap)]; }
  const Term& operator[](Gap gap) const { return open[static_cast<int>(gap)]; }
  Term any_but(Gap gap) const;
};

// Entries that the same pass has already looked at.
struct Ahead {
  Term all = 0;
  Term of_user = 0;
  Term of_association = 0;
  Term in_partition = 0;
  Term of_user_in_partition = 0;
  Term reserved_in_partition = 0;
};

struct Standing {
  Term fits_now;
  Term over_limit;
  Term over_job_count;
  Term short_of_licenses;
  Term hidden_by_owner;  // backfill cannot see enough nodes for it (SEL-8)
  Term age = 0;
  Term priority = 0;
  Term planned_start = 0;
  Ahead ahead;
};

struct Treatment {
  Term main_tries;      // the main pass looks at it
  Term blocks;          // and, if it fails, withdraws its nodes from later jobs
  Term backfill_tries;  // the cycle gets as far as planning it
  Term reserves;
  Term reserved_from;
  Gaps gaps;
};

Treatment treat(const Site& site, const Submitter& who, const Standing& standing);

// MAIN-11: sched/builtin does not read bf_licenses.
bool licenses_end_pass(const Site& site);
// SUB-11, SUB-12: an interactive job is tried at once, though `waiting` ranks above it.
Term passes_at_submission(const Site& site, const Standing& waiting, const Term& priority,
                          bool shares_nodes);
// BF-3, BF-11: how long backfill takes a job with this time limit to run.
Term planned_duration(const Site& site, const Submitter& who, const Term& time_limit);
// BF-15: when backfill expects a running job to end.
Term expected_end(const Site& site, const Submitter& holder, const Term& remaining);
// BF-5: the end of the batch that holds `end`, where `first` is the first end of all.
Term batch_end(const Site& site, const Term& first, const Term& end);
bool batches_estimates(const Site& site, const Workload& workload);
// The seconds for which a job may run past its time limit.
Seconds overrun(const Site& site, const Submitter& who);
bool has_no_reserve(const Site& site, const Submitter& who);

// ORD-1, ORD-3: 1 if `first` ranks above whatever the priorities, -1 if below, else 0.
int fixed_rank(const Site& site, const Submitter& first, const Submitter& second);
// PRE-2, PRE-4
bool preempts(const Site& site, const Submitter& preemptor, const Submitter& victim);

}  // namespace sverify

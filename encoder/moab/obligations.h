#pragma once

#include "encoder/moab/rules.h"

// The proof that no lower job moves a waiting job's start: one iteration, from any state, seen
// through one node and the totals of the job's limits. docs/properties/moab.md has the argument.
namespace sverify::moab {

struct Contest {
  const Submitter* victim = nullptr;
  std::vector<const Submitter*> rivals;  // one for each set of flags
  bool has_jobs_above = false;           // which may use up the reservations
};

struct Breach {
  Gap gap = Gap::Never;
  const EffectiveLimit* limit = nullptr;
};

struct Breaches {
  std::vector<Breach> named;
  bool unnamed = false;  // harm is possible with every gap closed
};

Breaches find_breaches(const Site& site, const Contest& contest, Solver& solver);

// The most that one job which the class accepts is charged against the limit.
Count largest_charge(const Site& site, const Submitter& who, const EffectiveLimit& limit);

}  // namespace sverify::moab

#pragma once

#include "encoder/free_job.h"
#include "policies/limits/intended.h"
#include "policies/property.h"

// A free job against a limit that is meant to bind it, for the proof and the search.
namespace sverify {

inline constexpr Count kCopiesPerDepth = 500;

bool counts_jobs(const EffectiveLimit& limit);
// Several jobs count against it together.
bool is_pooled(const EffectiveLimit& limit);
// What the job adds to the limit's usage.
Term held(const FreeJob& job, const IntendedLimit& intended);
// Slurm does not test the limit on all of that.
Term escapes(const FreeJob& job, const IntendedLimit& intended);

// The suspect's variant is the limit's place among those of its submitter.
IntendedLimit intended_of(const Site& site, const Suspect& suspect);
void search_limits(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
                   const Offer& offer);

}  // namespace sverify

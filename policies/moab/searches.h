#pragma once

#include "encoder/moab/iteration.h"
#include "policies/property.h"

// The searches for starvation and inversion. Each is true if a trace was confirmed.
namespace sverify::moab {

// Each job is replaced by an identical one in turn, so the loop closes by construction.
bool search_streams(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
                    const Offer& offer);
// A fill, the jobs ahead, the victim and one job that passes it.
bool search_passing(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
                    const Offer& offer);

// What they share.

// About a minute, and a whole number of polls: jobs that last some beats never drift.
Seconds beat_of(const Site& site);
// The suspect's gap is open for the victim; and that some other is.
Term own_gap_is_open(const Suspect& suspect, const Treatment& treatment);
Term other_gap_is_open(const Suspect& suspect, const Treatment& treatment);
// Someone on the victim's nodes whom the suspect's limit does not count; null if there is none.
const Submitter* outsider_for(const Inquiry& inquiry, const Suspect& suspect);
// How many jobs of the rival it takes to use up the suspect's limit on jobs; else 1.
Count jobs_to_fill(const Suspect& suspect, const Submitter& who);

using Script = std::function<Trace(bool names_nodes)>;
// Offers a model as solved, then one in which the victim has all units and every job names its
// nodes.
bool offer_model(const Stage& stage, const Actor& victim, Terms goal, const Script& script,
                 const Offer& offer);

}  // namespace sverify::moab

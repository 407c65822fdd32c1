#pragma once

#include "encoder/round.h"
#include "encoder/script.h"
#include "policies/overtakers.h"

// What the searches for starvation and inversion share.
namespace sverify {

// The part of a lower-ranked or running job, fitted to the suspect's gap.
Role rival_role(const Inquiry& inquiry, const Suspect& suspect, const std::string& name,
                const Submitter* who);
int license_in_play(const Site& site, const Suspect& suspect);
// The gap is open in this decision; for a limit, that very limit holds the victim.
Term gap_is_open(const Suspect& suspect, const Wave& victim, const Decision& decision,
                 const Gaps& gaps);
// A wide job, but not the widest, against rivals half its size.
void prefer_everyday_sizes(Scene& scene, const Wave& victim, const std::vector<const Wave*>& rivals,
                           const Term& usual_duration);

// Offers the model as solved, then with its nodes named. True if one is confirmed.
bool offer_both(const Offer& offer, const std::function<Trace(Placement)>& write);

}  // namespace sverify

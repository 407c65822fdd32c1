#pragma once

#include "encoder/moab/obligations.h"
#include "policies/property.h"

// What each gap is called, where it is set, how it works and how it is closed.
namespace sverify::moab {

// Suspect::variant is the Gap.
inline Gap gap_of(const Suspect& suspect) { return static_cast<Gap>(suspect.variant); }

Suspect suspect_for(const Site& site, const Breach& breach, const Submitter& victim,
                    const Submitter& rival);
std::string mechanism_of(const Evidence& evidence);
std::vector<Remedy> gap_remedies(const Evidence& evidence);

// A cause that is the limit's line. Limits often hold a job together, so it lifts them all; the
// search shows that this one is enough.
Cause limit_cause(const std::string& id, const Site& site, const EffectiveLimit& limit,
                  std::vector<std::string> rules);
// Makes the soft limit equal to the hard one.
Remedy one_limit(const Site& site, const EffectiveLimit& limit);
// Changes a copy of the site's settings.
std::function<void(Site&)> changing(std::function<void(MoabSettings&)> change);

// MOAB-3: the weights of unknown default under which `below` may outrank `above`, or either may be
// ineligible. Without any, a trace in which `above` is first holds whatever they are.
NameList deciding_weights(const Site& site, const Submitter& above, const Submitter& below);
// Makes them a condition of the finding.
void state_unknown_weights(const Site& site, const Submitter& above, const Submitter& below,
                           Cause& cause);

}  // namespace sverify::moab

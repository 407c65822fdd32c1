#pragma once

#include "encoder/overtaking.h"
#include "policies/property.h"

// Each open branch of the rules in an administrator's terms: its settings, gravity, words and cure.
namespace sverify {

// A cap on the jobs that a pass looks at is, from this on, reached only under an unusual load.
inline constexpr Count kOrdinaryBacklog = 100;

inline const Partition& partition_of(const Site& site, const Submitter* who) {
  return site.partitions[who->credentials.partition];
}

Cause cause_of(const Site& site, Gap gap, const Rivalry& rivalry, const EffectiveLimit* limit);
Severity severity_of(const Inquiry& inquiry, Gap gap, const Rivalry& rivalry, Horizon horizon);
// The number of jobs after which a pass skips the rest; null for a gap that is no such cap.
const Setting<Count>* cap_of(const Site& site, Gap gap);
// The SchedulerParameters option that sets it.
std::string cap_name(Gap gap);

std::string mechanism_of(const Evidence& evidence);
std::vector<Remedy> gap_remedies(const Inquiry& inquiry, const Evidence& evidence);

// Takes the limit that this line sets out of every QOS and association.
void lift_limit(Site& site, const Origin& origin, LimitKind kind);

}  // namespace sverify

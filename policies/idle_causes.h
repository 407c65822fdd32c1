#pragma once

#include "encoder/idling.h"
#include "policies/property.h"

// Each holdup in an administrator's terms: its settings, gravity, words and cure.
namespace sverify {

// The parties of an idle suspect; Suspect::variant is the Holdup.
enum IdleParty { kIdler, kBlocker, kRunning, kBarred };

// `limit` is the one that holds the blocker, if any does.
Suspect idle_suspect(const Site& site, Holdup holdup, std::vector<const Submitter*> parties,
                     NodeClassId node_class, const EffectiveLimit* limit);
// How many jobs backfill looks at before one of this partition is out of its reach.
Setting<Count> backfill_reach(const Site& site);
Wording idle_wording(const Evidence& evidence);
std::vector<Remedy> idle_remedies(const Evidence& evidence);

}  // namespace sverify

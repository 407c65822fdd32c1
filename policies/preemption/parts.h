#pragma once

#include "policies/preemption/contests.h"

// The parts of the `preemption` property.
namespace sverify::preemption {

// Suspect::variant. The parties are the preemptor, the holder and, for two of these, a third.
enum class Fault {
  NotTransitive,
  PartitionQosList,
  ListsIgnored,
  TiersIgnored,
  NoGang,
  Owner,
  OwnerFlag,
  SuspendedMemory,
  SuspendedGres,
  SuspendedSharing,
  MixedModes,  // the third heads the candidates
  Outranked,   // the third stands before the preemptor
  SharedLimit,
  License,
  ExemptRefill,
  GraceRefill,
  PlannedElsewhere,
  InteractiveRefill,
};

inline Fault fault_of(const Suspect& suspect) { return static_cast<Fault>(suspect.variant); }
const char* cause_id(Fault fault);
// `parties` as for a suspect.
Cause cause_of(const Site& site, Fault fault, const std::vector<const Submitter*>& parties,
               const std::optional<EffectiveLimit>& limit = {});

// Running jobs of several users use it up.
bool is_used_up(const Site& site, const EffectiveLimit& limit);
// The most of the TRES that the submitter's limits let one job hold.
Count most_held(const Submitter& who, TresId tres);
// A licence that both may hold, or kNone.
int common_license(const Site& site, const Submitter& first, const Submitter& second);

Proof prove(const Inquiry& inquiry, Solver& solver);
void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver, const Offer& offer);
Wording describe(const Evidence& evidence);
std::vector<Remedy> remedies(const Inquiry& inquiry, const Evidence& evidence);

}  // namespace sverify::preemption

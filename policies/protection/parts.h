#pragma once

#include "policies/preemption/contests.h"

// The parts of the `protection` property.
namespace sverify::protection {

// Suspect::variant. The parties are the preempted job, its preemptor and, for one of these, a
// third.
enum class Fault {
  OffIgnored,
  GraceIgnored,
  GangBypass,
  RowBypass,  // an older job lets the preemptor suspend, and an exempt one is beneath it
  NodeTaken,  // the third starts where the preempted job was
  StartedElsewhere,
  Bystander,
};

inline Fault fault_of(const Suspect& suspect) { return static_cast<Fault>(suspect.variant); }
const char* cause_id(Fault fault);
Cause cause_of(const Site& site, Fault fault, const std::vector<const Submitter*>& parties);

// With strict_order and this many rounds, a job that needs more victims is assumed not to come.
inline constexpr Count kAmpleRounds = 16;

Proof prove(const Inquiry& inquiry, Solver& solver);
void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver, const Offer& offer);
Wording describe(const Evidence& evidence);
std::vector<Remedy> remedies(const Inquiry& inquiry, const Evidence& evidence);

}  // namespace sverify::protection

#pragma once

#include <array>
#include <map>

#include "soundness/family.h"
#include "verifier/result.h"

// Checks one random site, and then checks the answer against the reference scheduler.
namespace sverify::testing {

enum class Fault {
  FalseProof,   // a trace breaks a property that is proved or not applicable
  Missed,       // an enumerated trace breaks one that is bounded
  Unconfirmed,  // a finding's trace, as saved, does not do what the finding says
};

struct Failure {
  Fault fault;
  std::string property;
  Trace trace;
};

struct PropertyTotals {
  std::array<Count, 5> verdicts{};  // by Verdict
  std::array<Count, 3> faults{};    // by Fault
  Count caught = 0;                 // violated, and the traces here show it too
  Count beyond_bounds = 0;          // bounded, and only a random trace breaks it
};

struct Totals {
  Count sites = 0;
  Count enumerated = 0;  // runs of a trace
  Count random = 0;
  std::map<std::string, PropertyTotals> properties;
  std::map<std::string, Count> causes;  // of the findings, each of which was run again
};

struct Scope {
  NameList properties;       // empty for all
  bool proofs_only = false;  // no search: what is not proved counts as unknown
  bool sweep = true;
};

std::vector<Failure> audit(const Family& family, const SiteText& text, const Scope& scope,
                           Dice& dice, Totals& totals);

}  // namespace sverify::testing

#pragma once

#include "policies/policy_file.h"
#include "policies/properties.h"

// The properties under Moab's rules.
namespace sverify::moab {

Properties built_in_properties();
Properties promised_properties(const PolicyFile& policy, const Site& site);

std::shared_ptr<const Property> starvation();
std::shared_ptr<const Property> inversion();
std::shared_ptr<const Property> preemption();
std::shared_ptr<const Property> idle();
std::shared_ptr<const Property> never_runs();
std::shared_ptr<const Property> limits();

// A property whose proof never names a suspect, so that there is nothing to search or describe.
class ProofOnly : public Property {
 public:
  void search(const Inquiry&, const Suspect&, Solver&, const Offer&) const final {}
  std::string bounds(const Inquiry&) const final { return {}; }
  Wording describe(const Evidence&) const final { return {}; }
};

// What every proof rests on.
std::vector<std::string> common_assumptions(const Site& site);
// Why throttles keep a proof from being made; empty if all of them are modelled.
std::string unmodelled_throttles(const Site& site);
// Some job may preempt another.
bool has_preemption(const Inquiry& inquiry);
inline constexpr const char* kNoPreemption = "no PREEMPTOR has a PREEMPTEE to preempt";

}  // namespace sverify::moab

#pragma once

#include "policies/property.h"

namespace sverify {

struct Confirmed {
  Trace trace;  // with its culprits
  Timeline timeline;
  Timeline without_culprits;
  Harm harm;
};

// The trace does the harm at every timer phase tried, none without its culprits, and none once the
// suspect's settings are taken away: so they are to blame.
class Confirmer {
 public:
  Confirmer(const Property& property, const Inquiry& inquiry, const Suspect& suspect);

  std::optional<Confirmed> operator()(Trace trace) const;

 private:
  bool is_to_blame(const Trace& trace) const;

  const Property& property_;
  const Inquiry& inquiry_;
  const Suspect& suspect_;
  std::optional<Site> lifted_;
};

}  // namespace sverify

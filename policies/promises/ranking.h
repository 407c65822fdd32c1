#pragma once

#include <map>

#include "policies/property.h"

namespace sverify::promises {

// ORD-1 to ORD-5, with age, size and fair share free within their ranges.
class Ranking {
 public:
  Ranking(const Site& site, Solver& solver) : site_(site), solver_(solver) {}

  // Whether some job of `rival` can stand before some job of `who`.
  bool may_stand_before(const Submitter& rival, const Submitter& who);
  // The accounting data that the answers so far would need; empty for none.
  std::string missing(const Site& given) const;

 private:
  const Site& site_;
  Solver& solver_;
  std::map<std::pair<Count, Count>, bool> known_;
};

// The settings that fail to keep `rival` behind `who`.
Cause outranked_cause(const Site& site, const Submitter& rival, const Submitter& who);
std::string outranked_why(const Site& site, const Submitter& rival, const Submitter& who);

}  // namespace sverify::promises

#pragma once

#include "verifier/ladder.h"
#include "verifier/result.h"

namespace sverify {

// Climbs the ladder again on a copy of the site for each of the property's remedies, and gives the
// first that removes the finding and adds none as grave. If a remedy uncovers another fault, it is
// tried once more together with that fault's remedy.
std::vector<Fix> repair(const Ladder& ladder, const Violation& violation, Budget& budget);

}  // namespace sverify

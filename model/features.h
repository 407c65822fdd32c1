#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/demand.h"

namespace sverify {

// What a --constraint expression means on a site (SEL-10).
struct FeatureMatch {
  // One flag per node class for each alternative of `[a|b]`; a single entry without brackets.
  std::vector<std::vector<bool>> choices;
  std::vector<FeatureCount> counts;
};

// None if the expression is malformed or names a feature that no node has.
std::optional<FeatureMatch> match_features(const Site& site, std::string_view constraint);

}  // namespace sverify

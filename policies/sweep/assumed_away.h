#pragma once

#include "policies/property.h"

namespace sverify {

// Whether a verdict's assumptions include the one with this name.
bool assumes(const std::vector<std::string>& assumptions, const std::string& name);

// The harm to the trace's victim needs something that the verdict says it assumes away. An
// assumption that the verdict does not print excuses nothing.
bool is_assumed_away(const std::vector<std::string>& assumptions, const Site& site,
                     const Trace& trace, const Harm& harm);

}  // namespace sverify

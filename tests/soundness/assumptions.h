#pragma once

#include "policies/property.h"
#include "verifier/result.h"

namespace sverify::testing {

// Whether the verdict prints the assumption with this name.
bool assumes(const PropertyResult& result, const std::string& name);

// The harm to the trace's victim needs something that the verdict says it assumes away. An
// assumption that the verdict does not print excuses nothing.
bool is_assumed_away(const PropertyResult& result, const Site& site, const Trace& trace,
                     const Harm& harm);

}  // namespace sverify::testing

#pragma once

#include <string>

#include "verifier/ladder.h"
#include "verifier/result.h"

namespace sverify {

// Letters, digits, '-' and '_' only; different texts give different names.
std::string safe_name(const std::string& text);

// What a partial snapshot lacks. Nothing is proved of such a site, and no fix is verified on it.
std::string unsaved_settings(const Site& site);

// Without fixes.
Finding make_finding(const Ladder& ladder, const Violation& violation);

// The findings that have no trace.
std::vector<Finding> make_cautions(const Ladder& ladder);

// One for each property id, in the order of the properties.
std::vector<PropertyResult> make_results(const Ladder& ladder);

}  // namespace sverify

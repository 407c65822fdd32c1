#pragma once

#include "policies/policy_file.h"
#include "policies/properties.h"

namespace sverify {

// One property for each promise. Throws InputError, with every such fault, for a name that the site
// lacks and for a promise that would hold only because it speaks of no job.
Properties promised_properties(const PolicyFile& policy, const Site& site);

}  // namespace sverify

#pragma once

#include "policies/policy_file.h"
#include "verifier/result.h"

namespace sverify {

// Marks the findings that the policy accepts, and warns of entries that have expired. If all
// properties were checked to the end, it also warns of entries that match no finding.
void accept_findings(const PolicyFile& policy, bool is_complete, CheckResult& result);

}  // namespace sverify

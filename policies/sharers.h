#pragma once

#include <vector>

#include "policies/property.h"

namespace sverify {

inline constexpr Count kUsersPerDepth = 4;

// The submitter, and then other users whose jobs in its partition and QOS count against the limit,
// real ones first. Together they can fill a pool that a limit on each user keeps any one from
// filling.
std::vector<Submitter> sharers(const Inquiry& inquiry, const Submitter& who,
                               const EffectiveLimit& limit);

}  // namespace sverify

#pragma once

#include "policies/property.h"
#include "policies/stranding/holder.h"

namespace sverify {

inline constexpr Count kHoldersPerDepth = 64;

// The suspect's parties are the waiting job's submitter and the holder's; its variant is an Excess.
void search_stranding(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
                      const Offer& offer);

}  // namespace sverify

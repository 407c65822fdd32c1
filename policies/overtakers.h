#pragma once

#include "encoder/overtaking.h"
#include "policies/property.h"

namespace sverify {

// The suspects' parties, and Suspect::variant, which is the Gap.
enum Party { kVictim, kRival, kHolder };

// Runs the overtaking proof over every pair of submitters that can meet on a node, under a limit or
// over a licence. `victims` narrows it to some of them.
Proof prove_no_overtaking(const Inquiry& inquiry, Solver& solver, Horizon horizon,
                          const std::function<bool(const Submitter&)>& victims = nullptr);

// One of each kind that differs in what the node rules read.
std::vector<const Submitter*> lanes_of(const Inquiry& inquiry);
// The class, of those that both can use, with the most nodes; kNone if there is none.
NodeClassId common_class(const Site& site, const Submitter& first, const Submitter& second);

}  // namespace sverify

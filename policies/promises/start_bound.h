#pragma once

#include "policies/promises/selection.h"

// The proof behind `starts_within`: nothing else can stand before a promised job or pass it, so it
// waits only for the jobs that already run.
namespace sverify::promises {

// Suspect::variant, beside the values of Gap. The parties are the promised job and the one in its
// way.
enum Delay { kLongJob = -1, kSlowPreemption = -2, kFailedPreemption = -3, kOutranked = -4 };

// Sets Proof::best_bound if there is a bound. The suspects come gravest first.
Proof prove_start_bound(const Inquiry& inquiry, const Promise& promise, Solver& solver);

}  // namespace sverify::promises

#pragma once

#include "policies/property.h"

namespace sverify {

// Starvation under a limit that is many times the largest job: no two streams can fill it, but a
// crowd of identical one-node streams can. By symmetry one round stands for all.
void search_crowd(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
                  const Offer& offer);

}  // namespace sverify

#pragma once

#include "model/units.h"

namespace sverify {

// What jobs a proof covers and a search may use. The policy file narrows it; --strict widens it.
struct Workload {
  Minutes max_time = kUnlimited;
  Count max_nodes = kUnlimited;
  bool interactive = true;      // srun and salloc
  bool exact_estimates = true;  // backfill's start estimates are not batched (BF-5)
  bool no_owner_flags = true;   // nobody submits with --exclusive=user or =mcs (SEL-8)
};

}  // namespace sverify

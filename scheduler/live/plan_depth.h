#pragma once

#include "model/live_state.h"

namespace sverify {

// For how many of the queue's jobs a start is planned, beside the one that is asked about. The rest
// are only tried for a start now. kUnlimited unless the cluster is too large to plan for them all.
Count plan_depth(const Cluster& cluster);

}  // namespace sverify

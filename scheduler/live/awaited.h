#pragma once

#include <vector>

#include "model/live_state.h"

namespace sverify::scheduler {

// The listed jobs that one dependency of `job` is about (ORD-6). For an array, all its tasks.
std::vector<JobId> awaited_jobs(const LiveState& live, const LiveJob& job,
                                const LiveDependency& dependency);

}  // namespace sverify::scheduler

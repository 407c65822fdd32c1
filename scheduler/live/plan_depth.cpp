#include "scheduler/live/plan_depth.h"

#include <algorithm>

namespace sverify {

Count plan_depth(const Cluster& cluster) {
  // Each plan goes through the nodes and the running jobs several times. This is some tenths of a
  // second.
  constexpr Count kMostWork = 3'000'000;
  constexpr Count kLeastDepth = 20;
  const auto& [site, state] = cluster;
  Count size = site.node_count() + 1;
  Count waiting = 0;
  for (const LiveJob& job : state.jobs) {
    if (job.holds_nodes()) ++size;
    if (job.phase == JobPhase::Pending) ++waiting;
  }
  const Count depth = std::max(kMostWork / size, kLeastDepth);
  const bool is_enough = depth >= std::min(waiting, *site.scheduler.bf_max_job_test);
  return is_enough || !site.scheduler.backfills() ? kUnlimited : depth;
}

}  // namespace sverify

#pragma once

#include "verifier/queue/effects.h"
#include "verifier/queue/side.h"

namespace sverify::queue {

struct Comparison {
  const Cluster& today;
  Side before;
  Side after;
  std::vector<JobEffect> effects;

  JobEffect& add(JobEffect::Kind kind, JobId job, std::string message,
                 const std::vector<Origin>& settings);
  // The new side's ids of the nodes that the job holds; kNone for one that is gone.
  std::vector<NodeId> nodes_after(const LiveJob& job) const;
};

void find_exposed(Comparison& comparison, const std::vector<bool>& stranded);
void find_reordered(Comparison& comparison, const std::vector<bool>& stranded);

}  // namespace sverify::queue

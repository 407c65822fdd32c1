#pragma once

#include <map>

#include "scheduler/job.h"

namespace sverify::scheduler {

// BF-9: how many jobs of one user, association or partition a cycle tries.
class BackfillQuota {
 public:
  explicit BackfillQuota(const SchedulerSettings& settings) : settings_(settings) {}

  // Counts the entry, unless a cap is reached; then gives that setting.
  const Setting<Count>* take(const Entry& entry);

 private:
  const SchedulerSettings& settings_;
  std::map<std::pair<int, PartitionId>, Count> by_user_and_partition_;
  std::map<int, Count> by_partition_, by_association_, by_user_;
};

}  // namespace sverify::scheduler

#pragma once

#include <optional>

#include "model/trace.h"

namespace sverify {

// The size that sbatch sends to slurmctld, before any partition is looked at (DEM-1).
struct JobSize {
  std::optional<Count> min_nodes;
  std::optional<Count> max_nodes;
  std::optional<Count> tasks;
  Count cpus_per_task = 1;
  Count min_cpus = 1;
};

JobSize size_of(const Request& request);
// The GPUs among per-node requests.
Count gpu_count(const std::vector<GresRequest>& gres);

}  // namespace sverify

#include "model/job_size.h"

#include <algorithm>

namespace sverify {

JobSize size_of(const Request& request) {
  JobSize size{request.min_nodes, request.max_nodes, request.tasks};
  if (!request.nodelist.empty()) {
    size.min_nodes =
        std::max(size.min_nodes.value_or(0), static_cast<Count>(request.nodelist.size()));
  }
  const Count nodes = size.min_nodes.value_or(1);
  const bool is_range = size.max_nodes && *size.max_nodes != nodes;
  if (!size.tasks && request.tasks_per_node && !is_range)
    size.tasks = nodes * *request.tasks_per_node;
  if (size.tasks && size.min_nodes) {
    // No node is left without a task.
    if (size.max_nodes) size.max_nodes = std::min(*size.max_nodes, *size.tasks);
    if (*size.tasks < nodes) size.min_nodes = size.max_nodes = size.tasks;
  }
  size.cpus_per_task = request.cpus_per_task.value_or(1);
  size.min_cpus = size.tasks.value_or(is_range ? 1 : nodes) * size.cpus_per_task;
  if (!size.tasks && request.gpus && request.gpus_per_task) {
    size.tasks = ceil_div(request.gpus->count, std::max<Count>(request.gpus_per_task->count, 1));
  }
  return size;
}

Count gpu_count(const std::vector<GresRequest>& gres) {
  Count total = 0;
  for (const GresRequest& entry : gres) {
    if (entry.name == "gpu") total += entry.count;
  }
  return total;
}

}  // namespace sverify

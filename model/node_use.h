#pragma once

#include <vector>

#include "model/live_state.h"

// Squares what the nodes report as allocated with what the jobs are reported to hold.
namespace sverify {

struct NodeUse {
  std::vector<std::vector<NodeShare>> by_job;  // as LiveState::jobs; empty unless it holds nodes
  std::vector<NodeShare> by_node;              // all that is allocated on each
  std::vector<NodeShare> unexplained;          // what no listed job holds, ascending by node
};

// A share that the snapshot only estimates gives way to the node's own figures.
NodeUse node_use(const Cluster& cluster);

// Whether the snapshot lists every job.
bool lists_all_jobs(const LiveState& state);

}  // namespace sverify

#include "model/node_use.h"

#include <algorithm>

#include "model/gres.h"

namespace sverify {
namespace {

void add_held(std::vector<GresRequest>& gres, const GresRequest& more) {
  if (more.count != 0) add_gres(gres, more);
}

void add(NodeShare& total, const NodeShare& more) {
  total.cpus += more.cpus;
  total.memory += more.memory;
  for (const GresRequest& entry : more.gres) add_held(total.gres, entry);
}

// Takes from `left` as much of `wanted` as it has, and gives that. Either may lack types.
NodeShare take(NodeShare& left, const NodeShare& wanted) {
  NodeShare taken{wanted.node, std::min(wanted.cpus, left.cpus),
                  std::min(wanted.memory, left.memory)};
  left.cpus -= taken.cpus;
  left.memory -= taken.memory;
  for (GresRequest request : wanted.gres) {
    for (GresRequest& entry : left.gres) {
      const bool same = entry.type.empty() || request.type.empty() || entry.type == request.type;
      if (entry.name != request.name || !same) continue;
      const Count count = std::min(entry.count, request.count);
      add_held(taken.gres, {entry.name, entry.type.empty() ? request.type : entry.type, count});
      entry.count -= count;
      request.count -= count;
    }
  }
  std::erase_if(left.gres, [](const GresRequest& entry) { return entry.count == 0; });
  return taken;
}

bool is_empty(const NodeShare& share) {
  return share.cpus == 0 && share.memory == 0 && share.gres.empty();
}

}  // namespace

NodeUse node_use(const Cluster& cluster) {
  const LiveState& state = cluster.state;
  const auto count = static_cast<NodeId>(cluster.site.node_count());
  NodeUse use{.by_job = std::vector<std::vector<NodeShare>>(state.jobs.size())};
  std::vector<NodeShare> left;
  for (NodeId id = 0; id < count; ++id) {
    const LiveNode& node = state.nodes[id];
    left.push_back({id, node.cpus, node.memory, {}});
    for (const GresRequest& entry : node.gres) add_held(left.back().gres, entry);
  }
  use.by_node = left;

  std::vector<NodeShare*> last_estimate(count);
  for (const bool exact : {true, false}) {
    for (std::size_t index = 0; index < state.jobs.size(); ++index) {
      const LiveJob& job = state.jobs[index];
      if (!job.holds_nodes() || job.shares_exact != exact) continue;
      use.by_job[index] = job.shares;
      for (NodeShare& share : use.by_job[index]) {
        const LiveNode& node = state.nodes[share.node];
        const bool runs = job.phase == JobPhase::Running;
        if (!node.reported) {
          if (runs) add(use.by_node[share.node], share);
          continue;
        }
        // A node's CPUAlloc leaves out suspended jobs.
        const Count suspended_cpus = job.phase == JobPhase::Suspended ? share.cpus : 0;
        NodeShare taken = take(left[share.node],
                               {share.node, share.cpus - suspended_cpus, share.memory, share.gres});
        if (!node.gres_known) {
          taken.gres = share.gres;
          if (job.phase != JobPhase::Completing) add(use.by_node[share.node], {.gres = share.gres});
        }
        if (exact || !runs) continue;
        share = std::move(taken);
        last_estimate[share.node] = &share;
      }
    }
  }
  const bool complete = lists_all_jobs(state);
  for (NodeShare& rest : left) {
    // A node may count a shared GPU as full, and its jobs know better (DEM-10).
    if (complete) {
      std::erase_if(rest.gres, [](const GresRequest& entry) { return shares_a_gpu(entry.name); });
    }
    if (complete && last_estimate[rest.node] != nullptr) {
      add(*last_estimate[rest.node], rest);
    } else if (!is_empty(rest)) {
      use.unexplained.push_back(std::move(rest));
    }
  }
  return use;
}

bool lists_all_jobs(const LiveState& state) {
  return !state.lacks(Unseen::Topic::Jobs) && !state.lacks(Unseen::Topic::OthersJobs);
}

}  // namespace sverify

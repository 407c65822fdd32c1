#pragma once

#include <vector>

#include "scheduler/scene.h"

// What each node can give a job (SEL-4 to SEL-7, SEL-12, SEL-13).
namespace sverify::scheduler {

// One try of a selection. It says whose cores are out of bounds (SEL-5).
struct Try {
  enum class Avoid {
    AllJobs,
    Unpreemptable,  // only those that partition_prio protects; the next two include these
    Tiers,          // from `floor` up to the job's own
    Row,            // `row` of the job's partition
  };
  Avoid avoid = Avoid::AllJobs;
  Count floor = 0;
  int row = 0;
  Count mates = 0;  // select/linear: running jobs that a node may have
  Sharing sharing = Sharing::OneRow;
  bool suspends = false;  // PRE-12: the partition's extra row is in play
  bool binds = false;     // SEL-13
  bool busy_first = false;
  const Bits* favoured = nullptr;  // LIM-8
};

// Equal on each of the nodes [begin, end).
struct Offer {
  NodeId begin = 0;
  NodeId end = 0;
  const Segment* segment = nullptr;
  Count cpus = 0;       // usable by the job
  Count free_cpus = 0;  // for LLN
  Count gpus = 0;       // toward a job total
  Count weight = 0;
  bool required = false;

  Count size() const { return end - begin; }
};

// In node order, leaving out nodes that have too little.
std::vector<Offer> offers(const Scene& scene, const Entry& entry, const Bits& nodes,
                          const Try& attempt);

// The cores that the job may take. Needs Cluster::names_cores.
Bits open_cores(const Scene& scene, const Entry& entry, const Segment& segment, const Try& attempt);
// Unallocated devices of one entry of the node's class.
Count free_devices(const Scene& scene, const Segment& segment, std::size_t device);
bool serves(const Gres& device, const GresRequest& request);
// The whole sockets to which a device is bound; every core if it is not.
Bits cores_near(const NodeClass& node, const Gres& device);
// DEM-3
inline Count cpus_per_core(const Demand& demand, const NodeClass& node) {
  return std::min(node.cpus_per_core(), demand.threads_per_core);
}

}  // namespace sverify::scheduler

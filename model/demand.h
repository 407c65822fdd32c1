#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/access.h"
#include "model/trace.h"

// What a request asks of the nodes of one partition (DEM-1 to DEM-10).
namespace sverify {

// SEL-5
enum class Sharing { OneRow, WholeNode, Shared };

struct MemoryDemand {
  enum class Per { Node, Cpu, Gpu, AllOfNode };
  Per per = Per::AllOfNode;
  Megabytes amount = 0;
  bool is_default = false;
  Origin origin{};  // the default that applied
};

// A request with the partition's defaults and caps applied.
struct Demand {
  Count min_nodes = 1;
  Count max_nodes = 1;
  Count tasks = 1;
  Count cpus_per_task = 1;
  Count max_tasks_per_node = kUnlimited;
  Count min_cpus_per_node = 1;
  Count min_cpus = 1;                   // over all nodes
  Count threads_per_core = kUnlimited;  // usable ones (DEM-3)
  Count cpus_per_gpu = 0;
  MemoryDemand memory;
  std::vector<GresRequest> gres;    // on each node
  std::optional<GresRequest> gpus;  // over all nodes, at least one on each
  std::vector<LicenseRequest> licenses;

  AllocationUnit unit = AllocationUnit::Node;
  bool tracks_memory = false;
  bool takes_all_cpus = false;  // DEM-9
  Sharing sharing = Sharing::OneRow;
  bool owns_node = false;   // SEL-8
  bool binds_gres = false;  // SEL-13
  Origin cpus_raised_by{};  // MaxMemPerCPU or DefCpuPerGPU, if one did

  std::vector<NodeClassId> classes;  // that could hold its least share (SEL-3), ascending
  std::vector<NodeId> required;      // -w
  std::vector<NodeId> excluded;
};

// What a job gets on a node.
struct NodeDemand {
  Count cores = 0;
  Count cpus = 0;
  Megabytes memory = 0;           // whether or not it is tracked
  std::vector<GresRequest> gres;  // for a whole node under cons_*, all that it has (DEM-9)
};

// The partition's own values where it has them, else the cluster's.
JobDefaults job_defaults(const Site& site, PartitionId partition);
Demand demand_of(const Site& site, const Credentials& credentials, const Request& request);

// The share of a node of this class when the job puts `cpus` of its CPUs there, with `extra_gpus`
// of Demand::gpus, after rounding. None if even an empty node cannot hold it.
std::optional<NodeDemand> share_on(const Site& site, PartitionId partition, const Demand& demand,
                                   const NodeClass& node, Count cpus, Count extra_gpus = 0);

// One node's part of what limits are charged for (LIM-5), leaving out licences and billing.
TresVector node_charge(const Site& site, const NodeClass& node, const NodeDemand& share);
// Adds the job's licences, and its billing, to the sum of its nodes' charges.
TresVector job_charge(const Site& site, PartitionId partition, const Demand& demand,
                      TresVector nodes);

}  // namespace sverify

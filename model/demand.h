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

// `a*2`: at least this many of the job's nodes are of these classes (SEL-10).
struct FeatureCount {
  std::vector<NodeClassId> classes;
  Count nodes = 0;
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
  // `[a|b]`: all nodes come from one of these subsets of `classes`, tried in order (SEL-10).
  std::vector<std::vector<NodeClassId>> class_choices;
  std::vector<FeatureCount> feature_counts;

  Count wanted_nodes = 1;             // what selection aims at: b of -N a-b (DEM-2)
  Count gpus_per_task = 0;            // if set, `gpus` is split over the nodes as the tasks are
  Count memory_threads = kUnlimited;  // the threads of a core that count for memory per CPU (DEM-4)
  Megabytes free_memory_per_gpu = 0;  // must be free on a node, whatever the job takes (DEM-7)
  bool exceeds_memory_cap = false;    // DEM-6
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
// The class of the partition's first node, by which Slurm sizes --mem=0; null if it has none.
const NodeClass* first_node(const Site& site, const Partition& partition);

// The share of a node of this class when the job puts `cpus` of its CPUs there, with `extra_gpus`
// of Demand::gpus, after rounding. None if even an empty node cannot hold it.
std::optional<NodeDemand> share_on(const Site& site, PartitionId partition, const Demand& demand,
                                   const NodeClass& node, Count cpus, Count extra_gpus = 0);

// The most CPUs that the job could use on an empty node of this class; 0 if it cannot use one.
Count most_cpus_on(const Site& site, PartitionId partition, const Demand& demand,
                   const NodeClass& node);

// One node's part of what limits are charged for (LIM-5), leaving out licences and billing.
TresVector node_charge(const Site& site, const NodeClass& node, const NodeDemand& share);
// Adds the job's licences, and its billing, to the sum of its nodes' charges.
TresVector job_charge(const Site& site, PartitionId partition, const Demand& demand,
                      TresVector nodes);
// All that a partition has, or with kNone the cluster.
TresVector total_tres(const Site& site, PartitionId partition);

}  // namespace sverify

#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "model/setting.h"
#include "model/units.h"

namespace sverify {

// Devices of one name and type on a node (GRS-2). Devices bound to different cores are separate
// entries.
struct Gres {
  std::string name;  // "gpu"
  std::string type;  // "a100", or empty
  Count count = 0;
  bool no_consume = false;
  bool is_explicit = false;           // DEM-9
  Setting<std::vector<int>> cores{};  // Cores= in gres.conf; empty for any (SEL-13)
  Origin origin{};
};

// Nodes with equal resources, features, weight, state and partitions. The origins are those of the
// first node.
struct NodeClass {
  Setting<Count> cpus{1};  // as configured, withheld ones included (SYN-10)
  Count sockets = 1;       // over all boards
  Count cores_per_socket = 1;
  Count threads_per_core = 1;
  Setting<Megabytes> real_memory{1};
  Setting<Count> withheld_cores{};  // CoreSpecCount or CPUSpecList (SEL-12)
  Setting<Megabytes> withheld_memory{};
  Setting<Count> restricted_cores_per_gpu{};
  Megabytes tmp_disk = 0;
  Setting<Count> weight{1};
  Setting<std::vector<std::string>> features{};  // sorted
  std::vector<Gres> gres;
  Setting<bool> available{true};        // false when down, drained, failed or FUTURE
  bool future = false;                  // not even counted as configured
  std::vector<PartitionId> partitions;  // ascending
  std::vector<NodeId> nodes;            // ascending
  Origin origin{};                      // the NodeName line

  Count size() const { return static_cast<Count>(nodes.size()); }
  Count cores() const { return sockets * cores_per_socket; }
  // DEM-3
  Count cpus_per_core() const { return *cpus > cores() ? threads_per_core : 1; }
  Count usable_cores() const { return (*cpus < cores() ? *cpus : cores()) - *withheld_cores; }
  Count usable_cpus() const { return usable_cores() * cpus_per_core(); }
  Megabytes usable_memory() const { return *real_memory - *withheld_memory; }
  // An empty type matches any.
  Count gres_count(const std::string& name, const std::string& type = {}) const {
    Count total = 0;
    for (const Gres& entry : gres) {
      if (entry.name == name && (type.empty() || entry.type == type)) total += entry.count;
    }
    return total;
  }
};

// Every node, in slurmctld's own order, which decides ties in node choice (SEL-11).
struct NodeTable {
  std::vector<std::string> names;
  std::vector<NodeClassId> class_of;
  std::unordered_map<std::string, NodeId> by_name;
};

}  // namespace sverify

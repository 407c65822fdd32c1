#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/accounting.h"
#include "model/diagnostic.h"
#include "model/node.h"
#include "model/release.h"
#include "model/scheduling.h"

namespace sverify {

struct License {
  std::string name;
  Count count = 1;
  Origin origin{};
};

// An advance reservation. Times count from the trace's time zero.
struct Reservation {
  std::string name;
  Seconds start = 0;
  Seconds end = kNever;
  std::vector<NodeId> nodes;
  NameList users;
  NameList accounts;
  std::string partition;
  NameList flags;  // upper case
  Origin origin{};
};

struct UnixGroup {
  std::string name;
  NameList users;
};

// A setting that can change who starts when and that the model leaves out.
struct NotModelled {
  Location at;
  std::string effect;
  bool rewrites_requests = false;  // a submit plugin or a filter, which could refuse a trace's jobs
};

// The text that the site was read from (formats/site_sources.h).
struct SiteSources;

// The scheduler that runs a site. Maui counts as Moab. What differs is one table in each layer.
enum class Product { Slurm, Moab };
// The settings that have no counterpart in Slurm (model/moab.h).
struct MoabSettings;

// Everything that bears on scheduling. A fix or a what-if is an edited copy.
struct Site {
  Product product = Product::Slurm;
  std::shared_ptr<const MoabSettings> moab;  // null under Slurm
  std::string cluster_name;
  Release release;
  std::string release_reason;  // why this release, in words that follow "Slurm 22.05, "

  std::shared_ptr<const NodeTable> nodes;
  std::vector<NodeClass> node_classes;
  std::vector<Partition> partitions;
  std::vector<License> licenses;
  std::vector<Reservation> reservations;
  std::vector<UnixGroup> groups;  // empty if unknown: then AllowGroups admits everyone
  Setting<NameList> gres_types{};
  Setting<NameList> tres{{"cpu", "mem", "node", "billing"}};  // with AccountingStorageTRES (GRS-1)

  SchedulerSettings scheduler;
  SelectSettings select;
  PrioritySettings priority;
  PreemptSettings preempt;
  EnforceSettings enforce;
  JobDefaults defaults;
  Setting<Minutes> over_time_limit{};
  Setting<Seconds> kill_wait{30};
  Setting<Seconds> message_timeout{10};
  Setting<Count> max_job_count{10000};
  Setting<Count> max_array_size{1001};
  Accounting accounting;

  std::string folder;              // that Location::file is relative to
  std::vector<std::string> files;  // every file read, as in Location::file, the main one first
  std::shared_ptr<const SiteSources> sources;
  std::vector<NotModelled> not_modelled;
  std::vector<Diagnostic> warnings;

  Count node_count() const { return nodes ? static_cast<Count>(nodes->names.size()) : 0; }
  const NodeClass& class_of(NodeId node) const { return node_classes[nodes->class_of[node]]; }

  // Each gives kNone if there is no such thing.
  PartitionId find_partition(const std::string& name) const;
  PartitionId default_partition() const;
  TresId find_tres(const std::string& name) const;
  int find_license(const std::string& name) const;
  NodeId find_node(const std::string& name) const;

  // Configured nodes of the partition, whatever their state.
  Count node_count(PartitionId partition) const;
  bool in_partition(NodeClassId node_class, PartitionId partition) const;
  bool overlap(PartitionId first, PartitionId second) const;
};

}  // namespace sverify

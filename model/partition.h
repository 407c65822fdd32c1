#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/setting.h"
#include "model/tres.h"

namespace sverify {

// For a QOS, Off means "use the cluster's" (PRE-4).
enum class PreemptMode { Off, Cancel, Requeue, Suspend };
enum class AllocationUnit { Node, Socket, Core, Cpu };
enum class PartitionState { Up, Down, Drain, Inactive };

// SEL-5
struct OverSubscribe {
  enum class Mode { No, Exclusive, Yes, Force };
  Mode mode = Mode::No;
  Count rows = 1;
};

// Defaults and caps, for the cluster or one partition; 0 is unset (DEM-5 to DEM-8). Of each pair
// per node and per CPU, the reader keeps only the one that wins (SYN-11).
struct JobDefaults {
  Setting<Megabytes> def_mem_per_cpu{};
  Setting<Megabytes> def_mem_per_node{};
  Setting<Megabytes> def_mem_per_gpu{};
  Setting<Count> def_cpu_per_gpu{};
  Setting<Megabytes> max_mem_per_cpu{};
  Setting<Megabytes> max_mem_per_node{};
};

using NameList = std::vector<std::string>;

// An empty Allow list allows all; an optional that is empty follows the cluster's setting.
struct Partition {
  std::string name;
  Origin origin{};                              // the PartitionName line
  Setting<std::vector<NodeClassId>> classes{};  // Nodes=, ascending
  Setting<bool> is_default{};                   // true for at most one partition
  Setting<PartitionState> state{PartitionState::Up};
  Setting<std::string> alternate{};

  Setting<Minutes> max_time{kUnlimited};
  Setting<std::optional<Minutes>> default_time{};
  Setting<std::optional<Minutes>> over_time_limit{};
  Setting<Count> min_nodes{};
  Setting<Count> max_nodes{kUnlimited};
  Setting<Count> max_cpus_per_node{kUnlimited};
  Setting<Count> max_cpus_per_socket{kUnlimited};
  JobDefaults defaults;

  Setting<NameList> allow_accounts{};
  Setting<NameList> deny_accounts{};
  Setting<NameList> allow_qos{};
  Setting<NameList> deny_qos{};
  Setting<NameList> allow_groups{};
  Setting<bool> root_only{};
  Setting<bool> requires_reservation{};
  Setting<std::string> qos{};  // the partition QOS, by name

  Setting<Count> priority_tier{1};
  Setting<Count> priority_job_factor{1};
  Setting<std::optional<PreemptMode>> preempt_mode{};
  Setting<Seconds> grace_time{};

  Setting<OverSubscribe> over_subscribe{};
  Setting<bool> exclusive_user{};
  Setting<bool> least_loaded{};                   // LLN
  Setting<std::optional<AllocationUnit>> unit{};  // SelectTypeParameters (SEL-2)
  Setting<std::optional<bool>> tracks_memory{};
  Setting<std::vector<TresWeight>> billing_weights{};
};

}  // namespace sverify

#pragma once

#include <string>
#include <vector>

#include "model/partition.h"

// The cluster-wide settings of slurm.conf. The reader fills in the defaults of the release.
namespace sverify {

// SchedulerType and SchedulerParameters. A cap of 0 is no cap.
struct SchedulerSettings {
  Setting<bool> backfill{true};         // false for sched/builtin
  Origin parameters{};                  // the SchedulerParameters line
  Setting<Seconds> sched_interval{60};  // -1 turns the main pass off
  Setting<Seconds> batch_sched_delay{3};
  Setting<Count> default_queue_depth{100};
  Setting<Count> partition_job_depth{};
  Setting<Count> sched_max_job_start{};
  Setting<bool> assoc_limit_stop{};
  Setting<bool> defer{};
  Setting<bool> defer_batch{};
  Setting<bool> pack_serial_at_end{};

  Setting<Seconds> bf_interval{30};  // -1 turns backfill off
  Setting<Minutes> bf_window{1440};
  Setting<Seconds> bf_resolution{60};
  Setting<Seconds> bf_window_linear{};
  Setting<Count> bf_max_job_test{500};
  Setting<Count> bf_node_space_size{500};
  Setting<Count> bf_max_job_start{};
  Setting<Count> bf_max_job_user{};
  Setting<Count> bf_max_job_part{};
  Setting<Count> bf_max_job_user_part{};
  Setting<Count> bf_max_job_assoc{};
  Setting<Count> bf_max_job_array_resv{20};
  Setting<Count> bf_job_part_count_reserve{};
  Setting<Seconds> bf_min_age_reserve{};
  Setting<Count> bf_min_prio_reserve{};
  Setting<bool> bf_continue{};
  Setting<bool> bf_busy_nodes{};
  Setting<bool> bf_licenses{};
  Setting<bool> bf_one_resv_per_job{};
  Setting<bool> bf_running_job_reserve{};

  bool backfills() const { return *backfill && *bf_interval >= 0; }
};

enum class SelectType { Linear, ConsRes, ConsTres };

struct SelectSettings {
  Setting<SelectType> type{SelectType::Linear};
  // The rest come from SelectTypeParameters.
  Setting<AllocationUnit> unit{AllocationUnit::Node};
  Setting<bool> tracks_memory{};
  Setting<bool> least_loaded{};
  Setting<bool> one_task_per_core{};
  Setting<bool> enforce_binding{};
};

struct PrioritySettings {
  Setting<bool> multifactor{};
  Setting<Count> weight_age{};
  Setting<Count> weight_assoc{};
  Setting<Count> weight_fairshare{};
  Setting<Count> weight_job_size{};
  Setting<Count> weight_partition{};
  Setting<Count> weight_qos{};
  Setting<std::vector<TresWeight>> weight_tres{};
  Setting<Seconds> max_age{7 * kDay};
  Setting<Seconds> decay_half_life{7 * kDay};
  Setting<Seconds> calc_period{5 * kMinute};
  Setting<Count> dampening{1};
  Setting<bool> favor_small{};

  Setting<bool> fair_tree{true};
  Setting<bool> depth_oblivious{};
  Setting<bool> accrue_always{};
  Setting<bool> calculate_running{};
  Setting<bool> increase_only{};
  Setting<bool> small_relative_to_time{};
  Setting<bool> billing_max_tres{};
  Setting<bool> billing_max_tres_gres{};
  Setting<bool> no_normal_assoc{};  // NO_NORMAL_ALL sets all four
  Setting<bool> no_normal_partition{};
  Setting<bool> no_normal_qos{};
  Setting<bool> no_normal_tres{};
};

enum class PreemptType { None, Qos, PartitionPrio };

struct PreemptSettings {
  Setting<PreemptType> type{};
  Setting<PreemptMode> mode{};
  Setting<bool> gang{};
  Setting<bool> within{};
  Setting<bool> by_priority{};
  Setting<Seconds> exempt_time{};
  Setting<Count> reorder_count{1};
  Setting<bool> strict_order{};
  Setting<bool> youngest_first{};
  Setting<bool> reclaim_licenses{};
  Setting<Count> min_exempt_priority{kUnlimited};
  Setting<bool> job_requeue{true};
  Setting<Seconds> requeue_delay{120};
  Setting<Seconds> time_slice{30};
};

enum class EnforcePartLimits { No, Any, All };

// AccountingStorageEnforce with its implications applied (SUB-5).
struct EnforceSettings {
  Setting<bool> uses_database{};  // AccountingStorageType
  Setting<bool> associations{};
  Setting<bool> limits{};
  Setting<bool> qos{};
  Setting<bool> safe{};
  Origin line{};  // AccountingStorageEnforce, whatever it says
  Setting<EnforcePartLimits> partition_limits{};
};

}  // namespace sverify

#pragma once

#include <string_view>

#include "model/site.h"

// Which key fills which field of the model. The reader and the case writer both walk these lists,
// so neither can miss a setting that the other has.
namespace sverify::conf {

template <class Value>
struct Word {
  std::string_view text;
  Value value;
};

// The first spelling of a value is the one that is written.
inline constexpr Word<bool> kSchedulerTypes[] = {{"sched/backfill", true},
                                                 {"sched/builtin", false},
                                                 {"sched/wiki", false},
                                                 {"sched/wiki2", false}};
inline constexpr Word<SelectType> kSelectTypes[] = {
    {"select/linear", SelectType::Linear},      {"select/cons_res", SelectType::ConsRes},
    {"select/cons_tres", SelectType::ConsTres}, {"select/serial", SelectType::ConsRes},
    {"select/cray", SelectType::Linear},        {"select/cray_aries", SelectType::Linear}};
inline constexpr Word<bool> kPriorityTypes[] = {{"priority/basic", false},
                                                {"priority/multifactor", true}};
inline constexpr Word<bool> kStorageTypes[] = {{"accounting_storage/none", false},
                                               {"accounting_storage/slurmdbd", true},
                                               {"accounting_storage/filetxt", false},
                                               {"accounting_storage/mysql", true}};
inline constexpr Word<PreemptType> kPreemptTypes[] = {
    {"preempt/none", PreemptType::None},
    {"preempt/qos", PreemptType::Qos},
    {"preempt/partition_prio", PreemptType::PartitionPrio}};
inline constexpr Word<PreemptMode> kPreemptModes[] = {
    {"OFF", PreemptMode::Off},         {"CANCEL", PreemptMode::Cancel},
    {"REQUEUE", PreemptMode::Requeue}, {"SUSPEND", PreemptMode::Suspend},
    {"CLUSTER", PreemptMode::Off},     {"ON", PreemptMode::Suspend}};
inline constexpr Word<EnforcePartLimits> kEnforcePartLimits[] = {
    {"NO", EnforcePartLimits::No},    {"ANY", EnforcePartLimits::Any},
    {"ALL", EnforcePartLimits::All},  {"YES", EnforcePartLimits::Any},
    {"UP", EnforcePartLimits::Any},   {"TRUE", EnforcePartLimits::Any},
    {"1", EnforcePartLimits::Any},    {"DOWN", EnforcePartLimits::No},
    {"FALSE", EnforcePartLimits::No}, {"0", EnforcePartLimits::No}};
inline constexpr Word<AllocationUnit> kAllocationUnits[] = {{"CR_Socket", AllocationUnit::Socket},
                                                            {"CR_Core", AllocationUnit::Core},
                                                            {"CR_CPU", AllocationUnit::Cpu}};
inline constexpr Word<PartitionState> kPartitionStates[] = {{"UP", PartitionState::Up},
                                                            {"DOWN", PartitionState::Down},
                                                            {"DRAIN", PartitionState::Drain},
                                                            {"INACTIVE", PartitionState::Inactive}};
inline constexpr Word<OverSubscribe::Mode> kOverSubscribeModes[] = {
    {"NO", OverSubscribe::Mode::No},
    {"EXCLUSIVE", OverSubscribe::Mode::Exclusive},
    {"YES", OverSubscribe::Mode::Yes},
    {"FORCE", OverSubscribe::Mode::Force}};

// Keys whose number, or yes and no, is the field's value as it stands.
template <class AnySite, class Visit>
void each_global_number(AnySite& site, Visit visit) {
  visit("FairShareDampeningFactor", site.priority.dampening);
  visit("JobRequeue", site.preempt.job_requeue);
  visit("KillWait", site.kill_wait);
  visit("MaxArraySize", site.max_array_size);
  visit("MaxJobCount", site.max_job_count);
  visit("MessageTimeout", site.message_timeout);
  visit("OverTimeLimit", site.over_time_limit);
  visit("PriorityFavorSmall", site.priority.favor_small);
  visit("SchedulerTimeSlice", site.preempt.time_slice);
}

template <class Priority, class Visit>
void each_priority_weight(Priority& priority, Visit visit) {
  visit("PriorityWeightAge", priority.weight_age);
  visit("PriorityWeightAssoc", priority.weight_assoc);
  visit("PriorityWeightFairshare", priority.weight_fairshare);
  visit("PriorityWeightJobSize", priority.weight_job_size);
  visit("PriorityWeightPartition", priority.weight_partition);
  visit("PriorityWeightQOS", priority.weight_qos);
}

template <class Priority, class Visit>
void each_priority_period(Priority& priority, Visit visit) {
  visit("PriorityCalcPeriod", priority.calc_period);
  visit("PriorityDecayHalfLife", priority.decay_half_life);
  visit("PriorityMaxAge", priority.max_age);
}

template <class Priority, class Visit>
void each_priority_flag(Priority& priority, Visit visit) {
  visit("ACCRUE_ALWAYS", priority.accrue_always);
  visit("CALCULATE_RUNNING", priority.calculate_running);
  visit("DEPTH_OBLIVIOUS", priority.depth_oblivious);
  visit("INCR_ONLY", priority.increase_only);
  visit("MAX_TRES", priority.billing_max_tres);
  visit("MAX_TRES_GRES", priority.billing_max_tres_gres);
  visit("NO_NORMAL_ASSOC", priority.no_normal_assoc);
  visit("NO_NORMAL_PART", priority.no_normal_partition);
  visit("NO_NORMAL_QOS", priority.no_normal_qos);
  visit("NO_NORMAL_TRES", priority.no_normal_tres);
  visit("SMALL_RELATIVE_TO_TIME", priority.small_relative_to_time);
}

template <class Defaults, class Visit>
void each_job_default(Defaults& defaults, Visit visit) {
  visit("DefCPUPerGPU", defaults.def_cpu_per_gpu);
  visit("DefMemPerCPU", defaults.def_mem_per_cpu);
  visit("DefMemPerGPU", defaults.def_mem_per_gpu);
  visit("DefMemPerNode", defaults.def_mem_per_node);
  visit("MaxMemPerCPU", defaults.max_mem_per_cpu);
  visit("MaxMemPerNode", defaults.max_mem_per_node);
}

// The values that Slurm takes for an option; it replaces any other by the default (SYN-13).
struct Range {
  Count least = 0;
  Count most = 2'147'483'647;
  bool off_at_minus_one = false;
};

template <class AnySite, class Visit>
void each_scheduler_number(AnySite& site, Visit visit) {
  auto& scheduler = site.scheduler;
  visit("batch_sched_delay", scheduler.batch_sched_delay, Range{});
  visit("bf_interval", scheduler.bf_interval, Range{1, 3 * kHour, true});
  visit("bf_job_part_count_reserve", scheduler.bf_job_part_count_reserve, Range{0, 100'000});
  visit("bf_max_job_array_resv", scheduler.bf_max_job_array_resv, Range{0, 1000});
  visit("bf_max_job_assoc", scheduler.bf_max_job_assoc, Range{});
  visit("bf_max_job_part", scheduler.bf_max_job_part, Range{});
  visit("bf_max_job_start", scheduler.bf_max_job_start, Range{0, 10'000});
  visit("bf_max_job_test", scheduler.bf_max_job_test, Range{1, 1'000'000});
  visit("bf_max_job_user", scheduler.bf_max_job_user, Range{});
  visit("bf_max_job_user_part", scheduler.bf_max_job_user_part, Range{});
  visit("bf_min_age_reserve", scheduler.bf_min_age_reserve, Range{0, 30 * kDay});
  visit("bf_min_prio_reserve", scheduler.bf_min_prio_reserve, Range{0, 4'294'967'295});
  visit("bf_node_space_size", scheduler.bf_node_space_size, Range{2, 2'000'000});
  visit("bf_resolution", scheduler.bf_resolution, Range{1, kHour});
  visit("bf_window", scheduler.bf_window, Range{1, 30 * kDay / kMinute});
  visit("bf_window_linear", scheduler.bf_window_linear, Range{});
  visit("default_queue_depth", scheduler.default_queue_depth, Range{});
  visit("partition_job_depth", scheduler.partition_job_depth, Range{});
  visit("preempt_reorder_count", site.preempt.reorder_count, Range{});
  visit("sched_interval", scheduler.sched_interval, Range{.off_at_minus_one = true});
  visit("sched_max_job_start", scheduler.sched_max_job_start, Range{});
}

template <class AnySite, class Visit>
void each_scheduler_flag(AnySite& site, Visit visit) {
  auto& scheduler = site.scheduler;
  visit("assoc_limit_stop", scheduler.assoc_limit_stop);
  visit("bf_busy_nodes", scheduler.bf_busy_nodes);
  visit("bf_continue", scheduler.bf_continue);
  visit("bf_licenses", scheduler.bf_licenses);
  visit("bf_one_resv_per_job", scheduler.bf_one_resv_per_job);
  visit("bf_running_job_reserve", scheduler.bf_running_job_reserve);
  visit("defer", scheduler.defer);
  visit("defer_batch", scheduler.defer_batch);
  visit("pack_serial_at_end", scheduler.pack_serial_at_end);
  visit("preempt_strict_order", site.preempt.strict_order);
  visit("preempt_youngest_first", site.preempt.youngest_first);
}

template <class Select, class Visit>
void each_select_flag(Select& select, Visit visit) {
  visit("CR_LLN", select.least_loaded);
  visit("CR_ONE_TASK_PER_CORE", select.one_task_per_core);
  visit("ENFORCE_BINDING_GRES", select.enforce_binding);
}

template <class Enforce, class Visit>
void each_enforce_flag(Enforce& enforce, Visit visit) {
  visit("associations", enforce.associations);
  visit("limits", enforce.limits);
  visit("qos", enforce.qos);
  visit("safe", enforce.safe);
}

template <class AnyPartition, class Visit>
void each_partition_number(AnyPartition& partition, Visit visit) {
  visit("Default", partition.is_default);
  visit("MinNodes", partition.min_nodes);
  visit("MaxNodes", partition.max_nodes);
  visit("MaxCPUsPerNode", partition.max_cpus_per_node);
  visit("MaxCPUsPerSocket", partition.max_cpus_per_socket);
  visit("PriorityTier", partition.priority_tier);
  visit("PriorityJobFactor", partition.priority_job_factor);
  visit("GraceTime", partition.grace_time);
  visit("ExclusiveUser", partition.exclusive_user);
  visit("LLN", partition.least_loaded);
  visit("ReqResv", partition.requires_reservation);
  visit("RootOnly", partition.root_only);
}

template <class AnyPartition, class Visit>
void each_partition_list(AnyPartition& partition, Visit visit) {
  visit("AllowAccounts", partition.allow_accounts);
  visit("DenyAccounts", partition.deny_accounts);
  visit("AllowQos", partition.allow_qos);
  visit("DenyQos", partition.deny_qos);
  visit("AllowGroups", partition.allow_groups);
}

}  // namespace sverify::conf

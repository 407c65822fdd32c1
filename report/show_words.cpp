#include "report/show_words.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/duration.h"
#include "model/hostlist.h"
#include "model/limits.h"
#include "report/printable.h"

namespace sverify {
namespace {

std::string amount_text(const Limit& limit) {
  if (limit.kind == LimitKind::MaxWall || limit.kind == LimitKind::GrpWall)
    return minutes_text(limit.value);
  if (limit.tres.empty()) return std::to_string(limit.value);
  return limit.tres + "=" +
         (limit.tres == "mem" ? memory_text(limit.value) : std::to_string(limit.value));
}

class Words {
 public:
  void add(bool applies, std::string_view key, const std::string& value) {
    if (applies) list.push_back(fmt::format("{}={}", key, value));
  }
  void add(std::string_view key, const NameList& names) {
    add(!names.empty(), key, join(names, ","));
  }
  void add(std::string_view key, Count value, Count usual) {
    add(value != usual, key, std::to_string(value));
  }
  void add_memory(std::string_view key, Megabytes value) {
    add(value != 0, key, memory_text(value));
  }

  NameList list;
};

}  // namespace

bool has_configuration(const Site& site) {
  return site.nodes != nullptr || !site.partitions.empty();
}

std::string memory_text(Megabytes amount) {
  std::string_view units = "MGTP";
  for (; amount != 0 && amount % 1024 == 0 && units.size() > 1; amount /= 1024)
    units.remove_prefix(1);
  return fmt::format("{}{}", amount, units.front());
}

std::string minutes_text(Minutes time) {
  return slurm_time(time >= kUnlimited ? kUnlimited : time * kMinute);
}

std::string limit_text(const Limit& limit, bool of_qos) {
  return limit_name(limit.kind, of_qos) + "=" + amount_text(limit);
}

NameList limit_words(const std::vector<Limit>& limits, bool of_qos) {
  std::vector<Limit> sorted = limits;
  std::sort(sorted.begin(), sorted.end(), [](const Limit& a, const Limit& b) {
    return std::tie(a.kind, a.tres) < std::tie(b.kind, b.tres);
  });
  NameList words;
  for (std::size_t index = 0; index < sorted.size(); ++index) {
    if (index > 0 && sorted[index].kind == sorted[index - 1].kind)
      words.back() += "," + amount_text(sorted[index]);
    else
      words.push_back(limit_text(sorted[index], of_qos));
  }
  return words;
}

std::string mode_name(PreemptMode mode) {
  constexpr const char* kNames[] = {"OFF", "CANCEL", "REQUEUE", "SUSPEND"};
  return kNames[static_cast<int>(mode)];
}

std::string state_name(PartitionState state) {
  constexpr const char* kNames[] = {"UP", "DOWN", "DRAIN", "INACTIVE"};
  return kNames[static_cast<int>(state)];
}

std::string unit_name(AllocationUnit unit) {
  constexpr const char* kNames[] = {"node", "socket", "core", "CPU"};
  return kNames[static_cast<int>(unit)];
}

std::string over_subscribe_text(const OverSubscribe& setting) {
  if (setting.mode == OverSubscribe::Mode::No) return "NO";
  if (setting.mode == OverSubscribe::Mode::Exclusive) return "EXCLUSIVE";
  return fmt::format("{}:{}", setting.mode == OverSubscribe::Mode::Yes ? "YES" : "FORCE",
                     setting.rows);
}

NameList gres_words(const NodeClass& node_class) {
  std::map<std::string, Count> counts;
  for (const Gres& gres : node_class.gres) {
    counts[gres.name + (gres.type.empty() ? "" : ":" + gres.type) +
           (gres.no_consume ? ":no_consume" : "")] += gres.count;
  }
  NameList words;
  for (const auto& [name, count] : counts) words.push_back(fmt::format("{}:{}", name, count));
  return words;
}

std::string node_names(const Site& site, const NodeClass& node_class) {
  NameList names;
  names.reserve(node_class.nodes.size());
  for (const NodeId node : node_class.nodes) names.push_back(site.nodes->names[node]);
  return compress_hostlist(names);
}

NameList flag_names(const Qos& qos) {
  const std::pair<const char*, bool> flags[] = {{"DenyOnLimit", *qos.deny_on_limit},
                                                {"NoReserve", *qos.no_reserve},
                                                {"OverPartQOS", *qos.over_part_qos},
                                                {"PartitionMaxNodes", *qos.partition_max_nodes},
                                                {"PartitionMinNodes", *qos.partition_min_nodes},
                                                {"PartitionTimeLimit", *qos.partition_time_limit},
                                                {"Relative", *qos.relative},
                                                {"RequiresReservation", *qos.requires_reservation}};
  NameList names;
  for (const auto& [name, is_set] : flags) {
    if (is_set) names.emplace_back(name);
  }
  return names;
}

NameList partition_words(const Partition& partition) {
  Words words;
  words.add(*partition.state != PartitionState::Up, "State", state_name(*partition.state));
  words.add(!partition.alternate->empty(), "Alternate", *partition.alternate);
  words.add(partition.default_time->has_value(), "DefaultTime",
            minutes_text(partition.default_time->value_or(0)));
  words.add(*partition.min_nodes > 1, "MinNodes", std::to_string(*partition.min_nodes));
  words.add("MaxNodes", *partition.max_nodes, kUnlimited);
  words.add("MaxCPUsPerNode", *partition.max_cpus_per_node, kUnlimited);
  words.add("MaxCPUsPerSocket", *partition.max_cpus_per_socket, kUnlimited);
  words.add(!partition.qos->empty(), "QOS", *partition.qos);
  words.add("AllowAccounts", *partition.allow_accounts);
  words.add("DenyAccounts", *partition.deny_accounts);
  words.add("AllowQos", *partition.allow_qos);
  words.add("DenyQos", *partition.deny_qos);
  words.add("AllowGroups", *partition.allow_groups);
  words.add(*partition.root_only, "RootOnly", "YES");
  words.add(*partition.requires_reservation, "ReqResv", "YES");
  words.add("PriorityJobFactor", *partition.priority_job_factor, 1);
  words.add(partition.preempt_mode->has_value(), "PreemptMode",
            mode_name(partition.preempt_mode->value_or(PreemptMode::Off)));
  words.add("GraceTime", *partition.grace_time, 0);
  words.add(partition.over_subscribe->mode != OverSubscribe::Mode::No, "OverSubscribe",
            over_subscribe_text(*partition.over_subscribe));
  words.add(*partition.exclusive_user, "ExclusiveUser", "YES");
  words.add(*partition.least_loaded, "LLN", "YES");
  const JobDefaults& defaults = partition.defaults;
  words.add_memory("DefMemPerCPU", *defaults.def_mem_per_cpu);
  words.add_memory("DefMemPerNode", *defaults.def_mem_per_node);
  words.add_memory("DefMemPerGPU", *defaults.def_mem_per_gpu);
  words.add("DefCpuPerGPU", *defaults.def_cpu_per_gpu, 0);
  words.add_memory("MaxMemPerCPU", *defaults.max_mem_per_cpu);
  words.add_memory("MaxMemPerNode", *defaults.max_mem_per_node);
  return words.list;
}

NameList qos_words(const Qos& qos) {
  Words words{limit_words(qos.limits, true)};
  words.add("Preempt", *qos.preempt);
  NameList modes;
  if (*qos.preempt_mode != PreemptMode::Off) modes.push_back(mode_name(*qos.preempt_mode));
  if (*qos.preempt_within) modes.emplace_back("WITHIN");
  if (*qos.preempt_by_priority) modes.emplace_back("PRIORITY");
  words.add("PreemptMode", modes);
  words.add(qos.preempt_exempt_time->has_value(), "PreemptExemptTime",
            slurm_time(qos.preempt_exempt_time->value_or(0)));
  words.add("GraceTime", *qos.grace_time, 0);
  words.add(*qos.usage_factor != 1, "UsageFactor", fmt::format("{}", *qos.usage_factor));
  words.add(qos.limit_factor->has_value(), "LimitFactor",
            fmt::format("{}", qos.limit_factor->value_or(1)));
  words.add("Flags", flag_names(qos));
  return words.list;
}

}  // namespace sverify

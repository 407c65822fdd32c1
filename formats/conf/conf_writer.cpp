#include "formats/conf/conf_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "formats/conf/case_files.h"
#include "formats/conf/fields.h"
#include "formats/conf/keys.h"
#include "formats/conf/release_choice.h"
#include "model/duration.h"
#include "model/hostlist.h"

namespace sverify::conf {
namespace {

// The Key=value words of one scope. A key that has Slurm's default is left out.
class Words {
 public:
  explicit Words(Scope scope) : scope_(scope) {}

  void add(std::string_view key, std::string_view value) {
    words_.push_back(fmt::format("{}={}", key, value_text(value)));
  }
  void list(std::string_view key, const std::vector<std::string>& items) {
    if (!items.empty()) add(key, fmt::format("{}", fmt::join(items, ",")));
  }
  void number(std::string_view key, Count value) {
    const Key& known = *find_key(scope_, key);
    const std::string text = known.type == Type::YesNo  ? (value != 0 ? "YES" : "NO")
                             : known.type == Type::Time ? slurm_time(value)
                             : value == kUnlimited      ? "UNLIMITED"
                                                        : std::to_string(value);
    const bool is_default = known.type == Type::Time ? parse_slurm_time(known.fallback) == value
                                                     : text == known.fallback;
    if (!is_default) add(key, text);
  }
  void number_if_set(std::string_view key, Count value) {
    if (value != 0) number(key, value);
  }
  std::string text() const {
    return fmt::format("{}\n", fmt::join(words_, scope_ == Scope::Global ? "\n" : " "));
  }

 private:
  Scope scope_;
  std::vector<std::string> words_;
};

template <class Value, std::size_t kSize>
std::string word_for(Value value, const Word<Value> (&words)[kSize]) {
  return std::string(std::find_if(words, words + kSize, [&](const auto& word) {
                       return word.value == value;
                     })->text);
}

auto collect_flags(NameList& names) {
  return [&names](std::string_view name, const Setting<bool>& flag) {
    if (*flag) names.emplace_back(name);
  };
}

Seconds in_seconds(Minutes time) { return time == kUnlimited ? kUnlimited : time * kMinute; }

std::string hostlist_of(const Site& site, std::vector<NodeId> nodes) {
  std::sort(nodes.begin(), nodes.end());
  NameList names;
  for (const NodeId node : nodes) names.push_back(site.nodes->names[node]);
  return compress_hostlist(names);
}

NameList weight_list(const std::vector<TresWeight>& weights) {
  NameList items;
  for (const TresWeight& entry : weights)
    items.push_back(fmt::format("{}={}", entry.tres, entry.weight));
  return items;
}

std::string allocation_word(AllocationUnit unit, bool memory) {
  return word_for(unit, kAllocationUnits) + (memory ? "_Memory" : "");
}

void add_job_defaults(const JobDefaults& defaults, Words& words) {
  each_job_default(
      defaults, [&](std::string_view key, const auto& field) { words.number_if_set(key, *field); });
}

void add_scheduler(const Site& site, Words& words) {
  const SchedulerSettings& scheduler = site.scheduler;
  NameList options;
  each_scheduler_number(site, [&](std::string_view name, const Setting<Count>& field, Range) {
    const std::string_view usual = find_key(Scope::SchedulerParameters, name)->fallback;
    const bool is_default =
        &field == &scheduler.bf_node_space_size ? *field == *scheduler.bf_max_job_test
        : &field == &scheduler.bf_max_job_test
            ? *field == 500 && has(site.release, Behaviour::BackfillTests500Jobs)
            : std::to_string(*field) == (usual.empty() ? "0" : usual);
    if (!is_default) options.push_back(fmt::format("{}={}", name, *field));
  });
  each_scheduler_flag(site, collect_flags(options));
  constexpr Seconds kShortestCredential = 5;
  if (*site.preempt.requeue_delay < kShortestCredential) {
    options.push_back(fmt::format("requeue_delay={}", *site.preempt.requeue_delay));
  } else if (*site.preempt.requeue_delay != *PreemptSettings().requeue_delay) {
    words.add("AuthInfo", fmt::format("cred_expire={}", *site.preempt.requeue_delay));
  }
  words.add("SchedulerType", word_for(*scheduler.backfill, kSchedulerTypes));
  words.list("SchedulerParameters", options);
}

void add_select(const SelectSettings& select, Words& words) {
  NameList options;
  if (*select.type != SelectType::Linear) {
    options.push_back(allocation_word(*select.unit, *select.tracks_memory));
  } else if (*select.tracks_memory) {
    options.emplace_back("CR_Memory");
  }
  each_select_flag(select, collect_flags(options));
  words.add("SelectType", word_for(*select.type, kSelectTypes));
  words.list("SelectTypeParameters", options);
}

void add_priority(const Site& site, Words& words) {
  const PrioritySettings& priority = site.priority;
  const auto add_number = [&](std::string_view key, const auto& field) {
    words.number(key, *field);
  };
  words.add("PriorityType", word_for(*priority.multifactor, kPriorityTypes));
  each_priority_weight(priority, add_number);
  words.list("PriorityWeightTRES", weight_list(*priority.weight_tres));
  each_priority_period(priority, add_number);
  if (*priority.decay_half_life == 0) words.add("PriorityUsageResetPeriod", "NONE");
  NameList flags;
  each_priority_flag(priority, collect_flags(flags));
  if (!*priority.fair_tree) {
    flags.emplace_back("NO_FAIR_TREE");
  } else if (!has(site.release, Behaviour::FairTreeByDefault)) {
    flags.emplace_back("FAIR_TREE");
  }
  words.list("PriorityFlags", flags);
}

void add_preemption(const PreemptSettings& preempt, Words& words) {
  NameList modes;
  if (*preempt.mode != PreemptMode::Off) modes.push_back(word_for(*preempt.mode, kPreemptModes));
  const auto add_mode = collect_flags(modes);
  add_mode("GANG", preempt.gang);
  add_mode("WITHIN", preempt.within);
  add_mode("PRIORITY", preempt.by_priority);
  if (*preempt.type != PreemptType::None)
    words.add("PreemptType", word_for(*preempt.type, kPreemptTypes));
  words.list("PreemptMode", modes);
  words.number("PreemptExemptTime", *preempt.exempt_time);
  NameList options;
  collect_flags(options)("reclaim_licenses", preempt.reclaim_licenses);
  if (*preempt.min_exempt_priority != kUnlimited) {
    options.push_back(fmt::format("min_exempt_priority={}", *preempt.min_exempt_priority));
  }
  words.list("PreemptParameters", options);
}

void add_accounting(const Site& site, Words& words) {
  if (*site.enforce.uses_database)
    words.add("AccountingStorageType", word_for(true, kStorageTypes));
  NameList enforced;
  each_enforce_flag(site.enforce, collect_flags(enforced));
  words.list("AccountingStorageEnforce", enforced);
  words.list("AccountingStorageTRES", {site.tres->begin() + kBilling + 1, site.tres->end()});
  if (*site.enforce.partition_limits != EnforcePartLimits::No) {
    words.add("EnforcePartLimits", word_for(*site.enforce.partition_limits, kEnforcePartLimits));
  }
}

std::string global_lines(const Site& site) {
  Words words(Scope::Global);
  words.add("ClusterName", site.cluster_name.empty() ? "cluster" : site.cluster_name);
  const bool has_host_key = find_key(Scope::Global, "SlurmctldHost")->works_in(site.release);
  words.add(has_host_key ? "SlurmctldHost" : "ControlMachine", "localhost");
  add_scheduler(site, words);
  add_select(site.select, words);
  add_job_defaults(site.defaults, words);
  add_priority(site, words);
  add_preemption(site.preempt, words);
  add_accounting(site, words);
  each_global_number(site,
                     [&](std::string_view key, const auto& field) { words.number(key, *field); });
  words.list("GresTypes", *site.gres_types);
  NameList licenses;
  for (const License& license : site.licenses)
    licenses.push_back(fmt::format("{}:{}", license.name, license.count));
  words.list("Licenses", licenses);
  return words.text();
}

NameList gres_list(const NodeClass& node) {
  std::vector<Gres> kinds;
  for (const Gres& gres : node.gres) {
    const auto same = std::find_if(kinds.begin(), kinds.end(), [&](const Gres& other) {
      return other.name == gres.name && other.type == gres.type;
    });
    if (same == kinds.end()) {
      kinds.push_back(gres);
    } else {
      same->count += gres.count;
    }
  }
  NameList items;
  for (const Gres& gres : kinds) {
    items.push_back(fmt::format("{}{}{}{}:{}", gres.name, gres.type.empty() ? "" : ":", gres.type,
                                gres.no_consume ? ":no_consume" : "", gres.count));
  }
  return items;
}

std::string node_line(const NodeClass& node, const std::string& names) {
  Words words(Scope::Node);
  words.add("NodeName", names);
  words.number("CPUs", *node.cpus);
  if (node.sockets != *node.cpus || node.cores_per_socket * node.threads_per_core > 1) {
    words.add("Sockets", std::to_string(node.sockets));
    words.number("CoresPerSocket", node.cores_per_socket);
    words.number("ThreadsPerCore", node.threads_per_core);
  }
  words.number("RealMemory", *node.real_memory);
  words.number("CoreSpecCount", *node.withheld_cores);
  words.number("MemSpecLimit", *node.withheld_memory);
  words.number("RestrictedCoresPerGPU", *node.restricted_cores_per_gpu);
  words.number("TmpDisk", node.tmp_disk);
  words.number("Weight", *node.weight);
  words.list("Features", *node.features);
  words.list("Gres", gres_list(node));
  if (node.future) {
    words.add("State", "FUTURE");
  } else if (!*node.available) {
    words.add("State", "DRAIN");
    words.add("Reason", "unavailable");
  }
  return words.text();
}

// SEL-9: the lines and their order can decide where a job runs, so the site's own are kept.
std::string node_lines(const Site& site) {
  std::map<std::pair<int, std::string>, NodeClass> lines;
  for (const NodeClass& node : site.node_classes) {
    if (node.nodes.empty()) continue;
    const auto [line, is_new] =
        lines.try_emplace({node.origin ? node.origin->line : 0, node_line(node, "")}, node);
    std::vector<NodeId>& nodes = line->second.nodes;
    if (!is_new) nodes.insert(nodes.end(), node.nodes.begin(), node.nodes.end());
  }
  std::string text;
  for (const auto& [key, node] : lines) text += node_line(node, hostlist_of(site, node.nodes));
  return text;
}

void add_sharing(const Site& site, const Partition& partition, Words& words) {
  const auto [mode, rows] = *partition.over_subscribe;
  if (mode == OverSubscribe::Mode::Exclusive) {
    words.add("OverSubscribe", "EXCLUSIVE");
  } else if (mode != OverSubscribe::Mode::No) {
    words.add("OverSubscribe", fmt::format("{}:{}", word_for(mode, kOverSubscribeModes), rows));
  }
  if (const auto& unit = *partition.unit) {
    words.add(
        "SelectTypeParameters",
        allocation_word(*unit, partition.tracks_memory->value_or(*site.select.tracks_memory)));
  }
  if (const auto& preempt = *partition.preempt_mode)
    words.add("PreemptMode", word_for(*preempt, kPreemptModes));
}

std::string partition_line(const Site& site, const Partition& partition) {
  std::vector<NodeId> nodes;
  for (const NodeClassId id : *partition.classes) {
    nodes.insert(nodes.end(), site.node_classes[id].nodes.begin(),
                 site.node_classes[id].nodes.end());
  }
  Words words(Scope::Partition);
  words.add("PartitionName", partition.name);
  words.add("Nodes", hostlist_of(site, std::move(nodes)));
  words.number("MaxTime", in_seconds(*partition.max_time));
  if (const auto& time = *partition.default_time)
    words.add("DefaultTime", slurm_time(in_seconds(*time)));
  if (const auto& overrun = *partition.over_time_limit) words.number("OverTimeLimit", *overrun);
  each_partition_number(
      partition, [&](std::string_view key, const auto& field) { words.number(key, *field); });
  each_partition_list(partition,
                      [&](std::string_view key, const auto& field) { words.list(key, *field); });
  add_job_defaults(partition.defaults, words);
  add_sharing(site, partition, words);
  if (!partition.qos->empty()) words.add("QOS", *partition.qos);
  if (!partition.alternate->empty()) words.add("Alternate", *partition.alternate);
  if (*partition.state != PartitionState::Up)
    words.add("State", word_for(*partition.state, kPartitionStates));
  words.list("TRESBillingWeights", weight_list(*partition.billing_weights));
  return words.text();
}

// "0-3,8"
std::string index_ranges(const std::vector<int>& indices) {
  NameList names;
  for (const int index : indices) names.push_back(std::to_string(index));
  const std::string list = compress_hostlist(names);
  return list.starts_with('[') ? list.substr(1, list.size() - 2) : list;
}

std::string gres_line(const std::string& nodes, const Gres& gres, Count first_device) {
  Words words(Scope::GresConf);
  words.add("NodeName", nodes);
  words.add("Name", gres.name);
  if (!gres.type.empty()) words.add("Type", gres.type);
  if (gres.name == "gpu") {
    words.add("File",
              fmt::format("/dev/nvidia[{}-{}]", first_device, first_device + gres.count - 1));
  } else {
    words.add("Count", std::to_string(gres.count));
  }
  if (!gres.cores->empty()) words.add("Cores", index_ranges(*gres.cores));
  if (gres.is_explicit) words.add("Flags", "explicit");
  return words.text();
}

}  // namespace

std::string value_text(std::string_view value) {
  std::string text;
  for (const char letter : value) {
    if (letter == '#' || letter == '\\') text += '\\';
    text += letter;
  }
  return text.empty() || text.find_first_of(" \t\r\f\v") != std::string::npos ? '"' + text + '"'
                                                                              : text;
}

std::string write_slurm_conf(const Site& site) {
  std::string text =
      fmt::format("{}{}\n{}\n", kReleaseComment, to_string(site.release), global_lines(site));
  text += node_lines(site);
  for (const Partition& partition : site.partitions) text += partition_line(site, partition);
  return text;
}

std::string write_gres_conf(const Site& site) {
  const auto says_more = [](const Gres& gres) { return !gres.cores->empty() || gres.is_explicit; };
  std::string text;
  for (const NodeClass& node : site.node_classes) {
    if (node.nodes.empty() || std::none_of(node.gres.begin(), node.gres.end(), says_more)) continue;
    std::map<std::string, Count> devices;
    for (const Gres& gres : node.gres) {
      text += gres_line(hostlist_of(site, node.nodes), gres, devices[gres.name]);
      devices[gres.name] += gres.count;
    }
  }
  return text;
}

std::string write_scontrol_commands(const Site& site) {
  std::string text;
  for (const Reservation& reservation : site.reservations) {
    if (reservation.end <= 0 || reservation.nodes.empty()) continue;
    Words words(Scope::Partition);
    words.add("ReservationName", reservation.name);
    words.add("StartTime", moment_text(kTimeZero + std::max<Seconds>(reservation.start, 0)));
    if (reservation.end == kNever) {
      words.add("Duration", "UNLIMITED");
    } else {
      words.add("EndTime", moment_text(kTimeZero + reservation.end));
    }
    words.add("Nodes", hostlist_of(site, reservation.nodes));
    words.list("Users", reservation.users);
    words.list("Accounts", reservation.accounts);
    if (reservation.users.empty() && reservation.accounts.empty()) words.add("Users", "root");
    if (!reservation.partition.empty()) words.add("PartitionName", reservation.partition);
    words.list("Flags", reservation.flags);
    text += "create reservation " + words.text();
  }
  return text;
}

}  // namespace sverify::conf

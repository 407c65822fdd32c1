#include "formats/conf/partitions.h"

#include <fmt/core.h>

#include <unordered_map>

#include "formats/conf/shared_keys.h"
#include "formats/conf/values.h"
#include "model/duration.h"

namespace sverify::conf {
namespace {

// SYN-11
void add_defaults(const Statement& line, Record& defaults, Problems& problems) {
  for (const Pair& pair : line.pairs) {
    if (pair.is("ExclusiveUser") || pair.is("ExclusiveTopo") || pair.is("DisableRootJobs") ||
        pair.is("SelectTypeParameters") || pair.is("SuspendTime")) {
      problems.warn(pair, fmt::format("partitions do not inherit {} from DEFAULT", pair.key),
                    "set it on each partition's own line");
    } else {
      defaults.add(pair);
    }
  }
}

void read_times(const Record& record, Partition& partition, Problems& problems) {
  if (const Pair* limit = record.find("MaxTime")) {
    partition.max_time = limit->gives(to_minutes(limit->number));
  }
  if (const Pair* time = record.find("DefaultTime")) {
    if (to_minutes(time->number) <= *partition.max_time) {
      partition.default_time = time->gives(std::optional(to_minutes(time->number)));
    } else {
      problems.warn(*time,
                    fmt::format("Slurm drops {}, which is above the MaxTime of partition {}",
                                quote(*time), excerpt(partition.name)),
                    "lower it");
    }
  }
  if (const Pair* overrun = record.find("OverTimeLimit")) {
    partition.over_time_limit = overrun->gives(parse_unsigned(overrun->value, Type::U16));
    if (partition.over_time_limit->has_value()) return;
    problems.error(*overrun, quote(*overrun) + " is not a number of minutes",
                   "write digits or UNLIMITED");
  }
}

void read_access(const Record& record, Partition& partition, Problems& problems) {
  each_partition_list(partition, [&](std::string_view key, Setting<NameList>& field) {
    const Pair* list = record.find(key);
    if (list == nullptr || (key.starts_with("Allow") && same_word(list->value, "ALL"))) return;
    field = list->gives(items_of(key == "AllowGroups" ? list->value : lower(list->value)));
  });
  if (partition.allow_accounts.is_set() &&
      overruled(record, "DenyAccounts", "AllowAccounts", problems)) {
    partition.deny_accounts = {};
  }
  if (partition.allow_qos.is_set() && overruled(record, "DenyQos", "AllowQos", problems)) {
    partition.deny_qos = {};
  }
  if (const Pair* qos = record.find("QOS")) partition.qos = qos->gives(lower(qos->value));
  if (const Pair* other = record.find("Alternate"))
    partition.alternate = other->gives(other->value);
}

// SYN-13
void read_over_subscribe(const Pair& pair, Partition& partition, Problems& problems) {
  using Mode = OverSubscribe::Mode;
  constexpr Count kDefaultRows = 4;
  const std::size_t colon = pair.value.find(':');
  const auto mode = meaning_of(pair.value.substr(0, colon), kOverSubscribeModes);
  const auto rows = colon == std::string::npos
                        ? kDefaultRows
                        : parse_unsigned(pair.value.substr(colon + 1), Type::U16);
  if (!mode || !rows || *rows == kUnlimited) {
    report_unknown_word(pair, pair.value, spellings(kOverSubscribeModes), problems);
  } else if ((mode == Mode::Yes && *rows > 1) || (mode == Mode::Force && *rows > 0)) {
    partition.over_subscribe = pair.gives(OverSubscribe{*mode, *rows});
  } else {
    partition.over_subscribe =
        pair.gives(OverSubscribe{mode == Mode::Exclusive ? *mode : Mode::No});
  }
}

// SYN-14
void read_exclusive(const Pair& pair, Partition& partition, Problems& problems) {
  const std::string word = lower(pair.value);
  partition.exclusive_user = pair.gives(word == "user");
  if (word == "node" || word == "topo") {
    partition.over_subscribe = pair.gives(OverSubscribe{OverSubscribe::Mode::Exclusive});
  } else if (word == "no" || word == "none") {
    if (partition.over_subscribe->mode != OverSubscribe::Mode::Exclusive) return;
    partition.over_subscribe = pair.gives(OverSubscribe{});
  } else if (word != "user") {
    report_unknown_word(pair, pair.value, {"NO", "NODE", "USER", "TOPO"}, problems);
  }
}

void read_sharing(const Record& record, Partition& partition, Problems& problems) {
  overruled(record, "Shared", "OverSubscribe", problems);
  if (const Pair* pair = record.strongest({"OverSubscribe", "Shared"})) {
    read_over_subscribe(*pair, partition, problems);
  }
  if (const Pair* pair = record.find("Exclusive")) read_exclusive(*pair, partition, problems);
  const Pair* pair = record.find("SelectTypeParameters");
  if (pair == nullptr) return;
  const auto allocation = allocation_of(pair->value.substr(0, pair->value.find(',')));
  if (!allocation || allocation->first == AllocationUnit::Cpu) {
    return report_unknown_word(*pair, pair->value,
                               {"CR_Core", "CR_Core_Memory", "CR_Socket", "CR_Socket_Memory"},
                               problems);
  }
  partition.unit = pair->gives(std::optional(allocation->first));
  partition.tracks_memory = pair->gives(std::optional(allocation->second));
}

void read_rank(const Record& record, Partition& partition, Problems& problems) {
  overruled(record, "PriorityTier", "Priority", problems);
  overruled(record, "PriorityJobFactor", "Priority", problems);
  for (Setting<Count>* field : {&partition.priority_tier, &partition.priority_job_factor}) {
    read_number(record.find("Priority"), *field);
    field->value = std::min<Count>(**field, 65'535);
  }
  if (const Pair* pair = record.find("PreemptMode")) {
    if (const auto list = read_preempt_modes(*pair, problems)) {
      partition.preempt_mode = pair->gives(std::optional(list->mode));
    }
  }
}

Partition read_partition(const Pair& name, const Record& record, const Site& site,
                         Problems& problems) {
  Partition partition{.name = name.value, .origin = name.origin()};
  each_partition_number(
      partition, [&](std::string_view key, auto& field) { read_number(record.find(key), field); });
  read_word(record.find("State"), kPartitionStates, partition.state, problems);
  partition.defaults = read_job_defaults(record, problems);
  partition.billing_weights = read_tres_weights(record.find("TRESBillingWeights"), site, problems);
  if (const Pair* nodes = record.find("Nodes")) partition.classes.origin = nodes->origin();
  read_times(record, partition, problems);
  read_access(record, partition, problems);
  read_sharing(record, partition, problems);
  read_rank(record, partition, problems);
  return partition;
}

}  // namespace

std::vector<const Pair*> read_partitions(const std::vector<Statement>& statements, Site& site,
                                         Problems& problems) {
  std::vector<const Pair*> node_lists;
  std::unordered_map<std::string, const Pair*> defined;
  PartitionId default_so_far = kNone;
  Record defaults;
  for (const Statement& line : statements) {
    if (line.scope != Scope::Partition) continue;
    if (line.sets_defaults()) {
      add_defaults(line, defaults, problems);
      continue;
    }
    const Pair& name = line.head();
    if (const auto [earlier, fresh] = defined.emplace(name.value, &name); !fresh) {
      problems.error(name,
                     fmt::format("partition {} is already defined at {}:{}", excerpt(name.value),
                                 earlier->second->file->name, earlier->second->line),
                     "merge the two lines, or rename one");
      continue;
    }
    Record record = defaults;
    record.add(line);
    site.partitions.push_back(read_partition(name, record, site, problems));
    node_lists.push_back(record.find("Nodes"));
    if (!*site.partitions.back().is_default) continue;
    if (default_so_far != kNone) {
      Partition& earlier = site.partitions[default_so_far];
      earlier.is_default.value = false;
      problems.warn(name,
                    fmt::format("{} replaces {} as the default partition", excerpt(name.value),
                                excerpt(earlier.name)),
                    "keep Default=YES on one partition");
    }
    default_so_far = static_cast<PartitionId>(site.partitions.size()) - 1;
  }
  return node_lists;
}

}  // namespace sverify::conf

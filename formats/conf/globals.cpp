#include "formats/conf/globals.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/conf/options.h"
#include "formats/conf/shared_keys.h"
#include "formats/conf/values.h"
#include "model/duration.h"

namespace sverify::conf {
namespace {

constexpr std::size_t kMaxListEntries = 10'000;

std::vector<std::string> bounded_items(const Pair& pair, std::string_view list,
                                       Problems& problems) {
  std::vector<std::string> items = items_of(list);
  if (items.size() <= kMaxListEntries) return items;
  problems.give_up(pair, fmt::format("{} has more than {} entries", pair.key, kMaxListEntries),
                   "shorten it");
}

template <class Value, std::size_t kSize>
void read_plugin(const Pair* pair, const Word<Value> (&words)[kSize], Setting<Value>& field,
                 Problems& problems) {
  if (pair == nullptr) return;
  // Slurm takes a plugin's name without its kind too.
  const std::string_view kind = words[0].text.substr(0, words[0].text.find('/') + 1);
  Pair named = *pair;
  if (named.value.find('/') == std::string::npos) named.value.insert(0, kind);
  read_word(&named, words, field, problems);
  if (field.is_set() && lower(pair->value) != pair->value) {
    problems.add({Diagnostic::Level::Warning, pair->file->path, pair->line,
                  "Slurm would refuse " + quote(*pair) + ", since plugin names are in lower case",
                  "write " + lower(pair->value), true});
  }
}

// SEL-2
void read_allocation(const Pair& list, SelectSettings& select, Problems& problems) {
  int units = 0;
  select.unit = list.gives(AllocationUnit::Node);
  select.tracks_memory = list.gives(false);
  for (const Pair& option : options_of(list)) {
    if (const auto allocation = allocation_of(option.key)) {
      ++units;
      select.unit.value = allocation->first;
      select.tracks_memory.value |= allocation->second;
    } else if (option.known == nullptr) {
      report_unknown_word(list, option.key, key_names(Scope::SelectTypeParameters), problems);
      return;
    }
    select.tracks_memory.value |= option.is("CR_Memory");
    if (option.is("OTHER_CONS_RES")) select.type.value = SelectType::ConsRes;
    if (option.is("OTHER_CONS_TRES")) select.type.value = SelectType::ConsTres;
    each_select_flag(select, [&](std::string_view name, Setting<bool>& field) {
      if (option.is(name)) field = list.gives(true);
    });
  }
  if (*select.type == SelectType::Linear) {
    select.unit.value = AllocationUnit::Node;
    if (units == 0) return;
    problems.warn(list, "select/linear gives whole nodes, whatever " + quote(list) + " says",
                  "set SelectType=select/cons_tres to share nodes");
  } else if (units != 1) {
    problems.error(list, quote(list) + " must name one allocation unit",
                   "give one of CR_CPU, CR_Core and CR_Socket, with or without _Memory");
  } else if (*select.unit == AllocationUnit::Cpu && *select.one_task_per_core) {
    problems.refused(list, "Slurm refuses CR_ONE_TASK_PER_CORE with CR_CPU", "use CR_Core");
  }
}

void read_select(const Record& globals, Site& site, Problems& problems) {
  SelectSettings& select = site.select;
  if (has(site.release, Behaviour::MultifactorAndConsTresByDefault)) {
    select.type.value = SelectType::ConsTres;
  }
  read_plugin(globals.find("SelectType"), kSelectTypes, select.type, problems);
  const Pair* list = globals.find("SelectTypeParameters");
  if (list != nullptr && !list->value.empty()) {
    read_allocation(*list, select, problems);
  } else if (*select.type != SelectType::Linear) {
    select.unit.value = AllocationUnit::Core;
    select.tracks_memory.value = true;
  }
}

// SYN-13
void read_enforcement(const Pair& list, EnforceSettings& enforce, Problems& problems) {
  const std::vector<std::string_view> words = {"associations", "limits", "qos",    "safe",
                                               "wckeys",       "all",    "nojobs", "nosteps",
                                               "none",         "0",      "1",      "2"};
  enforce.line = list.origin();
  for (const std::string& word : bounded_items(list, lower(list.value), problems)) {
    const auto set_by = [&](Setting<bool>& field, std::initializer_list<std::string_view> causes) {
      if (word == "all" || std::find(causes.begin(), causes.end(), word) != causes.end()) {
        field = list.gives(true);
      }
    };
    set_by(enforce.associations, {"associations", "1", "limits", "2", "safe", "qos", "wckeys"});
    set_by(enforce.limits, {"limits", "2", "safe"});
    set_by(enforce.qos, {"qos"});
    set_by(enforce.safe, {"safe"});
    if (std::find(words.begin(), words.end(), word) != words.end()) continue;
    problems.refused(
        list,
        fmt::format("'{}' in {} stops slurmctld from 21.08 on; it is ignored before, and here",
                    excerpt(word), list.key),
        suggest(word, words, "remove it"));
  }
}

// GRS-1
void read_tres(const Pair* list, Site& site, Problems& problems) {
  if (list == nullptr) return;
  site.tres.origin = list->origin();
  for (const std::string& item : bounded_items(*list, list->value, problems)) {
    const std::string name = tres_name(item);
    const bool requested = name.starts_with("gres/") || name.starts_with("license/");
    const bool measured = name == "gres/gpumem" || name == "gres/gpuutil";
    if (requested && !measured && site.find_tres(name) == kNone) site.tres.value.push_back(name);
  }
}

void read_licenses(const Pair* list, Site& site, Problems& problems) {
  if (list == nullptr) return;
  std::string text = list->value;
  std::replace(text.begin(), text.end(), ';', ',');
  for (const std::string& item : bounded_items(*list, text, problems)) {
    const std::size_t mark = item.find_first_of(":*");
    const std::string name = item.substr(0, mark);
    const auto count = mark == std::string::npos ? 1 : parse_scaled(item.substr(mark + 1));
    if (!count || name.empty()) {
      problems.error(*list, fmt::format("'{}' is not a licence and its count", excerpt(item)),
                     "write NAME or NAME:COUNT");
    } else if (const int known = site.find_license(name); known != kNone) {
      site.licenses[known].count += *count;
    } else {
      site.licenses.push_back({name, *count, list->origin()});
    }
  }
}

void warn_of_idle_weights(const Record& globals, const Site& site, Problems& problems) {
  for (const Pair* pair : globals.pairs()) {
    const bool weighs = pair->number != 0 || pair->is("PriorityWeightTRES");
    if (!pair->known->name.starts_with("PriorityWeight") || !weighs) continue;
    const bool needs_database = pair->is("PriorityWeightFairshare") ||
                                pair->is("PriorityWeightQOS") || pair->is("PriorityWeightAssoc");
    if (!*site.priority.multifactor) {
      problems.warn(*pair, pair->key + " has no effect under priority/basic",
                    "set PriorityType=priority/multifactor, or remove it");
    } else if (needs_database && !*site.enforce.uses_database) {
      problems.warn(*pair, pair->key + " has no effect without an accounting database",
                    "set AccountingStorageType=accounting_storage/slurmdbd, or remove it");
    }
  }
}

void check_usage_reset(const Pair* period, Problems& problems) {
  const std::vector<std::string_view> words = {"NONE",    "NOW",       "DAILY", "WEEKLY",
                                               "MONTHLY", "QUARTERLY", "YEARLY"};
  const auto is_given = [&](std::string_view word) { return same_word(word, period->value); };
  if (period == nullptr || std::any_of(words.begin(), words.end(), is_given)) return;
  problems.refused(*period, "Slurm refuses " + quote(*period),
                   suggest(period->value, words,
                           "write NONE, NOW, DAILY, WEEKLY, MONTHLY, QUARTERLY or YEARLY"));
}

// SYN-7
void warn_of_bare_minutes(const Record& globals, Problems& problems) {
  for (const char* key : {"PriorityMaxAge", "PriorityDecayHalfLife"}) {
    const Pair* pair = globals.find(key);
    if (pair == nullptr || pair->number <= 0 || pair->number >= 60 * kMinute ||
        pair->value.find_first_not_of("0123456789") != std::string::npos)
      continue;
    problems.warn(*pair, quote(*pair) + " counts minutes, not days",
                  fmt::format("write {0}-0 for days, or {0}:00 if minutes are meant", pair->value));
  }
}

void read_priority(const Record& globals, Site& site, Problems& problems) {
  PrioritySettings& priority = site.priority;
  priority.multifactor.value = has(site.release, Behaviour::MultifactorAndConsTresByDefault);
  read_plugin(globals.find("PriorityType"), kPriorityTypes, priority.multifactor, problems);
  each_priority_weight(priority, [&](std::string_view key, Setting<Count>& field) {
    read_number(globals.find(key), field);
    field.value = std::min<Count>(*field, 4'294'967'295);
  });
  each_priority_period(priority, [&](std::string_view key, Setting<Seconds>& field) {
    read_number(globals.find(key), field);
    if (*field != kUnlimited) field.value = to_minutes(*field) * kMinute;
  });
  priority.weight_tres = read_tres_weights(globals.find("PriorityWeightTRES"), site, problems);
  if (*priority.calc_period == 0) {
    problems.error(*globals.find("PriorityCalcPeriod"), "PriorityCalcPeriod cannot be 0",
                   "give at least 1 minute");
  }
  if (*priority.decay_half_life == 0 && globals.find("PriorityUsageResetPeriod") == nullptr) {
    problems.refused(*globals.find("PriorityDecayHalfLife"),
                     "Slurm refuses a half-life of 0 without PriorityUsageResetPeriod",
                     "set that too");
  }
  check_usage_reset(globals.find("PriorityUsageResetPeriod"), problems);
  warn_of_idle_weights(globals, site, problems);
  if (*priority.multifactor) warn_of_bare_minutes(globals, problems);
}

// PRE-1
void read_preemption(const Record& globals, PreemptSettings& preempt, Problems& problems) {
  const Pair* type = globals.find("PreemptType");
  const Pair* mode = globals.find("PreemptMode");
  read_plugin(type, kPreemptTypes, preempt.type, problems);
  read_number(globals.find("PreemptExemptTime"), preempt.exempt_time);
  if (*preempt.exempt_time == kUnlimited) preempt.exempt_time.value = 0;
  const auto list = mode != nullptr ? read_preempt_modes(*mode, problems) : PreemptModeList{};
  if (!list || (type != nullptr && !preempt.type.is_set())) return;
  if (mode != nullptr) preempt.mode = mode->gives(list->mode);
  if (list->gang) preempt.gang = mode->gives(true);
  if (list->within) preempt.within = mode->gives(true);
  if (list->by_priority) preempt.by_priority = mode->gives(true);

  if (*preempt.type != PreemptType::None && list->mode == PreemptMode::Off) {
    problems.error(*type,
                   "Slurm refuses " + quote(*type) + " while the cluster's PreemptMode is OFF",
                   "set PreemptMode to CANCEL, REQUEUE or SUSPEND,GANG");
  } else if (*preempt.type == PreemptType::None && list->mode != PreemptMode::Off) {
    problems.error(*mode, "Slurm refuses " + quote(*mode) + " without a PreemptType",
                   "set PreemptType to preempt/qos or preempt/partition_prio");
  } else if (list->mode == PreemptMode::Suspend && !list->gang) {
    problems.error(*mode, "Slurm refuses SUSPEND without GANG", "write PreemptMode=SUSPEND,GANG");
  }
}

void read_accounting_keys(const Record& globals, Site& site, Problems& problems) {
  EnforceSettings& enforce = site.enforce;
  read_plugin(globals.find("AccountingStorageType"), kStorageTypes, enforce.uses_database,
              problems);
  read_tres(globals.find("AccountingStorageTRES"), site, problems);
  const Pair* list = globals.find("AccountingStorageEnforce");
  if (list == nullptr) return;
  read_enforcement(*list, enforce, problems);
  if (*enforce.associations && !*enforce.uses_database) {
    problems.warn(*list, list->key + " has nothing to enforce without an accounting database",
                  "set AccountingStorageType=accounting_storage/slurmdbd");
  }
}

}  // namespace

void read_globals(const Record& globals, Site& site, Problems& problems) {
  if (const Pair* name = globals.find("ClusterName")) site.cluster_name = lower(name->value);
  if (const Pair* types = globals.find("GresTypes")) {
    site.gres_types = types->gives(bounded_items(*types, types->value, problems));
  }
  each_global_number(
      site, [&](std::string_view key, auto& field) { read_number(globals.find(key), field); });
  read_plugin(globals.find("SchedulerType"), kSchedulerTypes, site.scheduler.backfill, problems);
  read_word(globals.find("EnforcePartLimits"), kEnforcePartLimits, site.enforce.partition_limits,
            problems);
  site.defaults = read_job_defaults(globals, problems);
  read_licenses(globals.find("Licenses"), site, problems);
  read_accounting_keys(globals, site, problems);
  read_select(globals, site, problems);
  read_priority(globals, site, problems);
  read_preemption(globals, site.preempt, problems);
  read_options(globals, site, problems);
}

}  // namespace sverify::conf

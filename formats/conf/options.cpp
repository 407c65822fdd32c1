#include "formats/conf/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "formats/conf/fields.h"
#include "formats/strings.h"

namespace sverify::conf {
namespace {

// SYN-13: Slurm searches these lists for substrings, and the first match wins.
class OptionList {
 public:
  OptionList(const Record& globals, Scope scope, Release release, Problems& problems)
      : scope_(scope),
        release_(release),
        list_(globals.find(scope_name(scope))),
        problems_(problems) {
    if (list_ != nullptr) options_ = options_of(*list_);
    for (const Pair& option : options_) warn_if_ignored(option);
  }

  void read_flag(std::string_view name, Setting<bool>& field) const {
    for (const Pair& option : options_) {
      if (!holds(option, name)) continue;
      field = {true, origin_of(option)};
      return;
    }
  }

  void read_number(std::string_view name, Setting<Count>& field, Range range) const {
    const std::string mark = std::string(name) + "=";
    for (const Pair& option : options_) {
      const std::string text = lower(option.key + "=" + option.value);
      const std::size_t at = text.find(mark);
      if (at == std::string::npos || option.value.empty() || !works(name)) continue;
      Count value = 0;
      const char* const end = text.data() + text.size();
      const auto [stop, error] = std::from_chars(text.data() + at + mark.size(), end, value);
      const bool in_range =
          (range.least <= value && value <= range.most) || (value == -1 && range.off_at_minus_one);
      if (!in_range || error == std::errc::result_out_of_range) {
        problems_.warn(option,
                       fmt::format("{} is out of range, so Slurm uses {}", quote(option), *field),
                       fmt::format("give a whole number from {} to {}", range.least, range.most));
        return;
      }
      if (stop != end) {
        problems_.warn(option, fmt::format("Slurm reads {} as {}={}", quote(option), name, value),
                       "write a plain number, and separate options by commas");
      }
      field = {value, origin_of(option)};
      return;
    }
  }

  bool names(std::string_view name) const {
    return std::any_of(options_.begin(), options_.end(),
                       [&](const Pair& option) { return option.is(name); });
  }
  const Pair* pair() const { return list_; }

 private:
  bool works(std::string_view name) const { return find_key(scope_, name)->works_in(release_); }

  // `defer` is found in `defer_batch` only by a release that does not know the longer option.
  bool holds(const Pair& option, std::string_view name) const {
    if (!works(name)) return false;
    if (option.known != nullptr && option.known->works_in(release_)) return option.is(name);
    return lower(option.key + "=" + option.value).find(lower(name)) != std::string::npos;
  }

  Origin origin_of(const Pair& option) const {
    if (scope_ != Scope::PriorityFlags) return option.origin();
    return list_->origin();
  }

  void warn_if_ignored(const Pair& option) {
    const auto first = std::find_if(options_.begin(), options_.end(),
                                    [&](const Pair& other) { return other.known == option.known; });
    if (option.known == nullptr) {
      problems_.warn(option,
                     fmt::format("{} is not an option of {}, and Slurm says nothing about it",
                                 excerpt(option.key), scope_name(scope_)),
                     suggest(option.key, key_names(scope_), "remove it"));
    } else if (!option.known->works_in(release_)) {
      if (option.is("max_job_bf")) return;  // refused, not ignored
      problems_.warn(
          option,
          fmt::format("Slurm {} does not know the option {}", to_string(release_), option.key),
          "remove it, or give the site's release with --slurm-version");
    } else if (&*first != &option) {
      problems_.warn(option,
                     fmt::format("{} is given twice, and Slurm takes the first", option.key),
                     "keep one of the two");
    } else if (option.known->type == Type::Flag && !option.value.empty()) {
      problems_.warn(option,
                     fmt::format("{} takes no value, so {} turns it on", option.key, quote(option)),
                     "write it bare, or remove it");
    } else if (option.known->type != Type::Flag && option.value.empty()) {
      problems_.warn(option, fmt::format("{} has no value, so Slurm ignores it", option.key),
                     fmt::format("write {}=NUMBER", option.key));
    }
  }

  Scope scope_;
  Release release_;
  const Pair* list_;
  Problems& problems_;
  std::vector<Pair> options_;
};

void read_scheduler_parameters(const OptionList& list, Site& site, Problems& problems) {
  SchedulerSettings& scheduler = site.scheduler;
  if (!has(site.release, Behaviour::BackfillTests500Jobs)) scheduler.bf_max_job_test.value = 100;
  list.read_number("max_job_bf", scheduler.bf_max_job_test, {1, 1'000'000});
  each_scheduler_number(site, [&](std::string_view name, Setting<Count>& field, Range range) {
    if (&field == &scheduler.bf_node_space_size) field.value = *scheduler.bf_max_job_test;
    list.read_number(name, field, range);
  });
  each_scheduler_flag(site,
                      [&](std::string_view name, auto& field) { list.read_flag(name, field); });
  list.read_number("requeue_delay", site.preempt.requeue_delay, {});
  if (list.pair() == nullptr) return;

  scheduler.parameters = list.pair()->origin();
  if (*scheduler.defer_batch) scheduler.defer = {};
  if (*scheduler.bf_licenses && !*scheduler.bf_running_job_reserve) {
    scheduler.bf_running_job_reserve = scheduler.bf_licenses;
  }
  if (*scheduler.bf_max_job_assoc != 0 && *scheduler.bf_max_job_user != 0) {
    problems.warn(*list.pair(), "Slurm ignores bf_max_job_user, because bf_max_job_assoc is set",
                  "keep one of the two");
    scheduler.bf_max_job_user = {};
  }
}

void read_preempt_parameters(const OptionList& list, PreemptSettings& preempt) {
  list.read_number("min_exempt_priority", preempt.min_exempt_priority, {0, 4'294'967'295});
  list.read_number("reorder_count", preempt.reorder_count, {});
  list.read_flag("reclaim_licenses", preempt.reclaim_licenses);
  list.read_flag("strict_order", preempt.strict_order);
  list.read_flag("youngest_first", preempt.youngest_first);
}

void read_priority_flags(const OptionList& list, Release release, PrioritySettings& priority) {
  each_priority_flag(priority,
                     [&](std::string_view name, auto& field) { list.read_flag(name, field); });
  for (Setting<bool>* field : {&priority.no_normal_assoc, &priority.no_normal_partition,
                               &priority.no_normal_qos, &priority.no_normal_tres}) {
    list.read_flag("NO_NORMAL_ALL", *field);
  }
  // PRI-9
  priority.fair_tree.value = has(release, Behaviour::FairTreeByDefault);
  list.read_flag("FAIR_TREE", priority.fair_tree);
  if (list.names("NO_FAIR_TREE") || *priority.depth_oblivious) {
    priority.fair_tree = list.pair()->gives(false);
  }
}

// PRE-9
void read_credential_lifetime(const Pair* auth, PreemptSettings& preempt) {
  if (auth == nullptr) return;
  constexpr Seconds kShortest = 5;
  for (const Pair& option : options_of(*auth)) {
    int seconds = 0;
    std::from_chars(option.value.data(), option.value.data() + option.value.size(), seconds);
    if (!same_word(option.key, "cred_expire") || seconds < kShortest) continue;
    // The rest of the line can hold a secret.
    preempt.requeue_delay = {
        seconds, std::make_shared<Location>(Location{auth->file->name, option.line, auth->key,
                                                     auth->key + "=" + quote(option)})};
  }
}

}  // namespace

void read_options(const Record& globals, Site& site, Problems& problems) {
  const auto list = [&](Scope scope) { return OptionList(globals, scope, site.release, problems); };
  read_credential_lifetime(globals.find("AuthInfo"), site.preempt);
  read_scheduler_parameters(list(Scope::SchedulerParameters), site, problems);
  read_preempt_parameters(list(Scope::PreemptParameters), site.preempt);
  read_priority_flags(list(Scope::PriorityFlags), site.release, site.priority);
}

}  // namespace sverify::conf

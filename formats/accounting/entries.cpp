#include "formats/accounting/entries.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "formats/strings.h"
#include "model/duration.h"

namespace sverify::accounting {
namespace {

constexpr Count kInfinite32 = 4'294'967'295;
constexpr Count kSharesOfParent = 2'147'483'647;  // DMP-4
constexpr double kMaxFactor = 1e6;
constexpr double kMaxUsage = 1e30;

std::nullopt_t bad_value(const Assignment& a, std::string_view problem, std::string remedy) {
  a.problems.error(a.at, fmt::format("{}={} {}", a.field.key, excerpt(a.field.value), problem),
                   std::move(remedy));
  return std::nullopt;
}

bool clears(std::string_view text) { return text.empty() || text == "-1"; }

// None for a value that clears the setting, and for a bad one, which is reported.
std::optional<Count> whole_number(const Assignment& a) {
  const std::string_view text = a.field.value;
  if (text.empty()) return std::nullopt;
  Count number = 0;
  const auto [tail, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc::invalid_argument) {
    return bad_value(a, "is not a number", "write a whole number, or -1 to clear it");
  }
  if (error != std::errc{} || number > (a.key.tres.empty() ? kInfinite32 : kUnlimited - 1)) {
    return bad_value(a, "is too large", "write -1 for no limit");
  }
  if (tail != text.end()) {
    if (a.form != Form::Commands) return bad_value(a, "is not a number", "export the data again");
    a.problems.warning(
        a.at, fmt::format("sacctmgr reads {}={} as {}", a.field.key, excerpt(text), number),
        a.key.meaning == Meaning::GraceTime ? "write a number of seconds"
                                            : "write a whole number with no unit");
  }
  if (number < 0 || number == kInfinite32) return std::nullopt;
  return number;
}

std::optional<double> real_number(const Assignment& a, double most) {
  const std::string_view text = a.field.value;
  if (text.empty()) return std::nullopt;
  double number = 0;
  const auto [tail, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || tail != text.end() || !(number <= most)) {
    return bad_value(a, fmt::format("is not a number up to {}", most),
                     "write one such as 0.5, or -1 to clear it");
  }
  return number < 0 ? std::nullopt : std::optional(number);
}

std::optional<Seconds> time_value(const Assignment& a) {
  if (a.field.value.empty()) return std::nullopt;
  const std::optional<Seconds> time = parse_slurm_time(a.field.value);
  if (!time) return bad_value(a, "is not a time", "write minutes, or [days-]hours:minutes:seconds");
  return *time == kUnlimited ? std::nullopt : time;
}

std::optional<Count> tres_amount(const Assignment& a, std::string_view tres,
                                 std::string_view text) {
  if (text == "-1") return std::nullopt;
  double amount = 0;
  const auto [tail, error] =
      std::from_chars(text.begin(), text.end(), amount, std::chars_format::fixed);
  std::string unit = lower(std::string_view(tail, text.end()));
  if (unit.size() == 2 && unit.back() == 'b') unit.pop_back();
  const bool megabytes = tres == "mem" || tres.starts_with("bb/");
  std::size_t power = std::string_view(megabytes ? "mgtp" : " kmgtp").find(unit);
  if (error != std::errc{} || amount < 0 || unit.size() > 1 || power == std::string_view::npos) {
    return bad_value(a, fmt::format("has no valid amount for {}", excerpt(tres)),
                     "write a list such as cpu=8,mem=64G, with -1 to clear an entry");
  }
  if (a.form == Form::Commands && text.find('.') != std::string_view::npos) {
    a.problems.warning(a.at,
                       fmt::format("sacctmgr drops the fraction and the unit of {}={}",
                                   excerpt(tres), excerpt(text)),
                       "write a whole number in a smaller unit");
    amount = std::floor(amount);
    power = 0;
  }
  amount = std::round(std::ldexp(amount, 10 * static_cast<int>(power)));
  if (!(amount < kUnlimited)) return bad_value(a, "is too large", "write -1 for no limit");
  return static_cast<Count>(amount);
}

bool is_tres(std::string_view name) {
  for (const std::string_view plain :
       {"cpu", "mem", "node", "billing", "energy", "vmem", "pages"}) {
    if (name == plain) return true;
  }
  for (const std::string_view type : {"gres/", "license/", "bb/", "fs/", "ic/"}) {
    if (name.starts_with(type) && name != type) return true;
  }
  return false;
}

void set_limit(std::vector<Limit>& limits, const Assignment& a, std::string_view tres,
               std::optional<Count> value) {
  a.problems.spend(limits.size(), a.at);
  std::erase_if(limits,
                [&](const Limit& old) { return old.kind == a.key.kind && old.tres == tres; });
  if (value) limits.push_back({a.key.kind, std::string(tres), *value, a.origin});
}

// CMD-5: a list is merged entry by entry.
void set_tres_list(std::vector<Limit>& limits, const Assignment& a, std::string_view list) {
  for (const std::string& item : names_in(list)) {
    const std::size_t equals = item.find('=');
    const std::string tres = item.substr(0, equals);
    if (equals == std::string::npos || !is_tres(tres)) {
      bad_value(a, fmt::format("has '{}', which is not TRES=amount", excerpt(item)),
                "write a list such as cpu=8,mem=64G,gres/gpu=2, with cpu=-1 to clear an entry");
      return;
    }
    set_limit(limits, a, tres, tres_amount(a, tres, item.substr(equals + 1)));
  }
}

void assign_limit(std::vector<Limit>& limits, const Assignment& a) {
  if (is_wall(a.key.kind) && a.field.value != std::to_string(kInfinite32)) {
    const std::optional<Seconds> time = time_value(a);
    set_limit(limits, a, "", time ? std::optional(to_minutes(*time)) : std::nullopt);
  } else if (!counts_tres(a.key.kind) || (!a.key.tres.empty() && a.form == Form::Commands)) {
    set_limit(limits, a, a.key.tres, whole_number(a));
  } else if (a.key.tres.empty()) {
    set_tres_list(limits, a, a.field.value);
  } else if (!a.field.value.empty()) {
    set_limit(limits, a, a.key.tres, tres_amount(a, a.key.tres, a.field.value));
  }
}

void change_list(QosList& list, char sign, const std::string& name) {
  if (list.own) {
    if (sign == '-')
      list.own->erase(name);
    else
      list.own->insert(name);
  } else {
    (sign == '-' ? list.added : list.removed).erase(name);
    (sign == '-' ? list.removed : list.added).insert(name);
  }
}

void assign_list(QosList& list, const Assignment& a) {
  const NameList names = clears(a.field.value) ? NameList{} : names_in(a.field.value);
  a.problems.spend(names.size() * 8, a.at);
  const auto is_signed = [](const std::string& name) { return name[0] == '+' || name[0] == '-'; };
  if (a.field.sign == '=' && names.empty()) {
    list = {};
    return;
  }
  if (a.field.sign == '=' && !std::all_of(names.begin(), names.end(), is_signed)) {
    list = {.own = std::set<std::string>{}};
  }
  for (const std::string& name : names) {
    if (!is_signed(name))
      change_list(list, a.field.sign, name);
    else if (name.size() > 1)
      change_list(list, name[0], name.substr(1));
  }
  list.origin = a.origin;
}

void note_not_modelled(Entry& entry, const Assignment& a, std::string_view effect, bool applies) {
  if (applies)
    entry.not_modelled[effect] = {*a.origin, std::string(effect)};
  else
    entry.not_modelled.erase(effect);
}

void set_flag(QosEntry& entry, const Assignment& a, const Flag& flag, bool on) {
  if (flag.member != nullptr) entry.qos.*flag.member = {on, on ? a.origin : nullptr};
  if (!flag.effect.empty()) note_not_modelled(entry, a, flag.effect, on);
  if (flag.name == "Deleted" && a.form != Form::Commands) entry.deleted = on;
}

void assign_flags(QosEntry& entry, const Assignment& a) {
  const auto flags = qos_flags();
  if (a.field.sign == '=') {
    for (const Flag& flag : flags) set_flag(entry, a, flag, false);
  }
  if (clears(a.field.value)) return;
  for (const std::string_view item : split(a.field.value, ',')) {
    const std::string_view name = trim(item);
    const auto flag = std::find_if(flags.begin(), flags.end(), [&](const Flag& known) {
      return same_word(name, known.name) || (a.form == Form::Json && name == known.json_name);
    });
    if (flag != flags.end()) {
      set_flag(entry, a, *flag, a.field.sign != '-');
    } else if (a.form != Form::Commands) {
      note_not_modelled(entry, a, "a QOS flag that this version of sverify does not know", true);
    } else if (!name.empty()) {
      a.problems.warning(a.at, fmt::format("sacctmgr drops the unknown flag '{}'", excerpt(name)),
                         "spell it in full, as in DenyOnLimit");
    }
  }
}

void assign_preempt_mode(Qos& qos, const Assignment& a) {
  qos.preempt_mode = {};
  qos.preempt_within = {};
  qos.preempt_by_priority = {};
  for (const std::string& word : names_in(a.field.value)) {
    if (word == "cancel")
      qos.preempt_mode = {PreemptMode::Cancel, a.origin};
    else if (word == "requeue")
      qos.preempt_mode = {PreemptMode::Requeue, a.origin};
    else if (word == "suspend" || word == "on")
      qos.preempt_mode = {PreemptMode::Suspend, a.origin};
    else if (word == "off" && a.form == Form::Commands)  // SHO-9 prints OFF for unset
      qos.preempt_mode = {PreemptMode::Off, a.origin};
    else if (word == "within")
      qos.preempt_within = {true, a.origin};
    else if (word == "priority")
      qos.preempt_by_priority = {true, a.origin};
    else if (word != "cluster" && word != "off" && word != "disabled" && word != "gang") {
      bad_value(a, "is not a preemption mode", "write cluster, cancel, requeue or suspend");
    }
  }
}

// A listing shows defaults too; only what differs from them counts as set there.
template <class T, class Value>
void set_or_reset(Setting<T>& setting, const Assignment& a, const std::optional<Value>& value,
                  const T& otherwise) {
  const bool is_set = value && (a.form == Form::Commands || *value != otherwise);
  setting = is_set ? Setting<T>{*value, a.origin} : Setting<T>{otherwise};
}

template <class T>
void set_or_reset(Setting<std::optional<T>>& setting, const Assignment& a, std::optional<T> value) {
  setting.value = value;
  setting.origin = value ? a.origin : nullptr;
}

// A table prints these as times (SHO-2), and other listings as seconds.
std::optional<Seconds> listed_seconds(const Assignment& a) {
  return a.field.value.find(':') != std::string::npos ? time_value(a) : whole_number(a);
}

// CMD-5
std::optional<Seconds> grace_time(const Assignment& a) {
  return a.form == Form::Commands ? whole_number(a) : listed_seconds(a);
}

std::optional<Seconds> exempt_time(const Assignment& a) {
  return a.form == Form::Commands ? time_value(a) : listed_seconds(a);
}

void assign_shares(Association& association, const Assignment& a) {
  const std::optional<Count> shares =
      same_word(a.field.value, "parent") ? kSharesOfParent : whole_number(a);
  association.shares_from_parent = shares == kSharesOfParent;
  if (association.shares_from_parent)
    association.shares = {1, a.origin};
  else
    set_or_reset(association.shares, a, shares, Count{1});
}

}  // namespace

Place place_of(const Entry& entry, const Origin& origin) {
  const bool same_file = origin && entry.at.file != nullptr && origin->file == entry.at.file->name;
  return same_file ? Place{entry.at.file, origin->line, origin->text} : entry.at;
}

std::set<std::string> QosList::over(const std::set<std::string>& inherited) const {
  std::set<std::string> names = own.value_or(inherited);
  names.insert(added.begin(), added.end());
  for (const std::string& name : removed) names.erase(name);
  return names;
}

void assign(QosEntry& entry, const Assignment& a) {
  Qos& qos = entry.qos;
  switch (a.key.meaning) {
    case Meaning::Limit:
      return assign_limit(qos.limits, a);
    case Meaning::Priority:
      return set_or_reset(qos.priority, a, whole_number(a), Count{0});
    case Meaning::Preempt:
      return assign_list(entry.preempt, a);
    case Meaning::PreemptMode:
      return assign_preempt_mode(qos, a);
    case Meaning::ExemptTime:
      return set_or_reset(qos.preempt_exempt_time, a, exempt_time(a));
    case Meaning::GraceTime:
      return set_or_reset(qos.grace_time, a, grace_time(a), Seconds{0});
    case Meaning::Flags:
      return assign_flags(entry, a);
    case Meaning::UsageFactor:
      return set_or_reset(qos.usage_factor, a, real_number(a, kMaxFactor), 1.0);
    case Meaning::LimitFactor:
      return set_or_reset(qos.limit_factor, a, real_number(a, kMaxFactor));
    case Meaning::UsageThreshold:
      return note_not_modelled(entry, a, "jobs pend while their fair share is below UsageThreshold",
                               real_number(a, kMaxFactor).value_or(0) > 0);
    default:
      return;
  }
}

void assign(AssociationEntry& entry, const Assignment& a) {
  Association& association = entry.association;
  const std::string& value = a.field.value;
  switch (a.key.meaning) {
    case Meaning::Limit:
      return assign_limit(association.limits, a);
    case Meaning::Priority:
      return set_or_reset(association.priority, a, whole_number(a));
    case Meaning::Shares:
      return assign_shares(association, a);
    case Meaning::QosList:
      return assign_list(entry.qos, a);
    case Meaning::DefaultQos:
      return set_or_reset(association.default_qos, a,
                          clears(value) ? std::nullopt : std::optional(lower(value)), {});
    case Meaning::Parent:
      if (association.user.empty() && !value.empty()) entry.parent = {lower(value), a.origin};
      return;
    case Meaning::Usage:
      association.raw_usage = real_number(a, kMaxUsage).value_or(0);
      return;
    case Meaning::RunMinutes:
      return note_not_modelled(entry, a, "an association's MaxTRESRunMins may hold its jobs back",
                               !value.empty() && !value.ends_with("-1"));
    default:
      return;
  }
}

}  // namespace sverify::accounting

// The model as commands that a new database takes (CMD-3 to CMD-5).
#include <fmt/core.h>

#include <map>

#include "formats/accounting/keys.h"
#include "formats/accounting/records.h"
#include "formats/accounting_reader.h"
#include "formats/strings.h"
#include "model/duration.h"

namespace sverify {
namespace {

using namespace accounting;

// Quoted as for a shell, which is how a list of commands is split into words.
std::string in_quotes(std::string_view text) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyz0123456789_-.,:/=@+";
  if (!text.empty() && lower(text).find_first_not_of(kPlain) == std::string::npos)
    return std::string(text);
  std::string result = "'";
  for (const char letter : text) {
    if (letter == '\'')
      result += "'\\''";
    else
      result += static_cast<unsigned char>(letter) < ' ' ? '_' : letter;
  }
  return result + "'";
}

std::string pair(std::string_view key, std::string_view value) {
  return fmt::format(" {}={}", key, in_quotes(value));
}

// A bare name must not read as an option, a keyword or a pair.
std::string name_word(const std::string& name) {
  const bool misleads = name.starts_with('-') || name.find('=') != std::string::npos ||
                        same_word(name, "set") || same_word(name, "where");
  return misleads ? pair("Name", name) : " " + in_quotes(name);
}

std::string limit_words(const Site& site, const std::vector<Limit>& limits, Scope scope) {
  std::map<LimitKind, NameList> values;
  for (const Limit& limit : limits) {
    if (is_wall(limit.kind)) {
      values[limit.kind] = {slurm_time(limit.value * kMinute)};
    } else if (limit.tres.empty()) {
      values[limit.kind] = {std::to_string(limit.value)};
    } else if (site.find_tres(limit.tres) != kNone) {  // sacctmgr refuses any other (GRS-1)
      values[limit.kind].push_back(fmt::format("{}={}", limit.tres, limit.value));
    }
  }
  std::string words;
  for (auto& [kind, list] : values) {
    std::sort(list.begin(), list.end());
    const std::string_view key =
        kind == LimitKind::MaxWall ? "MaxWall" : spelling(slot(kind), scope);
    if (!key.empty()) words += pair(key, joined(list, ","));
  }
  return words;
}

std::string preempt_words(const Qos& qos) {
  NameList modes;
  if (*qos.preempt_mode == PreemptMode::Off && qos.preempt_mode.is_set()) modes.emplace_back("off");
  if (*qos.preempt_mode == PreemptMode::Cancel) modes.emplace_back("cancel");
  if (*qos.preempt_mode == PreemptMode::Requeue) modes.emplace_back("requeue");
  if (*qos.preempt_mode == PreemptMode::Suspend) modes.emplace_back("suspend");
  if (*qos.preempt_within) modes.emplace_back("within");
  if (*qos.preempt_by_priority) modes.emplace_back("priority");
  std::string words = modes.empty() ? "" : pair("PreemptMode", joined(modes, ","));
  if (*qos.preempt_exempt_time)
    words += pair("PreemptExemptTime", slurm_time(**qos.preempt_exempt_time));
  if (*qos.grace_time != 0) words += fmt::format(" GraceTime={}", *qos.grace_time);
  return words;
}

std::string qos_words(const Site& site, const Qos& qos) {
  std::string words;
  if (*qos.priority != 0) words += fmt::format(" Priority={}", *qos.priority);
  words += limit_words(site, qos.limits, kOfQos) + preempt_words(qos);
  if (*qos.usage_factor != 1) words += fmt::format(" UsageFactor={}", *qos.usage_factor);
  if (*qos.limit_factor) words += fmt::format(" LimitFactor={}", **qos.limit_factor);
  NameList flags;
  for (const Flag& flag : qos_flags()) {
    if (flag.member != nullptr && *(qos.*flag.member)) flags.emplace_back(flag.name);
  }
  return flags.empty() ? words : words + pair("Flags", joined(flags, ","));
}

std::string qos_commands(const Site& site) {
  std::string text;
  for (const Qos& qos : site.accounting.qos) {
    const std::string words = qos_words(site, qos);
    if (qos.name != "normal")
      text += fmt::format("add qos{}{}\n", name_word(qos.name), words);
    else if (!words.empty())
      text += fmt::format("modify qos normal set{}\n", words);
  }
  // A list can name only QOS that exist.
  for (const Qos& qos : site.accounting.qos) {
    if (qos.preempt->empty()) continue;
    text += fmt::format("modify qos{} set{}\n", name_word(qos.name),
                        pair("Preempt", joined(*qos.preempt, ",")));
  }
  return text;
}

std::string association_words(const Site& site, const Association& association) {
  std::string words;
  if (association.shares_from_parent)
    words += " Fairshare=parent";
  else if (*association.shares != 1)
    words += fmt::format(" Fairshare={}", *association.shares);
  if (*association.priority) words += fmt::format(" Priority={}", **association.priority);
  words += limit_words(site, association.limits, kOfAssociation);
  const NameList inherited = association.parent == kNone
                                 ? NameList{"normal"}
                                 : *site.accounting.associations[association.parent].qos;
  if (association.qos->empty() && !inherited.empty())
    words += pair("QOS-", joined(inherited, ","));
  else if (*association.qos != inherited)
    words += pair("QOS", joined(*association.qos, ","));
  if (!association.default_qos->empty()) words += pair("DefaultQOS", *association.default_qos);
  return words;
}

std::string association_command(const Site& site, const Association& association) {
  const std::string words = association_words(site, association);
  if (association.parent == kNone)
    return words.empty() ? "" : fmt::format("modify account root set{}\n", words);
  if (association.user.empty()) {
    const std::string& parent = site.accounting.associations[association.parent].account;
    return fmt::format("add account{}{}{}\n", name_word(association.account),
                       parent == "root" ? "" : pair("Parent", parent), words);
  }
  if (association.user == "root" && association.account == "root" &&
      association.partition.empty()) {
    return words.empty() ? "" : fmt::format("modify user root where Account=root set{}\n", words);
  }
  return fmt::format(
      "add user{}{}{}{}\n", name_word(association.user), pair("Account", association.account),
      association.partition.empty() ? "" : pair("Partition", association.partition), words);
}

}  // namespace

std::string write_accounting(const Site& site, const NameList& users) {
  const std::vector<Association>& associations = site.accounting.associations;
  std::set<std::string> wanted_users(users.begin(), users.end());
  // scontrol refuses a reservation that names what the database lacks, even to keep it out.
  std::set<std::string> wanted_accounts;
  const auto plain = [](const std::string& name) {
    return lower(name.substr(name.starts_with('-') ? 1 : 0));
  };
  for (const Reservation& reservation : site.reservations) {
    for (const std::string& name : reservation.users) wanted_users.insert(plain(name));
    for (const std::string& name : reservation.accounts) wanted_accounts.insert(plain(name));
  }
  std::vector<bool> wanted(associations.size());
  wanted[0] = true;
  for (std::size_t id = associations.size() - 1; id > 0; --id) {
    const Association& row = associations[id];
    if (row.user.empty() ? wanted_accounts.contains(row.account)
                         : wanted_users.contains(row.user)) {
      wanted[id] = true;
    }
    if (wanted[id]) wanted[associations[id].parent] = true;
  }
  // A new user's first account becomes the default (CMD-3).
  std::string accounts;
  std::string in_default_accounts;
  std::string in_others;
  for (std::size_t id = 0; id < associations.size(); ++id) {
    if (!wanted[id]) continue;
    const Association& association = associations[id];
    (association.user.empty() ? accounts
     : association.is_default ? in_default_accounts
                              : in_others) += association_command(site, association);
  }
  return qos_commands(site) + accounts + in_default_accounts + in_others;
}

}  // namespace sverify

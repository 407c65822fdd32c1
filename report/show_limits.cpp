// The limits on one kind of job, and what the accounting data leaves open.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "formats/spelling.h"
#include "formats/strings.h"
#include "report/show.h"
#include "report/show_moab.h"
#include "report/show_words.h"

namespace sverify {
namespace {

[[noreturn]] void refuse_name(std::string_view kind, const std::string& name,
                              const std::set<std::string>& known) {
  const NameList names(known.begin(), known.end());
  const std::string nearest = nearest_spelling(name, names);
  throw InputError("", 0, fmt::format("the site has no {} '{}'", kind, name),
                   !nearest.empty() ? "did you mean " + nearest + "?"
                   : names.empty()  ? "give the file that defines it"
                                    : "it has " + listed(names, 8));
}

PartitionId choose_partition(const Site& site, const std::string& name) {
  const PartitionId id = name.empty() ? site.default_partition() : site.find_partition(name);
  if (id != kNone || name.empty()) return id;
  std::set<std::string> known;
  for (const Partition& partition : site.partitions) known.insert(partition.name);
  refuse_name("partition", name, known);
}

QosId choose_qos(const Site& site, const std::string& name, AssociationId association) {
  if (name.empty()) return *default_qos(site, association);
  const QosId id = site.accounting.find_qos(name);
  if (id != kNone || !site.accounting.qos_known) return id;
  std::set<std::string> known;
  for (const Qos& qos : site.accounting.qos) known.insert(qos.name);
  refuse_name("QOS", name, known);
}

// Root stands in when nobody is named, or the data does not list everybody.
AssociationId choose_association(const Site& site, const LimitQuestion& asked,
                                 PartitionId partition) {
  const auto& rows = site.accounting.associations;
  const AssociationId of_user = find_association(site, asked.user, asked.account, partition);
  if (of_user != kNone) return of_user;
  std::set<std::string> users;
  std::set<std::string> accounts;
  NameList places;
  AssociationId of_account = 0;
  for (const Association& row : rows) {
    (row.user.empty() ? accounts : users).insert(row.user.empty() ? row.account : row.user);
    if (row.user.empty() && row.account == asked.account)
      of_account = static_cast<AssociationId>(&row - rows.data());
    if (row.user.empty() || row.user != asked.user) continue;
    places.push_back("--account " + row.account +
                     (row.partition.empty() ? "" : " --partition " + row.partition));
  }
  if (!site.accounting.associations_known) return of_account;
  if (!asked.account.empty() && !accounts.contains(asked.account))
    refuse_name("account", asked.account, accounts);
  if (asked.user.empty()) return of_account;
  if (places.empty()) refuse_name("user", asked.user, users);
  throw InputError(
      "", 0, fmt::format("user {} has no association in that account and partition", asked.user),
      "ask for one of these: " + listed(places, 8));
}

// SUB-7
void add_partition_limits(const Site& site, const Credentials& job,
                          std::vector<ShownLimit>& limits) {
  if (job.partition == kNone) return;
  const Partition& partition = site.partitions[job.partition];
  const Qos qos = job.qos == kNone ? Qos{} : site.accounting.qos[job.qos];
  const auto add = [&](const char* name, const Setting<Count>& setting, const std::string& value,
                       const char* lifted_by) {
    if (*setting <= 0 || *setting >= kUnlimited) return;
    limits.push_back({name, "", *setting, fmt::format("{}={}", name, value), "each job",
                      "partition " + partition.name, setting.origin});
    if (lifted_by != nullptr)
      limits.back().note = fmt::format("lifted by the flag {} of QOS {}", lifted_by, qos.name);
  };
  add("MaxTime", partition.max_time, minutes_text(*partition.max_time),
      *qos.partition_time_limit ? "PartitionTimeLimit" : nullptr);
  if (*partition.min_nodes > 1)
    add("MinNodes", partition.min_nodes, std::to_string(*partition.min_nodes),
        *qos.partition_min_nodes ? "PartitionMinNodes" : nullptr);
  add("MaxNodes", partition.max_nodes, std::to_string(*partition.max_nodes),
      *qos.partition_max_nodes ? "PartitionMaxNodes" : nullptr);
  const std::size_t first_shared = limits.size();
  add("MaxCPUsPerNode", partition.max_cpus_per_node, std::to_string(*partition.max_cpus_per_node),
      nullptr);
  add("MaxCPUsPerSocket", partition.max_cpus_per_socket,
      std::to_string(*partition.max_cpus_per_socket), nullptr);
  for (std::size_t index = first_shared; index < limits.size(); ++index)
    limits[index].applies_to = limits[index].set_by;
  const std::size_t first_memory = limits.size();
  const bool has_own =
      *partition.defaults.max_mem_per_cpu != 0 || *partition.defaults.max_mem_per_node != 0;
  const JobDefaults& caps = has_own ? partition.defaults : site.defaults;
  add("MaxMemPerCPU", caps.max_mem_per_cpu, memory_text(*caps.max_mem_per_cpu), nullptr);
  add("MaxMemPerNode", caps.max_mem_per_node, memory_text(*caps.max_mem_per_node), nullptr);
  if (!has_own && limits.size() > first_memory) limits.back().set_by = "the cluster";
}

// A limit as it is written on one of the job's QOS or associations.
struct Written {
  const Limit* limit;
  bool of_qos;
  std::string owner;
};

std::vector<Written> written_limits(const Site& site, const Credentials& job) {
  std::vector<Written> written;
  for (const QosId id : qos_order(site, job)) {
    if (id == kNone) continue;
    const Qos& qos = site.accounting.qos[id];
    for (const Limit& limit : qos.limits) written.push_back({&limit, true, "QOS " + qos.name});
  }
  const auto& rows = site.accounting.associations;
  for (AssociationId id = job.association; id != kNone; id = rows[id].parent) {
    const std::string owner =
        rows[id].user.empty() ? "account " + rows[id].account : "user " + rows[id].user;
    for (const Limit& limit : rows[id].limits) written.push_back({&limit, false, owner});
  }
  return written;
}

// Takes the limit out of `written`: one line can set the same limit on several owners.
ShownLimit take_shown(std::vector<Written>& written, const Limit& limit) {
  const auto found = std::find_if(written.begin(), written.end(), [&](const Written& entry) {
    return entry.limit->kind == limit.kind && entry.limit->tres == limit.tres &&
           entry.limit->origin == limit.origin;
  });
  const bool of_qos = found == written.end() || found->of_qos;
  ShownLimit shown{limit_name(limit.kind, of_qos),
                   limit.tres,
                   limit.value,
                   limit_text(limit, of_qos),
                   "",
                   "",
                   limit.origin};
  if (found == written.end()) return shown;
  shown.set_by = found->owner;
  if (found->limit->value != limit.value)
    shown.note = "scaled from " + limit_text(*found->limit, of_qos);
  written.erase(found);
  return shown;
}

std::string pool_words(const Site& site, const EffectiveLimit& limit, const LimitAnswer& answer) {
  Pool pool = limit.pool;
  if (pool.scope == Pool::Scope::AccountInQos) pool.member = answer.resolved.account;
  if (pool.scope == Pool::Scope::UserInQos) pool.member = answer.resolved.user;
  const bool is_per_user = pool.scope == Pool::Scope::Association &&
                           site.accounting.associations[pool.owner].user.empty() &&
                           limit_name(limit.kind, false).starts_with("Max");
  return (is_per_user ? "each user in " : "") + describe(site, pool);
}

void add_accounting_limits(const Site& site, const Credentials& job, LimitAnswer& answer) {
  std::vector<Written> written = written_limits(site, job);
  for (const EffectiveLimit& limit : configured_limits(site, job)) {
    const std::string tres = limit.tres == kNone ? "" : (*site.tres)[limit.tres];
    ShownLimit shown = take_shown(written, {limit.kind, tres, limit.value, limit.origin});
    shown.applies_to = pool_words(site, limit, answer);
    for (const Limit& replaced : limit.overrides)
      shown.overrides.push_back(take_shown(written, replaced));
    answer.limits.push_back(std::move(shown));
  }
}

// SUB-5, SUB-6
void add_refusals(const Site& site, const Credentials& job, LimitAnswer& answer) {
  const LimitQuestion& who = answer.resolved;
  const auto refuse = [&](const Origin& origin, std::string why) {
    answer.refusals.push_back({origin ? *origin : Location{}, std::move(why)});
  };
  const Association& row = site.accounting.associations[job.association];
  const bool is_known = site.accounting.associations_known && !who.account.empty();
  // With accounting data alone, nothing says that the lists are not enforced.
  const bool may_use = has_configuration(site)
                           ? may_use_qos(site, job.association, job.qos)
                           : std::binary_search(row.qos->begin(), row.qos->end(), who.qos);
  if (is_known && !may_use) {
    refuse(
        row.qos.origin ? row.qos.origin : row.origin,
        fmt::format("QOS {} is not in the association's list, QOS={}{}", who.qos,
                    join(*row.qos, ","), has_configuration(site) ? "" : ", if that is enforced"));
  }
  if (job.partition == kNone) return;
  const Partition& partition = site.partitions[job.partition];
  if (is_known && !allows_account(site, job.partition, job.association)) {
    refuse((partition.allow_accounts->empty() ? partition.deny_accounts : partition.allow_accounts)
               .origin,
           fmt::format("partition {} does not admit account {}", who.partition, who.account));
  }
  if (job.qos != kNone && !allows_qos(site, job.partition, job.qos)) {
    refuse((partition.allow_qos->empty() ? partition.deny_qos : partition.allow_qos).origin,
           fmt::format("partition {} does not admit QOS {}", who.partition, who.qos));
  }
  if (!who.user.empty() && !allows_user(site, job.partition, who.user)) {
    refuse(*partition.root_only ? partition.root_only.origin : partition.allow_groups.origin,
           fmt::format("partition {} does not admit user {}", who.partition, who.user));
  }
  if (*partition.state != PartitionState::Up) {
    refuse(partition.state.origin,
           fmt::format("partition {} is {}", who.partition, state_name(*partition.state)));
  }
}

void add_alternatives(const Site& site, const Association& own, LimitAnswer& answer) {
  if (own.user.empty()) return;
  std::set<std::string> accounts;
  for (const Association& row : site.accounting.associations) {
    if (row.user == own.user && row.account != own.account) accounts.insert(row.account);
  }
  answer.other_accounts.assign(accounts.begin(), accounts.end());
  answer.other_qos = *own.qos;
  std::erase(answer.other_qos, answer.resolved.qos);
}

LimitAnswer slurm_limits(const Site& site, const LimitQuestion& question) {
  if (!question.group.empty())
    throw InputError("", 0, "Slurm sets no limit on a Unix group", "ask for --user or --account");
  const LimitQuestion asked{lower(question.user), lower(question.account), lower(question.qos),
                            question.partition};
  Credentials job{.partition = choose_partition(site, asked.partition)};
  job.association = choose_association(site, asked, job.partition);
  job.qos = choose_qos(site, asked.qos, job.association);

  LimitAnswer answer{asked, asked};
  const Association& own = site.accounting.associations[job.association];
  if (!own.user.empty()) answer.resolved.account = own.account;
  if (job.qos != kNone) answer.resolved.qos = site.accounting.qos[job.qos].name;
  if (job.partition != kNone) {
    answer.resolved.partition = site.partitions[job.partition].name;
    answer.partition_qos = *site.partitions[job.partition].qos;
  }
  add_alternatives(site, own, answer);
  add_partition_limits(site, job, answer.limits);
  add_accounting_limits(site, job, answer);
  add_refusals(site, job, answer);
  return answer;
}

}  // namespace

LimitAnswer answer_limits(const Site& site, const LimitQuestion& question) {
  constexpr decltype(&slurm_limits) kAnswers[] = {slurm_limits, moab::answer_limits};
  return kAnswers[static_cast<int>(site.product)](site, question);
}

OpenQuestions open_questions(const Site& site) {
  const Accounting& accounting = site.accounting;
  OpenQuestions open;
  if (!has_database(site) && !*site.enforce.associations) return open;
  NameList undefined;
  for (const Qos& qos : accounting.qos) {
    if (!qos.defined && (qos.origin || !accounting.qos_known)) undefined.push_back(qos.name);
  }
  const bool limits_count = *site.enforce.limits || !has_configuration(site);
  const auto ask = [&](bool applies, std::string question) {
    if (applies) open.questions.push_back(std::move(question));
  };
  if (!accounting.associations_known) {
    ask(limits_count,
        "which limits accounts and users have, and so whether one can hold a job back");
    ask(*site.enforce.associations, "who may submit, under which account and QOS");
    ask(*site.priority.multifactor && *site.priority.weight_fairshare > 0,
        "the shares behind the fair-share priority");
  }
  const bool needs_dump = !open.questions.empty();
  const std::size_t before = open.questions.size();
  if (!undefined.empty()) {
    const std::string which = accounting.qos_known ? "QOS " + listed(undefined, 6) : "each QOS";
    ask(limits_count, "the limits and flags of " + which);
    ask(*site.priority.multifactor && *site.priority.weight_qos > 0, "the priority of " + which);
    ask(*site.preempt.type == PreemptType::Qos, "whom the jobs of " + which + " may preempt");
    ask(!limits_count, "whether a flag of " + which + " lifts a partition's limits");
  }
  const bool has_gaps = !accounting.unknown_values.empty();
  if (needs_dump || has_gaps) {
    open.commands.push_back(
        fmt::format("sacctmgr dump {} file=sacctmgr-dump.cfg",
                    site.cluster_name.empty() ? "CLUSTER" : shell_word(site.cluster_name)));
  }
  if (open.questions.size() > before || has_gaps)
    open.commands.emplace_back("sacctmgr -P show qos > sacctmgr-show-qos.txt");
  return open;
}

}  // namespace sverify

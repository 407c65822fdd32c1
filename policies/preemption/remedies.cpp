// One finding covers every partition with the same cause, so each remedy edits all of them.
#include <fmt/core.h>

#include <algorithm>

#include "encoder/priority.h"
#include "policies/preemption/parts.h"
#include "policies/preemption/settings.h"

namespace sverify::preemption {
namespace {

using Scope = Edit::Scope;
using Remedies = std::vector<Remedy>;

Remedy complete_lists(const Contests& contests, Meant meant) {
  const Site& site = contests.site;
  std::map<QosId, NameList> lists;
  for (const Contest& contest : contests.all) {
    const QosId own = contest.preemptor->credentials().qos;
    const QosId theirs = contest.holder->credentials().qos;
    if (contest.meant != meant || own == theirs) continue;
    NameList& names = lists.try_emplace(own, *site.accounting.qos[own].preempt).first->second;
    const std::string& name = site.accounting.qos[theirs].name;
    if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
  }
  return {"name every QOS to be preempted in the Preempt list of the job's own QOS",
          "those jobs can then be preempted in every partition", list_edits(site, lists)};
}

Remedy make_job_qos(const Contests& contests) {
  const Site& site = contests.site;
  Remedy remedy{"make the partition's QOS the QOS of the jobs that run there",
                "these accounts then preempt in every partition that they can use"};
  for (const Contest& contest : contests.all) {
    if (contest.meant != Meant::ByPartitionQos) continue;
    const std::string& qos = *site.partitions[contest.preemptor->credentials().partition].qos;
    for (const Submitter* who : contest.preemptor->kinds) {
      if (qos.empty() || who->credentials.association == kNone) continue;
      const std::string& account =
          site.accounting.associations[who->credentials.association].account;
      // sacctmgr discards a command that leaves the default QOS outside the list.
      for (const char* key : {"QOS+", "DefaultQOS", "QOS"})
        add_edit(remedy.edits, {Scope::Account, account, key, qos});
    }
  }
  return remedy;
}

Remedy switch_plugin(const Site& site, const std::string& plugin, const std::string& cost) {
  Remedy remedy{"set PreemptType=" + plugin, cost, {{Scope::Global, "", "PreemptType", plugin}}};
  if (*site.preempt.mode == PreemptMode::Off)
    remedy.edits.push_back({Scope::Global, "", "PreemptMode", "REQUEUE"});
  return remedy;
}

Remedy level_tiers(const Site& site) {
  Remedy remedy{"give all partitions one PriorityTier, and leave preemption to the lists",
                "priority alone then orders the queue"};
  for (const Partition& partition : site.partitions) {
    if (*partition.priority_tier != 1)
      remedy.edits.push_back({Scope::Partition, partition.name, "PriorityTier", "1"});
  }
  return remedy;
}

Remedies end_ownership(const Contests& contests) {
  Remedy whole{"replace ExclusiveUser by OverSubscribe=EXCLUSIVE",
               "each job of the partition takes whole nodes"};
  Remedy shared{"set ExclusiveUser=NO", "jobs of different users then share nodes"};
  for (const Contest& contest : contests.all) {
    for (const Group* group : {contest.preemptor, contest.holder}) {
      if (!contest.allowed() || !group->habits.owns) continue;
      const std::string& name = contests.site.partitions[group->credentials().partition].name;
      add_edit(shared.edits, {Scope::Partition, name, "ExclusiveUser", "NO"});
      add_edit(whole.edits, {Scope::Partition, name, "ExclusiveUser", "NO"});
      add_edit(whole.edits, {Scope::Partition, name, "OverSubscribe", "EXCLUSIVE"});
    }
  }
  return {whole, shared};
}

// The weight at which the preemptor's lead in QOS priority outweighs all else.
Remedies weigh_qos(const Site& site, const Suspect& suspect) {
  constexpr double kLargestWeight = 1e9;
  const PrioritySettings& priority = site.priority;
  Count largest = 1;
  for (const Qos& qos : site.accounting.qos) largest = std::max(largest, *qos.priority);
  const Qos& own = site.accounting.qos[suspect.parties[0]->credentials.qos];
  Count lead = *own.priority - *site.accounting.qos[suspect.parties[2]->credentials.qos].priority;
  Remedy remedy{.cost = "QOS then outweighs age and fair share"};
  if (lead <= 0) {
    lead = largest;
    largest *= 2;
    remedy.summary = fmt::format("give QOS {} Priority={}, and ", own.name, largest);
    remedy.edits.push_back({Scope::Qos, own.name, "Priority", std::to_string(largest)});
  }
  const Count rest = priority_leeway(site) + *priority.weight_age + *priority.weight_partition +
                     *priority.weight_assoc;
  const double needed = static_cast<double>(rest) / static_cast<double>(lead) *
                        static_cast<double>(*priority.no_normal_qos ? 1 : largest);
  if (needed >= kLargestWeight) return {};
  Count weight = 1000;
  while (static_cast<double>(weight) <= needed) weight *= 10;
  remedy.summary += fmt::format("set PriorityWeightQOS={}", weight);
  remedy.edits.push_back({Scope::Global, "", "PriorityWeightQOS", std::to_string(weight)});
  if (!*priority.multifactor)
    remedy.edits.push_back({Scope::Global, "", "PriorityType", "priority/multifactor"});
  return {remedy};
}

// The account just under the limit's through which the submitter is charged to it.
AssociationId branch_under(const Site& site, const Submitter& who, AssociationId top) {
  const std::vector<Association>& tree = site.accounting.associations;
  AssociationId id = who.credentials.association;
  while (id != kNone && tree[id].parent != top) id = tree[id].parent;
  return id != kNone && tree[id].user.empty() ? id : kNone;
}

Edit without(const Site& site, const EffectiveLimit& limit) {
  const bool of_qos = limit.qos != kNone;
  return {of_qos ? Scope::Qos : Scope::Account,
          of_qos ? site.accounting.qos[limit.qos].name
                 : site.accounting.associations[limit.association].account,
          limit_name(limit.kind, of_qos),
          limit.tres == kNone ? "-1" : (*site.tres)[limit.tres] + "=-1"};
}

void drop_shared_limits(const Site& site, const Contest& contest, std::vector<Edit>& edits) {
  const std::vector<const Submitter*>& holders = contest.holder->kinds;
  for (const Submitter* who : contest.preemptor->kinds) {
    for (const EffectiveLimit& limit : who->limits) {
      const auto charged = [&](const Submitter* holder) { return holder->charged_to(limit.pool); };
      if (is_used_up(site, limit) && std::any_of(holders.begin(), holders.end(), charged))
        add_edit(edits, without(site, limit));
    }
  }
}

Remedies unshare_limit(const Contests& contests, const Suspect& suspect) {
  const Site& site = contests.site;
  const std::vector<Association>& tree = site.accounting.associations;
  Remedies remedies;
  const AssociationId top = suspect.cause.limit ? suspect.cause.limit->association : kNone;
  const AssociationId branch = top > 0 ? branch_under(site, *suspect.parties[1], top) : kNone;
  if (branch != kNone && branch != branch_under(site, *suspect.parties[0], top)) {
    remedies.push_back(
        {fmt::format("move account {} out of {}", tree[branch].account, tree[top].account),
         "its jobs no longer count against that account's limits or shares",
         {{Scope::Account, tree[branch].account, "Parent", tree[tree[top].parent].account}}});
  }
  remedies.push_back({"remove the limits that preemptable jobs share with their preemptors",
                      "the group's total is no longer capped"});
  for (const Contest& contest : contests.all) {
    if (contest.allowed()) drop_shared_limits(site, contest, remedies.back().edits);
  }
  return remedies;
}

Remedies free_licenses(const Contests& contests) {
  const Site& site = contests.site;
  Remedy deny{"refuse licences to the preemptable QOS", "its jobs cannot use licensed software"};
  for (const Contest& contest : contests.all) {
    if (!contest.allowed() || !contest.rules.by_qos) continue;
    const std::string& qos = site.accounting.qos[contest.holder->credentials().qos].name;
    for (const License& license : site.licenses)
      add_edit(deny.edits, {Scope::Qos, qos, "MaxTRESPerJob", "license/" + license.name + "=0"});
    add_edit(deny.edits, {Scope::Qos, qos, "Flags+", "DenyOnLimit"});
  }
  for (const License& license : site.licenses) {
    const std::string tres = "license/" + license.name;
    if (!deny.edits.empty() && site.find_tres(tres) == kNone)
      deny.edits.push_back({Scope::Option, "AccountingStorageTRES", tres, ""});
  }
  if (!has_preempt_parameters(site)) return {deny};
  return {{"set PreemptParameters=reclaim_licenses",
           "jobs are then preempted for their licences too",
           {{Scope::Option, "PreemptParameters", "reclaim_licenses", ""}}},
          deny};
}

Remedy drop_exempt_times(const Site& site) {
  Remedy remedy{"remove PreemptExemptTime", "a job can be preempted as soon as it starts"};
  if (*site.preempt.exempt_time > 0)
    remedy.edits.push_back({Scope::Global, "", "PreemptExemptTime"});
  for (const Qos& qos : site.accounting.qos) {
    if (qos.preempt_exempt_time->value_or(0) > 0)
      remedy.edits.push_back({Scope::Qos, qos.name, "PreemptExemptTime", "-1"});
  }
  return remedy;
}

Remedies candidates(const Contests& contests, const Suspect& suspect) {
  const Site& site = contests.site;
  switch (fault_of(suspect)) {
    case Fault::NotTransitive:
      return {complete_lists(contests, Meant::ByChain)};
    case Fault::PartitionQosList:
      return {make_job_qos(contests), complete_lists(contests, Meant::ByPartitionQos)};
    case Fault::ListsIgnored:
      return {switch_plugin(site, "preempt/qos", "the lists, not the tiers, then decide")};
    case Fault::TiersIgnored:
      if (contests.intent.has_lists())
        return {complete_lists(contests, Meant::ByTier), level_tiers(site)};
      return {switch_plugin(site, "preempt/partition_prio", "every lower tier can be preempted")};
    case Fault::Owner:
      return end_ownership(contests);
    case Fault::OwnerFlag:
      return {};
    case Fault::Outranked:
      return weigh_qos(site, suspect);
    case Fault::SharedLimit:
      return unshare_limit(contests, suspect);
    case Fault::License:
      return free_licenses(contests);
    case Fault::ExemptRefill:
      return {drop_exempt_times(site)};
    case Fault::GraceRefill:
    case Fault::PlannedElsewhere:
      return {drop_grace_times(site)};
    case Fault::InteractiveRefill:
      return {{"add defer to SchedulerParameters",
               "srun and salloc wait for the next scheduling pass",
               {{Scope::Option, "SchedulerParameters", "defer", ""}}}};
    default:
      return {requeue_instead(site)};
  }
}

}  // namespace

std::vector<Remedy> remedies(const Inquiry& inquiry, const Evidence& evidence) {
  Remedies all = candidates(Contests(inquiry), evidence.suspect);
  std::erase_if(all, [](const Remedy& remedy) { return remedy.edits.empty(); });
  return all;
}

}  // namespace sverify::preemption

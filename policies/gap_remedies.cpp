#include <fmt/core.h>

#include <algorithm>

#include "model/duration.h"
#include "policies/edits.h"
#include "policies/gap_causes.h"
#include "policies/overtakers.h"

namespace sverify {
namespace {

using Scope = Edit::Scope;

// Slurm ignores a longer bf_window.
constexpr Minutes kLongestWindow = 43200;
constexpr Minutes kSuggestedMaxTime = 7 * 24 * 60;

Edit limit_edit(const Site& site, const EffectiveLimit& limit, LimitKind kind, Count value) {
  const bool of_qos = limit.qos != kNone;
  const std::string amount =
      (limit.tres == kNone ? "" : (*site.tres)[limit.tres] + "=") + std::to_string(value);
  return {of_qos ? Scope::Qos : Scope::Account,
          of_qos ? site.accounting.qos[limit.qos].name
                 : site.accounting.associations[limit.association].account,
          limit_name(kind, of_qos), amount};
}

std::vector<Remedy> limit_remedies(const Site& site, const Evidence& evidence) {
  const EffectiveLimit& limit = *evidence.suspect.cause.limit;
  const std::string group = describe(site, limit.pool);
  const Edit drop = limit_edit(site, limit, limit.kind, -1);
  std::vector<Remedy> remedies;

  const bool on_jobs = limit.tres == kNone;
  const bool on_tres =
      limit.kind == LimitKind::GrpTres || limit.kind == LimitKind::MaxTresPerAccount;
  const std::string cost = fmt::format("together, the users of {} can hold more", group);
  const auto instead = [&](const char* each, LimitKind kind, const std::string& price) -> Remedy {
    // To write the group's value would loosen a limit that is there already.
    const auto is_tighter = [&](const EffectiveLimit& other) {
      return other.kind == kind && other.tres == limit.tres && other.value <= limit.value;
    };
    if (std::ranges::any_of(evidence.suspect.parties.front()->limits, is_tighter))
      return {fmt::format("drop the group's limit, and keep that on each {}", each), price, {drop}};
    return {fmt::format("limit each {} instead of the group", each),
            price,
            {drop, limit_edit(site, limit, kind, limit.value)}};
  };
  if (on_jobs || (on_tres && limit.qos != kNone)) {
    remedies.push_back(
        instead("user", on_jobs ? LimitKind::MaxJobsPerUser : LimitKind::MaxTresPerUser, cost));
  } else if (on_tres) {
    remedies.push_back(instead("job", LimitKind::MaxTresPerJob,
                               fmt::format("many jobs of {} can hold more", group)));
  }
  remedies.push_back(
      {"drop the limit, and leave it to fair share or to a partition of that size", cost, {drop}});
  return remedies;
}

// Every partition's longest job must fit the window.
std::vector<Remedy> window_remedies(const Inquiry& inquiry) {
  const Site& site = inquiry.site;
  Remedy remedy;
  Minutes needed = 0;
  NameList capped;
  for (const Submitter* who : lanes_of(inquiry)) {
    const Partition& partition = site.partitions[who->credentials.partition];
    const Minutes cap = *who->longest == kUnlimited ? kSuggestedMaxTime : kLongestWindow;
    needed = std::max(needed, std::min(*who->longest, cap));
    if (*who->longest <= kLongestWindow) continue;
    const QosId qos = who->credentials.qos;
    const bool by_qos = qos != kNone && *site.accounting.qos[qos].partition_time_limit;
    const Edit edit =
        by_qos
            ? Edit{Scope::Qos, site.accounting.qos[qos].name, "MaxWall", slurm_time(cap * kMinute)}
            : Edit{Scope::Partition, partition.name, "MaxTime", slurm_time(cap * kMinute)};
    if (std::find(remedy.edits.begin(), remedy.edits.end(), edit) != remedy.edits.end()) continue;
    remedy.edits.push_back(edit);
    capped.push_back(edit.key + "=" + *edit.value + " on " + edit.target);
  }
  if (needed > *site.scheduler.bf_window)
    remedy.edits.push_back(scheduler_option("bf_window", std::to_string(needed)));
  remedy.summary = needed > *site.scheduler.bf_window ? fmt::format("set bf_window={}", needed)
                                                      : "keep bf_window";
  remedy.cost = "backfill cycles take longer";
  if (!capped.empty()) {
    remedy.summary += " and set " + capped.front() +
                      (capped.size() > 1 ? fmt::format(" and {} more", capped.size() - 1) : "");
    remedy.cost = "longer jobs are no longer possible, and backfill cycles take longer";
  }
  return {remedy};
}

std::vector<Remedy> threshold_remedies(const Site& site, const Submitter& victim) {
  std::vector<Remedy> remedies;
  for (const EffectiveLimit& limit : victim.limits) {
    if (limit.kind == LimitKind::MinPrioThreshold)
      remedies.push_back({"drop the threshold",
                          "backfill plans more jobs",
                          {limit_edit(site, limit, limit.kind, -1)}});
  }
  remedies.push_back({"remove bf_min_prio_reserve",
                      "backfill plans more jobs, and fills fewer gaps",
                      {scheduler_option("bf_min_prio_reserve", std::nullopt)}});
  return remedies;
}

Remedy owner_remedy(const Site& site) {
  Remedy remedy{"replace ExclusiveUser by OverSubscribe=EXCLUSIVE",
                "a user's jobs no longer share a node with each other"};
  for (const Partition& partition : site.partitions) {
    if (!*partition.exclusive_user) continue;
    remedy.edits.push_back({Scope::Partition, partition.name, "ExclusiveUser", std::nullopt});
    remedy.edits.push_back({Scope::Partition, partition.name, "OverSubscribe", "EXCLUSIVE"});
  }
  return remedy;
}

Remedy overrun_remedy(const Site& site) {
  Remedy remedy{"set OverTimeLimit=0", "jobs are killed at their time limit"};
  if (*site.over_time_limit > 0) remedy.edits.push_back({Scope::Global, "", "OverTimeLimit", "0"});
  for (const Partition& partition : site.partitions) {
    if (partition.over_time_limit->value_or(0) > 0)
      remedy.edits.push_back({Scope::Partition, partition.name, "OverTimeLimit", "0"});
  }
  return remedy;
}

Remedy exempt_remedy(const Site& site) {
  Remedy remedy{"remove PreemptExemptTime", "a job can be preempted as soon as it starts"};
  if (*site.preempt.exempt_time > 0)
    remedy.edits.push_back({Scope::Global, "", "PreemptExemptTime", std::nullopt});
  for (const Qos& qos : site.accounting.qos) {
    if (qos.preempt_exempt_time->value_or(0) > 0)
      remedy.edits.push_back({Scope::Qos, qos.name, "PreemptExemptTime", "-1"});
  }
  return remedy;
}

}  // namespace

std::vector<Remedy> gap_remedies(const Inquiry& inquiry, const Evidence& evidence) {
  const Site& site = inquiry.site;
  const std::string& subject = evidence.suspect.cause.subject;
  const auto gap = static_cast<Gap>(evidence.suspect.variant);
  switch (gap) {
    case Gap::Limit:
      return limit_remedies(site, evidence);
    case Gap::Window:
      return window_remedies(inquiry);
    case Gap::License:
      return {{"set bf_licenses",
               "a job that is short of licences ends the main pass",
               {scheduler_option("bf_licenses", "")}}};
    case Gap::LicenseTaken:
      return {};
    case Gap::NoReserve:
    case Gap::RivalNoReserve:
      return {{"drop NoReserve from QOS " + subject,
               "nodes are drained for its jobs too",
               {{Scope::Qos, subject, "Flags-", "NoReserve"}}}};
    case Gap::PriorityThreshold:
      return threshold_remedies(site, *evidence.suspect.parties[kVictim]);
    case Gap::AgeThreshold:
      return {{"remove bf_min_age_reserve",
               "nodes are drained for young jobs too",
               {scheduler_option("bf_min_age_reserve", std::nullopt)}}};
    case Gap::Owner:
      return {owner_remedy(site)};
    case Gap::Overrun:
      return {overrun_remedy(site)};
    case Gap::KillWait:
      return {{"set KillWait=30",
               "jobs have less time to clean up",
               {{Scope::Global, "", "KillWait", "30"}}}};
    case Gap::LongerThanPlanned:
      return {{"drop PartitionTimeLimit from QOS " + subject,
               "its long jobs need a partition of their own",
               {{Scope::Qos, subject, "Flags-", "PartitionTimeLimit"}}}};
    case Gap::ExemptTime:
      return {exempt_remedy(site)};
    case Gap::Interactive:
      return {{"set defer",
               "srun and salloc wait a few seconds for the next pass",
               {scheduler_option("defer", "")}}};
    case Gap::BatchedEstimate:
      return {{"set bf_window_linear=30",
               "backfill cycles take longer",
               {scheduler_option("bf_window_linear", "30")}}};
    default:
      return {{"remove " + cap_name(gap),
               "scheduling cycles take longer",
               {scheduler_option(cap_name(gap), std::nullopt)}}};
  }
}

}  // namespace sverify

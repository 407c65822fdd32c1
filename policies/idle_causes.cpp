#include "policies/idle_causes.h"

#include <fmt/core.h>

#include "model/duration.h"
#include "policies/edits.h"
#include "policies/gap_causes.h"
#include "policies/locations.h"

namespace sverify {
namespace {

using Scope = Edit::Scope;

Cause limit_stop_cause(const Site& site, const std::string& id, const EffectiveLimit& limit) {
  Cause cause{.id = id, .rules = {"MAIN-8", "BF-13"}, .limit = limit};
  add_written(cause.locations, {site.scheduler.assoc_limit_stop.origin, limit.origin});
  cause.lift = [](Site& copy) { copy.scheduler.assoc_limit_stop = {}; };
  return cause;
}

Cause cause_of(const Site& site, Holdup holdup, const std::vector<const Submitter*>& parties,
               const EffectiveLimit* limit) {
  const SchedulerSettings& scheduler = site.scheduler;
  const Partition& above = partition_of(site, parties[kBlocker]);
  const PartitionId above_id = parties[kBlocker]->credentials.partition;
  switch (holdup) {
    case Holdup::NoBackfill:
      return {.id = "no-backfill",
              .locations = {*scheduler.backfill
                                ? located(site, scheduler.bf_interval.origin, "bf_interval")
                                : located(site, scheduler.backfill.origin, "SchedulerType")},
              .rules = {"MAIN-5", "MAIN-12"},
              .lift = [](Site& copy) {
                copy.scheduler.backfill = {true};
                copy.scheduler.bf_interval = {30};
              }};
    case Holdup::LimitStop:
      return limit_stop_cause(site, "limit-stop", *limit);
    case Holdup::OversizedJob:
      return limit_stop_cause(site, "oversized-job", *limit);
    case Holdup::BarredJob:
      return {.id = "barred-job",
              .locations = {located(site, site.enforce.partition_limits.origin, "EnforcePartLimits",
                                    above.origin),
                            located(site,
                                    above.allow_accounts->empty() ? above.deny_accounts.origin
                                                                  : above.allow_accounts.origin,
                                    "AllowAccounts")},
              .rules = {"SUB-8", "BF-17"},
              .lift = [](Site& copy) { copy.enforce.partition_limits = {EnforcePartLimits::All}; }};
    case Holdup::CappedJob:
      return {.id = "capped-job",
              .locations = {located(site, above.max_cpus_per_node.origin, "MaxCPUsPerNode")},
              .rules = {"SEL-7", "SEL-14"},
              .lift = [above_id](Site& copy) {
                copy.partitions[above_id].max_cpus_per_node = {kUnlimited};
              }};
    case Holdup::SharingClasses:
      return {
          .id = "sharing-classes",
          .locations = {located(site, above.over_subscribe.origin, "OverSubscribe", above.origin),
                        located(site, partition_of(site, parties[kIdler]).over_subscribe.origin,
                                "OverSubscribe", partition_of(site, parties[kIdler]).origin)},
          .rules = {"SEL-6"},
          .lift = [above_id, own = parties[kIdler]->credentials.partition](Site& copy) {
            copy.partitions[above_id].over_subscribe = copy.partitions[own].over_subscribe = {};
          }};
    case Holdup::WholeNodePlan:
      return {.id = "whole-node-plan",
              .locations = {located(site, site.select.type.origin, "SelectType")},
              .rules = {"BF-2"}};
    case Holdup::PreemptableJob:
      return {.id = "preemptable-job",
              .locations = {located(site, site.preempt.type.origin, "PreemptType")},
              .rules = {"BF-2", "PRE-2"}};
    case Holdup::Rounding:
      return {.id = "rounding",
              .locations = {located(site, scheduler.bf_resolution.origin, "bf_resolution")},
              .rules = {"BF-6"},
              .lift = [](Site& copy) { copy.scheduler.bf_resolution = {1}; }};
    default:
      return {.id = "out-of-reach",
              .locations = {located(site, backfill_reach(site).origin, "bf_max_job_test",
                                    scheduler.parameters)},
              .rules = {"MAIN-5", "BF-8"},
              .lift = [](Site& copy) {
                copy.scheduler.bf_max_job_test = copy.scheduler.bf_node_space_size = {1'000'000};
                copy.scheduler.bf_max_job_part = copy.scheduler.bf_max_job_start = {};
              }};
  }
}

Severity severity_of(const Site& site, Holdup holdup) {
  if (holdup == Holdup::OversizedJob) return Severity::Error;
  const bool everywhere =
      holdup == Holdup::WholeNodePlan || holdup == Holdup::PreemptableJob ||
      holdup == Holdup::Rounding ||
      (holdup == Holdup::OutOfReach && *backfill_reach(site) >= kOrdinaryBacklog);
  return everywhere ? Severity::Note : Severity::Warning;
}

Remedy one_class_remedy(const Site& site) {
  Remedy remedy{"set OverSubscribe=NO on the partitions that overlap",
                "their jobs no longer share cores"};
  for (PartitionId id = 0; id < static_cast<PartitionId>(site.partitions.size()); ++id) {
    const OverSubscribe::Mode mode = site.partitions[id].over_subscribe->mode;
    bool overlaps = false;
    for (const NodeClassId node_class : *site.partitions[id].classes)
      overlaps |= site.node_classes[node_class].partitions.size() > 1;
    if (overlaps && (mode == OverSubscribe::Mode::Yes || mode == OverSubscribe::Mode::Force))
      remedy.edits.push_back({Scope::Partition, site.partitions[id].name, "OverSubscribe", "NO"});
  }
  return remedy;
}

}  // namespace

Setting<Count> backfill_reach(const Site& site) {
  const SchedulerSettings& scheduler = site.scheduler;
  const bool by_partition =
      *scheduler.bf_max_job_part > 0 && *scheduler.bf_max_job_part < *scheduler.bf_max_job_test;
  return by_partition ? scheduler.bf_max_job_part : scheduler.bf_max_job_test;
}

Suspect idle_suspect(const Site& site, Holdup holdup, std::vector<const Submitter*> parties,
                     NodeClassId node_class, const EffectiveLimit* limit) {
  return {
      .cause = cause_of(site, holdup, parties, limit),
      .severity = severity_of(site, holdup),
      .parties = std::move(parties),
      .node_class = node_class,
      .variant = static_cast<int>(holdup),
      .last_resort = holdup == Holdup::PreemptableJob ||
                     (holdup == Holdup::OutOfReach && *backfill_reach(site) >= kOrdinaryBacklog)};
}

Wording idle_wording(const Evidence& evidence) {
  const Site& site = evidence.site;
  const std::string& own = partition_of(site, evidence.suspect.parties[kIdler]).name;
  const std::string& above = partition_of(site, evidence.suspect.parties[kBlocker]).name;
  switch (static_cast<Holdup>(evidence.suspect.variant)) {
    case Holdup::NoBackfill:
      return {"a job that would delay nobody waits beside idle nodes",
              "without backfill, the first job that cannot start holds back every job behind it."};
    case Holdup::LimitStop:
      return {"nodes idle behind another user's job that waits on a limit",
              "with assoc_limit_stop, a job held by a limit closes its partition and reserves "
              "nodes that it cannot use yet."};
    case Holdup::OversizedJob:
      return {"one job that is too large for its limit keeps others from idle nodes",
              "the job is accepted and can never start, and with assoc_limit_stop it holds back "
              "the jobs behind it for as long as it pends."};
    case Holdup::BarredJob:
      return {fmt::format("a job that may not use {} reserves its idle nodes", above),
              "the job is accepted although the partition bars its account, and backfill reserves "
              "nodes for it in every cycle."};
    case Holdup::CappedJob:
      return {fmt::format("a job in {} waits beside free cores that {} may not use", own, above),
              fmt::format(
                  "a job that waits on MaxCPUsPerNode of {} withdraws and reserves the whole node.",
                  above)};
    case Holdup::SharingClasses:
      return {fmt::format("a job in {} refuses free cores beside a job in {}", own, above),
              "OverSubscribe on these overlapping partitions keeps their jobs off each other's "
              "nodes, whatever is free there."};
    case Holdup::WholeNodePlan:
      return {"free cores wait with the rest of a reserved node",
              "backfill reserves whole nodes, even for a job that needs only part of one."};
    case Holdup::PreemptableJob:
      return {"a preemptable job is refused nodes that stand idle for a job that could preempt it",
              "backfill keeps every job off a reserved node, even one that would give way."};
    case Holdup::Rounding:
      return {"a job that would end in time is refused a gap",
              fmt::format("backfill rounds the start of a reservation down, by up to {}.",
                          spoken_time(*site.scheduler.bf_resolution))};
    default:
      return {fmt::format("behind {} waiting jobs, a job that could start is never looked at",
                          *backfill_reach(site)),
              "the first waiting job closes the partition for the main pass, and backfill stops "
              "before it gets that far."};
  }
}

std::vector<Remedy> idle_remedies(const Evidence& evidence) {
  const Site& site = evidence.site;
  const Submitter* idler = evidence.suspect.parties[kIdler];
  const Submitter* blocker = evidence.suspect.parties[kBlocker];
  const Remedy no_limit_stop{"remove assoc_limit_stop",
                             "the main pass skips a job that a limit holds",
                             {scheduler_option("assoc_limit_stop", std::nullopt)}};
  switch (static_cast<Holdup>(evidence.suspect.variant)) {
    case Holdup::NoBackfill:
      return {{"use backfill",
               "a job can be passed when another ends early",
               {*site.scheduler.backfill
                    ? scheduler_option("bf_interval", std::nullopt)
                    : Edit{Scope::Global, "", "SchedulerType", "sched/backfill"}}}};
    case Holdup::LimitStop:
      return {no_limit_stop};
    case Holdup::OversizedJob: {
      const std::string& qos = site.accounting.qos[blocker->credentials.qos].name;
      return {{"set DenyOnLimit on QOS " + qos,
               "such jobs are refused at submission",
               {{Scope::Qos, qos, "Flags+", "DenyOnLimit"}}},
              no_limit_stop};
    }
    case Holdup::BarredJob:
      return {{"set EnforcePartLimits=ALL",
               "such jobs are refused at submission",
               {{Scope::Global, "", "EnforcePartLimits", "ALL"}}}};
    case Holdup::CappedJob: {
      const std::string tier = std::to_string(*partition_of(site, blocker).priority_tier + 1);
      const std::string& name = partition_of(site, idler).name;
      return {{fmt::format("set PriorityTier={} on {}", tier, name),
               "its jobs always go first",
               {{Scope::Partition, name, "PriorityTier", tier}}}};
    }
    case Holdup::SharingClasses:
      return {one_class_remedy(site)};
    case Holdup::Rounding:
      return {{"set bf_resolution=60",
               "backfill cycles take longer",
               {scheduler_option("bf_resolution", "60")}}};
    case Holdup::OutOfReach:
      if (*backfill_reach(site) >= kOrdinaryBacklog) return {};
      return {{"let backfill look at 500 jobs",
               "backfill cycles take longer",
               {scheduler_option("bf_max_job_test", "500"),
                scheduler_option("bf_max_job_part", std::nullopt)}}};
    default:
      return {};
  }
}

}  // namespace sverify

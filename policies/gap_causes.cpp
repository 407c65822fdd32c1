#include "policies/gap_causes.h"

#include "model/preemption.h"
#include "policies/locations.h"

namespace sverify {
namespace {

using CapField = Setting<Count> SchedulerSettings::*;

struct Cap {
  Gap gap;
  CapField field;
  const char* name;
  const char* rule;
};

constexpr Cap kCaps[] = {
    {Gap::UserCap, &SchedulerSettings::bf_max_job_user, "bf_max_job_user", "BF-9"},
    {Gap::AssociationCap, &SchedulerSettings::bf_max_job_assoc, "bf_max_job_assoc", "BF-9"},
    {Gap::UserPartitionCap, &SchedulerSettings::bf_max_job_user_part, "bf_max_job_user_part",
     "BF-9"},
    {Gap::PartitionCap, &SchedulerSettings::bf_max_job_part, "bf_max_job_part", "BF-9"},
    {Gap::FewReservations, &SchedulerSettings::bf_job_part_count_reserve,
     "bf_job_part_count_reserve", "BF-10"},
    {Gap::PartitionDepth, &SchedulerSettings::partition_job_depth, "partition_job_depth", "MAIN-3"},
};

const Cap* find_cap(Gap gap) {
  for (const Cap& cap : kCaps) {
    if (cap.gap == gap) return &cap;
  }
  return nullptr;
}

Location option(const Site& site, const Origin& origin, const std::string& name,
                const Origin& otherwise) {
  return located(site, origin, name,
                 site.scheduler.parameters ? site.scheduler.parameters : otherwise);
}

Cause limit_cause(const Site& site, const EffectiveLimit& limit) {
  const std::string owner = limit.qos != kNone
                                ? site.accounting.qos[limit.qos].name
                                : site.accounting.associations[limit.association].account;
  return {.id = "group-limit",
          .subject = owner,
          .locations = {located(site, limit.origin, limit_name(limit.kind, limit.qos != kNone))},
          .rules = {"MAIN-7", *site.scheduler.assoc_limit_stop ? "BF-13" : "BF-12"},
          .limit = limit,
          .lift = [limit](Site& copy) { lift_limit(copy, limit.origin, limit.kind); }};
}

Cause window_cause(const Site& site, const Submitter* holder) {
  const Origin& partition = partition_of(site, holder).origin;
  return {.id = "backfill-window",
          .locations = {located(site, holder->longest.origin, "MaxTime", partition),
                        option(site, site.scheduler.bf_window.origin, "bf_window", partition)},
          .rules = {"BF-7"},
          .lift = [](Site& copy) { copy.scheduler.bf_window.value = 4 * kYear / kMinute; }};
}

Cause license_cause(const Site& site) {
  const Origin& licenses = site.licenses.front().origin;
  return {.id = "license",
          .locations = {located(site, licenses, "Licenses"),
                        option(site, site.scheduler.bf_licenses.origin, "bf_licenses", licenses)},
          .rules = {"MAIN-7", "BF-14"},
          .lift = [](Site& copy) {
            for (License& license : copy.licenses) license.count *= 1000;
          }};
}

Cause no_reserve_cause(const Site& site, const std::string& id, const Submitter* who) {
  const QosId qos = who->credentials.qos;
  return {.id = id,
          .subject = site.accounting.qos[qos].name,
          .locations = {located(site, site.accounting.qos[qos].no_reserve.origin, "Flags")},
          .rules = {"BF-11"},
          .lift = [qos](Site& copy) { copy.accounting.qos[qos].no_reserve = {}; }};
}

Cause threshold_cause(const Site& site, const Submitter* victim) {
  const Origin origin = victim->reserve_threshold.origin;
  Cause cause{.id = "priority-threshold",
              .locations = {located(site, origin, "bf_min_prio_reserve")},
              .rules = {"MAIN-10", "BF-10"},
              .lift = [origin](Site& copy) {
                copy.scheduler.bf_min_prio_reserve = {};
                lift_limit(copy, origin, LimitKind::MinPrioThreshold);
              }};
  add_written(cause.locations, {site.priority.weight_age.origin});
  return cause;
}

Cause owner_cause(const Site& site, const Rivalry& rivalry) {
  Cause cause{.id = "exclusive-user", .rules = {"SEL-8"}};
  for (const Submitter* who : {rivalry.victim, rivalry.holder}) {
    const Setting<bool>& exclusive = partition_of(site, who).exclusive_user;
    if (*exclusive) add_written(cause.locations, {exclusive.origin});
  }
  if (cause.locations.empty()) {
    return {.id = "owner-flags",
            .locations = {located(site, nullptr, "JobSubmitPlugins")},
            .rules = {"SEL-8"}};
  }
  cause.lift = [](Site& copy) {
    for (Partition& partition : copy.partitions) partition.exclusive_user = {};
  };
  return cause;
}

Cause overrun_cause(const Site& site, const Rivalry& rivalry) {
  Cause cause{.id = "overrun", .rules = {"BF-15"}};
  for (const Submitter* who : {rivalry.rival, rivalry.holder}) {
    if (overrun(site, *who) > 0)
      add_written(cause.locations, {over_time_limit(site, who->credentials.partition).origin});
  }
  cause.lift = [](Site& copy) {
    copy.over_time_limit = {};
    for (Partition& partition : copy.partitions) partition.over_time_limit = {};
  };
  return cause;
}

Cause longer_than_planned_cause(const Site& site, const Submitter* rival) {
  const Qos& qos = site.accounting.qos[rival->credentials.qos];
  const PartitionId partition = rival->credentials.partition;
  Cause cause{.id = "longer-than-planned", .subject = qos.name, .rules = {"BF-3"}};
  add_written(cause.locations,
              {qos.partition_time_limit.origin, site.partitions[partition].max_time.origin});
  cause.lift = [partition](Site& copy) { copy.partitions[partition].max_time = {kUnlimited}; };
  return cause;
}

Cause exempt_cause(const Site& site, const Submitter* holder) {
  return {.id = "exempt-time",
          .locations = {located(site, exempt_time(site, holder->credentials).origin,
                                "PreemptExemptTime")},
          .rules = {"PRE-6"},
          .lift = [](Site& copy) {
            copy.preempt.exempt_time = {};
            for (Qos& qos : copy.accounting.qos) qos.preempt_exempt_time = {};
          }};
}

}  // namespace

void lift_limit(Site& site, const Origin& origin, LimitKind kind) {
  const auto is_it = [&](const Limit& limit) {
    return limit.origin == origin && limit.kind == kind;
  };
  for (Qos& qos : site.accounting.qos) std::erase_if(qos.limits, is_it);
  for (Association& association : site.accounting.associations)
    std::erase_if(association.limits, is_it);
}

const Setting<Count>* cap_of(const Site& site, Gap gap) {
  const Cap* cap = find_cap(gap);
  return cap == nullptr ? nullptr : &(site.scheduler.*cap->field);
}

std::string cap_name(Gap gap) { return find_cap(gap)->name; }

Cause cause_of(const Site& site, Gap gap, const Rivalry& rivalry, const EffectiveLimit* limit) {
  const SchedulerSettings& scheduler = site.scheduler;
  switch (gap) {
    case Gap::Limit:
      return limit_cause(site, *limit);
    case Gap::License:
      return license_cause(site);
    case Gap::LicenseTaken: {
      Cause cause = license_cause(site);
      cause.id = "license-taken";
      cause.rules = {"MAIN-5", "MAIN-11"};
      return cause;
    }
    case Gap::Window:
      return window_cause(site, rivalry.holder);
    case Gap::NoReserve:
      return no_reserve_cause(site, "no-reserve", rivalry.victim);
    case Gap::RivalNoReserve:
      return no_reserve_cause(site, "no-reserve-overtakes", rivalry.rival);
    case Gap::PriorityThreshold:
      return threshold_cause(site, rivalry.victim);
    case Gap::Owner:
      return owner_cause(site, rivalry);
    case Gap::Overrun:
      return overrun_cause(site, rivalry);
    case Gap::LongerThanPlanned:
      return longer_than_planned_cause(site, rivalry.rival);
    case Gap::ExemptTime:
      return exempt_cause(site, rivalry.holder);
    case Gap::AgeThreshold:
      return {
          .id = "age-threshold",
          .locations = {located(site, scheduler.bf_min_age_reserve.origin, "bf_min_age_reserve")},
          .rules = {"MAIN-10", "BF-10"},
          .lift = [](Site& copy) { copy.scheduler.bf_min_age_reserve = {}; }};
    case Gap::Interactive:
      return {.id = "interactive",
              .locations = {option(site, nullptr, "defer", site.priority.multifactor.origin)},
              .rules = {"SUB-11", "SUB-12"},
              .lift = [](Site& copy) { copy.scheduler.defer = {true}; }};
    case Gap::KillWait:
      return {.id = "kill-wait",
              .locations = {located(site, site.kill_wait.origin, "KillWait")},
              .rules = {"BF-15"},
              .lift = [](Site& copy) { copy.kill_wait = {0}; }};
    case Gap::BatchedEstimate:
      // A lifted site is always run with exact estimates.
      return {.id = "batched-estimate",
              .locations = {option(site, scheduler.bf_window_linear.origin, "bf_window_linear",
                                   site.select.type.origin)},
              .rules = {"BF-5"},
              .lift = [](Site&) {}};
    default:
      const Cap& cap = *find_cap(gap);
      return {.id = "backfill-cap",
              .subject = cap.name,
              .locations = {located(site, (scheduler.*cap.field).origin, cap.name)},
              .rules = {cap.rule},
              .lift = [field = cap.field](Site& copy) { copy.scheduler.*field = {}; }};
  }
}

Severity severity_of(const Inquiry& inquiry, Gap gap, const Rivalry& rivalry, Horizon horizon) {
  // An account with one user is that user's own.
  if (gap == Gap::Limit && rivalry.rival->invented && !rivalry.victim->invented)
    return Severity::Note;
  if (gap == Gap::Interactive) return Severity::Note;
  // No setting closes it, and within one partition it takes a job that names its nodes.
  if (gap == Gap::LicenseTaken) {
    return rivalry.rival->credentials.partition == rivalry.victim->credentials.partition
               ? Severity::Note
               : Severity::Warning;
  }
  if (horizon == Horizon::ForEver) {
    // A site that sets NoReserve means those jobs to come last, though not behind their own kind.
    const bool intended =
        gap == Gap::NoReserve || gap == Gap::BatchedEstimate || gap == Gap::KillWait;
    return intended ? Severity::Warning : Severity::Error;
  }
  const Setting<Count>* cap = cap_of(inquiry.site, gap);
  const bool asked_for =
      gap == Gap::AgeThreshold || gap == Gap::PriorityThreshold || gap == Gap::NoReserve;
  return asked_for || (cap != nullptr && **cap >= kOrdinaryBacklog) ? Severity::Note
                                                                    : Severity::Warning;
}

}  // namespace sverify

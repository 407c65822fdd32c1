// The settings behind each way in which preemption fails, and the words for it.
#include <fmt/core.h>

#include "model/duration.h"
#include "policies/locations.h"
#include "policies/preemption/parts.h"
#include "policies/preemption/settings.h"

namespace sverify::preemption {
namespace {

using Parties = std::vector<const Submitter*>;

void lift_owners(Site& site) {
  for (Partition& partition : site.partitions) partition.exclusive_user = {};
}

// Lets the one job preempt the other, and clears what would then be the next fault.
void grant(Site& site, const Credentials& preemptor, const Credentials& holder, bool by_tier) {
  site.preempt.type = {by_tier ? PreemptType::PartitionPrio : PreemptType::Qos};
  if (!by_tier && preemptor.qos == holder.qos) {
    site.preempt.type = {PreemptType::PartitionPrio};
    site.partitions[preemptor.partition].priority_tier = {kUnlimited};
  } else if (!by_tier) {
    NameList& names = site.accounting.qos[preemptor.qos].preempt.value;
    names.push_back(site.accounting.qos[holder.qos].name);
  }
  lift_owners(site);
  lift_suspension(site);
}

Origin list_of(const Site& site, QosId qos) {
  return qos == kNone ? nullptr : site.accounting.qos[qos].preempt.origin;
}

void blame_denial(const Site& site, Fault fault, const Credentials& own, const Credentials& theirs,
                  Cause& cause) {
  const Partition& partition = site.partitions[own.partition];
  const Partition& other = site.partitions[theirs.partition];
  const Origin partition_list = list_of(site, partition_qos(site, own.partition));
  if (fault == Fault::TiersIgnored || fault == Fault::ListsIgnored)
    cause.locations = {type_location(site)};
  if (fault == Fault::TiersIgnored) {
    add_written(cause.locations, {partition.priority_tier.origin, other.priority_tier.origin});
  } else if (fault == Fault::PartitionQosList) {
    add_written(cause.locations, {partition_list ? partition.qos.origin : other.qos.origin,
                                  partition_list ? partition_list : list_of(site, own.qos)});
  } else {
    add_written(cause.locations,
                {list_of(site, own.qos) ? list_of(site, own.qos) : partition_list});
  }
  cause.rules = {"PRE-2"};
  cause.lift = [=](Site& copy) { grant(copy, own, theirs, fault == Fault::TiersIgnored); };
}

void blame_owner(const Site& site, const Credentials& own, const Credentials& theirs,
                 Cause& cause) {
  for (const PartitionId id : {own.partition, theirs.partition}) {
    const Setting<bool>& setting = site.partitions[id].exclusive_user;
    if (*setting) add_written(cause.locations, {setting.origin});
  }
  cause.rules = {"SEL-8", "PRE-3"};
  cause.lift = [](Site& copy) {
    lift_owners(copy);
    lift_suspension(copy);
  };
}

void blame_order(const Site& site, const Credentials& own, Cause& cause) {
  const PrioritySettings& priority = site.priority;
  cause.locations = {*priority.multifactor
                         ? located(site, priority.weight_qos.origin, "PriorityWeightQOS",
                                   priority.multifactor.origin)
                         : located(site, priority.multifactor.origin, "PriorityType")};
  if (tries_oldest_first(site)) add_written(cause.locations, {site.scheduler.backfill.origin});
  add_written(cause.locations, {permission(site, own)});
  cause.rules = {"PRE-3", "MAIN-5"};
  cause.lift = [own](Site& copy) {
    constexpr Count kOverwhelming = 2'000'000'000;
    copy.priority = {.multifactor = {true}, .weight_qos = {kOverwhelming}};
    for (Qos& qos : copy.accounting.qos) qos.priority = {};
    copy.accounting.qos[own.qos].priority = {1};
  };
}

void blame_limit(const Site& site, const EffectiveLimit& limit, Cause& cause) {
  cause.locations = {located(site, limit.origin, limit_name(limit.kind, limit.qos != kNone))};
  cause.rules = {"PRE-13"};
  cause.limit = limit;
  cause.lift = [](Site& copy) {
    copy.enforce.limits = {};
    lift_owners(copy);
    lift_suspension(copy);
  };
}

void blame_license(const Site& site, const Parties& parties, Cause& cause) {
  const int id = common_license(site, *parties[0], *parties[1]);
  cause.locations = {located(site, site.licenses[id].origin, "Licenses")};
  cause.rules = {"PRE-13"};
  cause.lift = [id](Site& copy) {
    copy.licenses[id].count *= 2;
    lift_owners(copy);
    lift_suspension(copy);
  };
}

void blame_refill(const Site& site, const Credentials& holder, Cause& cause) {
  const Setting<Seconds> exempt = exempt_time(site, holder);
  add_written(cause.locations, {*exempt > 0 ? exempt.origin : grace_time(site, holder).origin});

  cause.rules = {*exempt > 0 ? "PRE-6" : "PRE-8", "PRE-14"};
  cause.lift = [](Site& copy) {
    lift_exempt_times(copy);
    lift_grace_times(copy);
  };
}

std::string name_of(const Site& site, QosId qos) { return site.accounting.qos[qos].name; }

Wording denial_words(const Site& site, Fault fault, const Credentials& own,
                     const Credentials& theirs) {
  const std::string& partition = site.partitions[own.partition].name;
  const std::string& other = site.partitions[theirs.partition].name;
  if (fault == Fault::TiersIgnored)
    return {fmt::format("a higher tier does not let {} preempt {}", partition, other),
            "preempt/qos reads only the Preempt lists of the jobs' QOS. PriorityTier orders the "
            "queue and preempts nothing."};
  const std::string message =
      own.qos == theirs.qos || fault == Fault::PartitionQosList
          ? fmt::format("jobs in {} do not preempt QOS {}", partition, name_of(site, theirs.qos))
          : fmt::format("QOS {} does not preempt QOS {}", name_of(site, own.qos),
                        name_of(site, theirs.qos));
  if (fault == Fault::ListsIgnored)
    return {message, "Preempt lists are read only under PreemptType=preempt/qos."};
  if (fault == Fault::NotTransitive)
    return {message, fmt::format("Preempt lists do not chain: {0} lists a QOS that preempts {1}, "
                                 "but not {1} itself.",
                                 name_of(site, own.qos), name_of(site, theirs.qos))};
  return {message, fmt::format("Slurm compares the QOS of the two jobs, here {} and {}. A "
                               "partition's QOS plays no part in preemption.",
                               name_of(site, own.qos), name_of(site, theirs.qos))};
}

}  // namespace

const char* cause_id(Fault fault) {
  constexpr const char* kIds[] = {
      "not-transitive",  "partition-qos-list", "lists-ignored",     "tiers-ignored", "no-gang",
      "hidden-by-owner", "owner-flag",         "suspension",        "suspension",    "suspension",
      "mixed-modes",     "outranked",          "shared-limit",      "license-held",  "exempt-time",
      "grace-refill",    "grace-refill",       "interactive-refill"};
  return kIds[static_cast<int>(fault)];
}

Cause cause_of(const Site& site, Fault fault, const Parties& parties,
               const std::optional<EffectiveLimit>& limit) {
  const Credentials& own = parties[0]->credentials;
  const Credentials& theirs = parties[1]->credentials;
  Cause cause{.id = cause_id(fault)};
  if (limit) {
    blame_limit(site, *limit, cause);
  } else if (fault <= Fault::TiersIgnored) {
    blame_denial(site, fault, own, theirs, cause);
  } else if (fault == Fault::Owner) {
    blame_owner(site, own, theirs, cause);
  } else if (fault == Fault::OwnerFlag) {
    cause.locations = {type_location(site)};
    cause.rules = {"SEL-8", "PRE-3"};
  } else if (fault == Fault::Outranked) {
    blame_order(site, own, cause);
  } else if (fault == Fault::License) {
    blame_license(site, parties, cause);
  } else if (fault >= Fault::ExemptRefill) {
    blame_refill(site, theirs, cause);
  } else {
    add_written(cause.locations, {preempt_mode(site, parties.back()->credentials).origin,
                                  preempt_mode(site, theirs).origin});
    if (fault == Fault::NoGang) add_written(cause.locations, {site.preempt.mode.origin});
    cause.rules = {fault == Fault::MixedModes ? "PRE-12" : "PRE-11"};
    cause.lift = lift_suspension;
  }
  return cause;
}

Wording describe(const Evidence& evidence) {
  const Site& site = evidence.site;
  const Suspect& suspect = evidence.suspect;
  const Credentials& holder = suspect.parties[1]->credentials;
  const std::string own = label(site, suspect.parties[0]->credentials);
  const std::string theirs = label(site, holder);
  const std::string third = label(site, suspect.parties.back()->credentials);
  const std::string cannot = fmt::format("{} cannot preempt {}", own, theirs);
  const std::string kept = "suspending a job frees its cores only. It keeps its ";
  switch (fault_of(suspect)) {
    case Fault::NoGang:
      return {cannot,
              "Suspension is the gang scheduler's work, and the cluster's PreemptMode has "
              "no GANG, so nothing is preempted."};
    case Fault::Owner:
      return {cannot,
              "ExclusiveUser takes nodes that hold another user's job out of the choice "
              "before Slurm looks for jobs to preempt."};
    case Fault::OwnerFlag:
      return {"--exclusive=user defeats preemption",
              "The flag takes nodes that hold another user's job out of the choice before Slurm "
              "looks for jobs to preempt."};
    case Fault::SuspendedMemory:
      return {fmt::format("{} waits for the memory of {}", own, theirs),
              kept + "memory, so when the two do not fit together nothing is suspended."};
    case Fault::SuspendedGres:
      return {fmt::format("{} waits for the GPUs of {}", own, theirs),
              kept + "GPUs, so when the two do not fit together nothing is suspended."};
    case Fault::SuspendedSharing:
      return {fmt::format("{} cannot suspend {}", own, theirs),
              "A job suspends another by sharing its cores. The way in which these two take a "
              "node (OverSubscribe, --exclusive) does not let them share."};
    case Fault::MixedModes:
      return {fmt::format("a job of {} shields {} from preemption", third, theirs),
              "Slurm either suspends or kills, by the mode of the first job that it could "
              "preempt. Jobs with the other mode are then left alone."};
    case Fault::Outranked:
      return {fmt::format("{} does not preempt while {} waits", own, third),
              fmt::format("A job preempts only when the scheduler tries to start it. The job of "
                          "{} ranks higher, cannot preempt, and closes the nodes to those behind.",
                          third)};
    case Fault::SharedLimit:
      return {cannot + " for a shared limit",
              fmt::format(
                  "Both count against a limit of {}. Slurm tests limits first, with the "
                  "preemptable job still counted, and never preempts to get under one.",
                  sverify::describe(site, suspect.cause.limit.value_or(EffectiveLimit{}).pool))};
    case Fault::License:
      return {fmt::format("{} waits for licences that {} holds", own, theirs),
              "Slurm tests licences before it looks for jobs to preempt, and does not preempt to "
              "free one."};
    case Fault::ExemptRefill:
      return {fmt::format("{} waits longer than the exempt time", own),
              fmt::format("Backfill expects an exempt job to run to its time limit and starts new "
                          "ones in the gap. Each is then exempt for {} of its own.",
                          spoken_time(*exempt_time(site, holder)))};
    case Fault::GraceRefill:
      return {fmt::format("{} waits longer than the grace time", own),
              "While one job uses its grace time, nothing keeps the other nodes free. Each job "
              "that starts there gets a grace time of its own."};
    case Fault::PlannedElsewhere:
      return {fmt::format("{} waits longer than the grace time", own),
              "Backfill reserves other nodes than those that are being freed, and starts new jobs "
              "on these. Each gets a grace time of its own."};
    case Fault::InteractiveRefill:
      return {fmt::format("interactive jobs prolong the wait of {}", own),
              "srun and salloc start at once beside the job that is to be preempted, and each gets "
              "an exempt or grace time of its own."};
    default:
      return denial_words(site, fault_of(suspect), suspect.parties[0]->credentials, holder);
  }
}

}  // namespace sverify::preemption

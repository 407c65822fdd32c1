#include "policies/promises/ranking.h"

#include <fmt/core.h>

#include "encoder/preemption.h"
#include "encoder/priority.h"
#include "encoder/rules.h"
#include "model/preemption.h"
#include "policies/locations.h"
#include "policies/promises/forms.h"
#include "policies/venues.h"

namespace sverify::promises {

bool Ranking::may_stand_before(const Submitter& rival, const Submitter& who) {
  constexpr Count kHighest = 0xffffffff;
  const MayPreempt theirs = may_preempt(site_, rival.credentials, who.credentials);
  const int rank = fixed_rank(site_, who, rival);
  if (theirs == MayPreempt::Yes || rank < 0 || tries_oldest_first(site_)) return true;
  if (theirs == MayPreempt::No && rank > 0) return false;
  if (!*site_.priority.multifactor) return true;

  const auto [entry, is_new] = known_.try_emplace({rival.fixed_priority, who.fixed_priority});
  if (!is_new) return entry->second;
  solver_.reset();
  const Term gained = solver_.integer("rival.age_points", 0, *site_.priority.weight_age) +
                      solver_.integer("rival.other_points", 0, priority_leeway(site_));
  const auto clamped = [&](const Term& points) { return most(least(points, kHighest), 1); };
  // An older job wins a tie (ORD-5).
  const Term passes = clamped(gained + rival.fixed_priority) >= clamped(who.fixed_priority);
  return entry->second = solver_.check("outranked", {passes}) != Answer::Impossible;
}

std::string Ranking::missing(const Site& given) const {
  if (!has_database(given)) return {};
  const bool by_priority = !known_.empty();
  if (by_priority && *given.priority.weight_assoc > 0 && !accounting_is_complete(given))
    return "it needs the associations' priorities, from `sacctmgr dump`";
  const bool reads_qos =
      *given.preempt.type == PreemptType::Qos || (by_priority && *given.priority.weight_qos > 0);
  return reads_qos ? missing_qos(given) : "";
}

Cause outranked_cause(const Site& site, const Submitter& rival, const Submitter& who) {
  const Partition& own = site.partitions[who.credentials.partition];
  const PrioritySettings& priority = site.priority;
  Cause cause{.id = "outranked", .rules = {"ORD-3", "ORD-4"}};
  if (rival.credentials.partition != who.credentials.partition)
    cause.locations = {located(site, own.priority_tier.origin, "PriorityTier", own.origin)};
  if (fixed_rank(site, who, rival) > 0) {
    cause.rules = {"MAIN-12"};
    add_written(cause.locations, {site.scheduler.backfill.origin, priority.multifactor.origin});
  }
  if (fixed_rank(site, who, rival) == 0 && *priority.multifactor)
    add_written(cause.locations, {priority.weight_age.origin, priority.weight_fairshare.origin});
  return cause;
}

std::string outranked_why(const Site& site, const Submitter& rival, const Submitter& who) {
  if (tries_oldest_first(site))
    return "sched/builtin with priority/basic tries jobs in order of submission alone.";
  if (fixed_rank(site, who, rival) != 0)
    return "the other job has the higher PriorityTier, or may preempt this one.";
  if (!*site.priority.multifactor)
    return "within one PriorityTier, priority/basic orders jobs by submission alone.";
  const Count lead = who.fixed_priority - rival.fixed_priority;
  if (lead <= 0)
    return "both are in one PriorityTier, and partition, QOS and association give it no lead.";
  return fmt::format(
      "both are in one PriorityTier. Partition, QOS and association give it a lead of {} points, "
      "but age, size and fair share can give the other job {}.",
      lead, *site.priority.weight_age + priority_leeway(site));
}

}  // namespace sverify::promises

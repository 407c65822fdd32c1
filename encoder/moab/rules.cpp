#include "encoder/moab/rules.h"

#include <algorithm>
#include <cmath>

namespace sverify::moab {
namespace {

// Stands for a factor that has no bound.
constexpr Count kVast = 1'000'000'000'000;

Term weighted(const PriorityTerm& term, const Term& factor) {
  if (*term.weight == 0) return 0;
  return (*term.cap > 0 ? least(factor, *term.cap) : factor) * *term.weight;
}

Term clamped(const Site& site, const Term& priority) {
  return *site.moab->priority.allows_negative ? priority : most(priority, 1);
}

Term any_credential_part(const Site& site, const Submitter& who, Solver& solver) {
  const MoabSettings& settings = *site.moab;
  Terms parts;
  for (const CredentialKind kind : kCredentialKinds) {
    Count lowest = *credential_of(site, who.credentials, kind).priority;
    Count highest = lowest;
    if (kind != CredentialKind::Qos && kind != CredentialKind::Class) {
      std::vector<Count> values{0, *settings.defaults[kind].priority};
      for (const MoabCredential& entry : settings.named[kind]) values.push_back(*entry.priority);
      lowest = std::ranges::min(values);
      highest = std::ranges::max(values);
    }
    const PriorityTerm& term = settings.priority.of_credential[kind];
    if (!is_weight_unknown(settings, kind)) {
      parts.push_back(weighted(term, solver.integer("priority.credential", lowest, highest)));
    } else {
      parts.push_back(
          solver.integer("priority.unknown", lowest < 0 ? -kVast : 0, highest > 0 ? kVast : 0));
    }
  }
  return sum(parts);
}

// A target less the percentage used.
Term any_fairshare_part(const MoabSettings& settings, Solver& solver) {
  if (!*settings.priority.tracks_usage) return 0;
  Terms parts;
  for (const CredentialKind kind : kCredentialKinds) {
    double target = *settings.defaults[kind].fairshare_target;
    for (const MoabCredential& entry : settings.named[kind])
      target = std::max(target, *entry.fairshare_target);
    if (target > 0)
      parts.push_back(
          weighted(settings.priority.of_fairshare[kind],
                   solver.integer("priority.fairshare", -100, std::lround(target) + 1)));
  }
  return sum(parts);
}

}  // namespace

bool has_flag(const Site& site, const Submitter& who, Setting<bool> MoabCredential::*flag) {
  return *flag_of(site, who.credentials, flag);
}

Treatment treat(const Site& site, const Submitter& who, const Situation& situation) {
  const MoabSettings& settings = *site.moab;
  Treatment result;
  Terms over_soft;
  for (const Usage& usage : situation.usage) {
    const Term too_big = usage.charge > usage.limit->soft;
    over_soft.push_back(usage.over(usage.limit->soft));
    result.openings.push_back({Gap::SoftLimit, usage.limit, too_big});
    if (is_shared(site, *usage.limit))
      result.openings.push_back({Gap::SharedLimit, usage.limit, over_soft.back() && !too_big});
  }
  const Term considered = !any_of(over_soft);

  const bool backfills = *settings.backfill != BackfillPolicy::None;
  const bool always = has_flag(site, who, &MoabCredential::reserve_always);
  const bool never = *settings.reservation_policy == ReservationPolicy::Never;
  const bool barred = has_flag(site, who, &MoabCredential::no_reservation);
  const Term too_deep =
      situation.reserved >= *reservation_depth(site, who.credentials).reservations;
  const Term may_reserve = Term(always) || (Term(backfills && !never && !barred) && !too_deep);

  const Term tried = considered && (may_reserve || !situation.blocked);
  const bool defers =
      *settings.availability != NodeAvailability::Dedicated && *settings.defer_time > 0;
  result.starts = tried && situation.fits;
  result.deferred = tried && may_reserve && situation.only_load && Term(defers);
  const Term waits = !result.starts && !result.deferred;
  result.reserves = considered && waits && may_reserve;
  result.blocks = considered && waits && !may_reserve;
  result.left_to_backfill = waits && !result.reserves &&
                            Term(backfills && !has_flag(site, who, &MoabCredential::no_backfill));

  // Without backfill, a job that blocks holds back all below it.
  const Term passed = result.blocks && Term(backfills);
  result.openings.push_back({Gap::Never, nullptr, passed && Term(never)});
  result.openings.push_back({Gap::NoReservation, nullptr, passed && Term(barred)});
  result.openings.push_back({Gap::Depth, nullptr, passed && too_deep && Term(!never && !barred)});
  result.openings.push_back({Gap::Deferral, nullptr, result.deferred});
  return result;
}

Term priority(const Site& site, const Submitter& who, const Factors& factors) {
  const MoabPriority& weights = site.moab->priority;
  const Term resource = weighted(weights.nodes, factors.nodes) +
                        weighted(weights.procs, factors.procs) +
                        weighted(weights.walltime, factors.time_limit * kMinute);
  return clamped(site,
                 weighted(weights.service, weighted(weights.queue_time, factors.minutes_queued)) +
                     weighted(weights.resource, resource) + who.fixed_priority);
}

Term any_priority(const Site& site, const Submitter& who, Solver& solver) {
  const MoabPriority& weights = site.moab->priority;
  const auto part = [&](const PriorityTerm& term, Count highest) {
    return *term.weight == 0 ? Term(0)
                             : weighted(term, solver.integer("priority.factor", 0, highest));
  };
  const TresVector all = total_tres(site, who.credentials.partition);
  const Seconds longest = std::min(*who.longest * kMinute, kVast);
  const Term service = part(weights.queue_time, kVast) + part(weights.expansion, kVast) +
                       part(weights.bypass, kVast);
  const Term resource = part(weights.nodes, all[kNode]) + part(weights.procs, all[kCpu]) +
                        part(weights.memory, all[kMemory]) + part(weights.walltime, longest) +
                        part(weights.proc_seconds, kVast);
  return clamped(site, weighted(weights.credential, any_credential_part(site, who, solver)) +
                           weighted(weights.service, service) +
                           weighted(weights.resource, resource) +
                           weighted(weights.fairshare, any_fairshare_part(*site.moab, solver)));
}

bool age_prevails(const Site& site) {
  const MoabPriority& weights = site.moab->priority;
  return *weights.service.weight > 0 && *weights.queue_time.weight > 0 &&
         *weights.service.cap == 0 && *weights.queue_time.cap == 0 &&
         *weights.expansion.weight == 0 && *weights.bypass.weight == 0;
}

}  // namespace sverify::moab

#include "encoder/moab/obligations.h"

#include <algorithm>

namespace sverify::moab {
namespace {

// In shares of any one resource of a node.
constexpr Count kNodeSize = 1'000'000;

// Every job has a processor, and counts each of its nodes (MOAB-8).
Count largest_usage(const Site& site, const EffectiveLimit& limit) {
  return std::min(limit.value, total_tres(site, kNone)[limit.tres == kMemory ? kMemory : kCpu]);
}

}  // namespace

Count largest_charge(const Site& site, const Submitter& who, const EffectiveLimit& limit) {
  if (limit.tres == kNone) return 1;
  const Partition& queue = site.partitions[who.credentials.partition];
  const TresVector all = total_tres(site, who.credentials.partition);
  const Count procs =
      *credential_of(site, who.credentials, CredentialKind::Class).max_procs_per_job;
  const Count nodes = std::min({all[kNode], *queue.max_nodes, procs});
  if (limit.tres == kNode) return nodes;
  if (limit.tres == kMemory) return *site.select.tracks_memory ? all[kMemory] : 0;
  Count cpus = 0;
  for (const NodeClassId id : *queue.classes)
    cpus = std::max(cpus, site.node_classes[id].usable_cpus());
  // A job that takes whole nodes is charged for more than it names, so `procs` does not bound this.
  return std::min(all[kCpu], nodes * cpus);
}

Breaches find_breaches(const Site& site, const Contest& contest, Solver& solver) {
  solver.reset();
  const Submitter& victim = *contest.victim;
  const Term due = solver.integer("victim.due", 0, kYear);
  const Term need = solver.integer("victim.need", 1, kNodeSize);
  const Term held = solver.integer("node.held", 0, kNodeSize);
  const Term held_when_due = solver.integer("node.held_when_due", 0, kNodeSize);
  const Term share = solver.integer("rival.share", 0, kNodeSize);
  const Term outlasts = solver.integer("rival.time_limit", 1, kYear) > due;
  solver.require(held_when_due <= held && held_when_due + need <= kNodeSize);

  Situation waiting{
      .only_load = solver.boolean("victim.only_load"),
      .blocked = Term(contest.has_jobs_above) && solver.boolean("victim.blocked"),
      .reserved = solver.integer("reserved_above", 0, contest.has_jobs_above ? kUnlimited : 0)};
  std::vector<Opening> openings;
  Terms takes_headroom;
  for (const EffectiveLimit& limit : victim.limits) {
    const Count largest = std::min(largest_charge(site, victim, limit), limit.value);
    if (is_idle_limit(limit) || largest == 0) continue;
    const Count others = is_shared(site, limit) ? largest_usage(site, limit) : 0;
    const Usage usage{&limit, solver.integer("limit.used", 0, others),
                      solver.integer("limit.victim", 1, largest)};
    const Usage with_rival{&limit, solver.integer("limit.used_when_due", 0, others), usage.charge};
    waiting.usage.push_back(usage);
    takes_headroom.push_back(outlasts && with_rival.used > 0 && with_rival.over(limit.soft) &&
                             usage.charge <= limit.soft);
    openings.push_back({Gap::SharedLimit, &limit, takes_headroom.back()});
  }
  const Treatment treatment = treat(site, victim, waiting);
  openings.insert(openings.end(), treatment.openings.begin(), treatment.openings.end());

  const Term takes_node = outlasts && held_when_due + need + share > kNodeSize;
  const Terms chosen = solver.choice("rival", contest.rivals.size());
  Terms starts;
  Terms goes_first;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const Submitter& rival = *contest.rivals[i];
    const Term first = has_flag(site, rival, &MoabCredential::reserve_always) &&
                       !has_flag(site, victim, &MoabCredential::reserve_always);
    const Term fits = held + share <= kNodeSize && (first || !treatment.reserves || !takes_node);
    const Treatment its = treat(site, rival,
                                {.fits = fits,
                                 .blocked = waiting.blocked || treatment.blocks,
                                 .reserved = waiting.reserved + ite(treatment.reserves, 1, 0)});
    starts.push_back(chosen[i] && (its.starts || (its.left_to_backfill && fits)));
    goes_first.push_back(chosen[i] && first);
  }
  openings.push_back({Gap::ReserveAlways, nullptr, any_of(goes_first)});
  solver.require(any_of(starts) && (takes_node || any_of(takes_headroom)));

  Breaches breaches;
  Terms any_open;
  for (const Opening& opening : openings) {
    any_open.push_back(opening.open);
    const bool known = std::ranges::any_of(breaches.named, [&](const Breach& breach) {
      return breach.gap == opening.gap && breach.limit == opening.limit;
    });
    if (!known && !opening.open.is_false() &&
        solver.check("moab.gap", {opening.open}) == Answer::Possible)
      breaches.named.push_back({opening.gap, opening.limit});
  }
  breaches.unnamed = solver.check("moab.closed", {!any_of(any_open)}) != Answer::Impossible;
  return breaches;
}

}  // namespace sverify::moab

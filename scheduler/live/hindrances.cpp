#include "scheduler/live/hindrances.h"

#include <algorithm>
#include <unordered_set>

#include "model/limit_units.h"
#include "scheduler/attempt.h"
#include "scheduler/layout.h"
#include "scheduler/live/awaited.h"
#include "scheduler/live/lack.h"
#include "scheduler/run_now.h"

namespace sverify::scheduler {
namespace {

using Kind = Hindrance::Kind;

Hindrance dependencies_of(const LiveState& live, const LiveJob& job) {
  const auto failed = [](const LiveDependency& dependency) { return dependency.failed; };
  const auto& all = job.dependencies;
  const bool never = job.reason == "DependencyNeverSatisfied" ||
                     (job.any_dependency ? std::all_of(all.begin(), all.end(), failed)
                                         : std::any_of(all.begin(), all.end(), failed));
  Hindrance found{.kind = never ? Kind::NeverSatisfied : Kind::Dependency, .rule = "ORD-6"};
  for (const LiveDependency& dependency : all) {
    if (!found.name.empty()) found.name += job.any_dependency ? "?" : ",";
    found.name += dependency.kind + (dependency.job.empty() ? "" : ":" + dependency.job);
    if (dependency.delay > 0) found.name += "+" + std::to_string(dependency.delay);
    if (never && !dependency.failed) continue;
    for (const JobId id : awaited_jobs(live, job, dependency)) found.blockers.push_back(id);
  }
  return found;
}

// In the limit's own unit.
Count needed_of(const BoundLimit& limit, const Proposal& proposal) {
  using enum LimitKind;
  if (limit.kind == MaxWall || limit.kind == GrpWall) return proposal.time_limit;
  if (limit.tres == kNone) return 1;
  const Count amount = proposal.charge[limit.tres];
  if (limit.kind == MaxTresPerNode) return amount / std::max<Count>(proposal.charge[kNode], 1);
  if (!counts_minutes(limit.kind)) return amount;
  return static_cast<Count>(
      std::min(static_cast<double>(amount) * static_cast<double>(proposal.time_limit),
               static_cast<double>(kUnlimited)));
}

// The end of the last job that has to go, for `missing` of what each holds by `amount`.
template <class Amount>
void blame_holders(const Loaded& loaded, Allocations holders, Count missing, Amount amount,
                   Hindrance& hindrance) {
  std::stable_sort(
      holders.begin(), holders.end(),
      [](const Allocation* one, const Allocation* other) { return one->end < other->end; });
  for (const Allocation* holder : holders) {
    if (amount(*holder) == 0) continue;
    blame(loaded, holder->job(), hindrance);
    if (missing > 0 && missing <= amount(*holder)) hindrance.until = holder->end;
    missing -= amount(*holder);
  }
}

Hindrance over_limit(const Loaded& loaded, const BoundLimit& limit, const Proposal& proposal) {
  const State& state = loaded.state;
  const Count unseen = loaded.unseen_use(limit);
  Hindrance found{.kind = Kind::Limit,
                  .rule = limit.tres == kNone ? "LIM-4" : "LIM-5",
                  .name = limit.reason,
                  .settings = {limit.origin},
                  .limit = limit,
                  .used = state.ledger.use_of(limit, state.past) + unseen,
                  .needed = needed_of(limit, proposal),
                  .total = limit.value + unseen};
  found.limit->value = found.total;
  const bool budget = is_budget(limit.kind);
  if (limit.pool_id == kNone ||
      (found.needed > found.total && (!budget || *state.site.enforce.safe))) {
    found.kind = Kind::TooLarge;
    return found;
  }
  found.unseen_blockers = unseen > 0 && !budget;
  const auto held = [&](const Allocation& holder) {
    return limit.tres == kNone ? 1 : holder.charge[limit.tres];
  };
  // Minutes come back as the jobs run, or as use decays.
  const bool by_ends = !counts_minutes(limit.kind);
  blame_holders(loaded, state.ledger.members(limit.pool_id),
                by_ends ? found.used + found.needed - found.total : 0, held, found);
  return found;
}

Hindrance short_of_licenses(const Loaded& loaded, const LicenseRequest& request, int id) {
  const State& state = loaded.state;
  const License& license = state.site.licenses[id];
  Hindrance found{.kind = Kind::Licenses,
                  .rule = "MAIN-7",
                  .name = license.name,
                  .settings = {license.origin},
                  .used = state.ledger.licenses_in_use(id),
                  .needed = request.count,
                  .total = license.count};
  const auto held = [&](const Allocation& holder) {
    Count count = 0;
    for (const LicenseRequest& other : holder.entry->demand.licenses)
      count += other.name == license.name ? other.count : 0;
    return count;
  };
  for (const auto& [reservation, kept] : loaded.reserved_licenses()) {
    if (kept.name != license.name) continue;
    found.used -= kept.count;
    found.reserved += kept.count;
    found.reservations.push_back(reservation->name);
  }
  const Allocations& running = state.cluster.allocations();
  blame_holders(loaded, running, found.used + found.reserved + found.needed - found.total, held,
                found);
  Count seen = 0;
  for (const Allocation* holder : running) seen += held(*holder);
  found.unseen_blockers = seen < found.used;
  return found;
}

}  // namespace

void Standing::add(Hindrance hindrance) {
  std::unordered_set<JobId> seen;
  std::erase_if(hindrance.blockers, [&](JobId job) { return !seen.insert(job).second; });
  std::erase(hindrance.settings, nullptr);
  const bool lifts = hindrance.kind != Kind::Planned && hindrance.kind != Kind::Reservation;
  if (hindrance.is_final()) not_before = kNever;
  if (lifts && hindrance.until != kNever) not_before = std::max(not_before, hindrance.until);
  hindrances.push_back(std::move(hindrance));
}

void blame(const Loaded& loaded, const Job& job, Hindrance& hindrance) {
  const JobId listed = loaded.listed_as(job);
  if (loaded.closed_cores().contains(job.id)) return;
  if (listed == kNone) {
    hindrance.unseen_blockers = true;
  } else {
    hindrance.blockers.push_back(listed);
  }
}

void add_deferrals(const Site& site, const LiveState& live, JobId id, Standing& standing) {
  const LiveJob& job = live.jobs[id];
  const Request& request = job.request;
  if (request.hold) standing.add({.kind = Kind::Held, .rule = "ORD-6", .name = job.reason_text});
  if (!job.dependencies.empty() || job.reason.starts_with("Dependency"))
    standing.add(dependencies_of(live, job));
  if (request.begin_after > 0)
    standing.add({.kind = Kind::BeginTime, .rule = "ORD-6", .until = request.begin_after});

  Hindrance throttle{.kind = Kind::ArrayThrottle, .rule = "ORD-6", .total = request.array_throttle};
  for (JobId other = 0; other < std::ssize(live.jobs) && job.array_id != 0; ++other) {
    const LiveJob& task = live.jobs[other];
    if (task.array_id != job.array_id || !task.holds_nodes()) continue;
    throttle.blockers.push_back(other);
    throttle.until = std::min(throttle.until, task.end);
  }
  throttle.used = std::ssize(throttle.blockers);
  if (throttle.total > 0 ? throttle.used >= throttle.total : job.reason == "JobArrayTaskLimit")
    standing.add(std::move(throttle));

  for (const Reservation& own : site.reservations) {
    if (own.name != request.reservation || own.start <= 0) continue;
    standing.add({.kind = Kind::BeforeReservation,
                  .rule = "ORD-6",
                  .name = own.name,
                  .settings = {own.origin},
                  .until = own.start});
  }
}

// A pass names only the first limit in the way, and none if it never gets to the job.
void add_limits(const Loaded& loaded, const Entry& entry, Standing& standing) {
  const State& state = loaded.state;
  if (!entry.terms->limits.empty()) {
    const std::optional<Bits> favoured = state.ledger.group_nodes(*entry.terms);
    const auto selection = select_now(state.cluster, entry, nodes_unreserved(state, entry), {},
                                      favoured ? &*favoured : nullptr);
    const Claim claim = selection ? claim_of(Scene{state.cluster}, entry, selection->placement)
                                  : Claim{assumed_charge(state, entry)};
    const Proposal proposal{
        entry, std::min(*entry.time_limit, entry.job->request().time_min.value_or(kUnlimited)),
        claim.charge, selection ? &claim.nodes : nullptr};
    for (const BoundLimit& limit : entry.terms->limits) {
      if (&limit == entry.job->reason.limit || state.ledger.stops(limit, proposal, state.past))
        standing.add(over_limit(loaded, limit, proposal));
    }
  }
  for (const LicenseRequest& request : entry.demand.licenses) {
    const int id = state.site.find_license(request.name);
    if (id != kNone &&
        state.ledger.licenses_in_use(id) + request.count > state.site.licenses[id].count)
      standing.add(short_of_licenses(loaded, request, id));
  }
}

}  // namespace sverify::scheduler

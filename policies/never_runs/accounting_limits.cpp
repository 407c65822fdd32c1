#include <algorithm>
#include <set>

#include "encoder/job_limits.h"
#include "policies/locations.h"
#include "policies/never_runs/flagless.h"
#include "policies/never_runs/oversized.h"

namespace sverify {
namespace {

enum Kind { kAskedTooMuch, kGivenTooMuch, kSpreadTooFar };

// The longest time limit that the partition takes.
Minutes longest_accepted(const Inquiry& inquiry, const Submitter& who) {
  const Site& site = inquiry.site;
  const QosId qos = who.credentials.qos;
  const bool lifted = qos != kNone && *site.accounting.qos[qos].partition_time_limit;
  const Minutes longest =
      lifted ? kUnlimited : *site.partitions[who.credentials.partition].max_time;
  return std::max<Minutes>(std::min({longest, inquiry.workload.max_time, kUnlimited / kMinute}), 1);
}

// The partition takes the job, and DenyOnLimit lets a short one through. A job that leaves its node
// count to Slurm is tested as its smallest, of which the proof assumes nothing (SUB-10).
Term accepted(const Inquiry& inquiry, const FreeJob& job, const Submitter& who, int kind) {
  const Site& site = inquiry.site;
  Terms conditions = {job.fits, job.nodes >= fewest_nodes(site, who),
                      job.nodes <= std::min(most_nodes(site, who), inquiry.workload.max_nodes)};
  if (kind != kSpreadTooFar && denies_on_limit(site, who.credentials)) {
    for (const EffectiveLimit& limit : who.limits)
      conditions.push_back(!breaks(job, limit, Measure::Requested, 1));
  }
  return all_of(conditions);
}

// DenyOnLimit refuses a job that asks too much, and only then does its smallest size matter.
bool can_arise(const Site& site, const Submitter& who, int kind) {
  return kind != (denies_on_limit(site, who.credentials) ? kAskedTooMuch : kSpreadTooFar);
}

Term stuck(const Inquiry& inquiry, const FreeJob& job, const Submitter& who,
           const EffectiveLimit& limit, int kind) {
  const Site& site = inquiry.site;
  if (!stops_start(site, limit)) return false;
  const Minutes longest = longest_accepted(inquiry, who);
  const Term stopped = breaks(job, limit, Measure::Tested, longest);
  const Term seen = breaks(job, limit, Measure::Requested, longest);
  if (kind == kAskedTooMuch) return stopped && seen;
  if (kind == kSpreadTooFar) {
    // Slurm cuts the range to a limit on nodes (LIM-9). Without -N, it tests one node's CPUs as
    // those of all MinNodes.
    const bool grows = limit.tres != kNone && limit.tres != kNode &&
                       (limit.kind != LimitKind::MaxTresPerNode || fewest_nodes(site, who) > 1) &&
                       limit.kind != LimitKind::MinTresPerJob;
    return all_of({grows, stopped, job.nodes > 1, job.nodes <= who.widest});
  }
  if (bound_of(limit.kind) != Bound::TresMinutes) return limit.tres != kNone && stopped && !seen;
  // Some time limit then lies between what the request and the allocation leave.
  const std::string tres = tres_name(site, limit);
  return stopped && job.amount(tres, Measure::Tested) > job.amount(tres, Measure::Requested);
}

Suspect suspect_of(const Site& site, const Obligation& failure) {
  const Submitter& who = *failure.seat.who;
  const EffectiveLimit& limit = who.limits[failure.detail];
  Cause cause = allocation_unit(site, who.credentials.partition, limit);
  if (failure.kind == kAskedTooMuch) {
    const QosId qos = limit.qos != kNone ? limit.qos : who.credentials.qos;
    const Origin& row = site.accounting.qos[qos].origin;
    cause = {.id = kAccountingLimit, .rules = {"SUB-10"}};
    add_written(cause.locations, {limit.origin});
    cause.locations.push_back(located(site, nullptr, "DenyOnLimit", row ? row : limit.origin));
  }
  if (failure.kind == kSpreadTooFar) {
    cause = {.id = kOpenWidth, .rules = {"SUB-10", "DEM-2"}};
    add_written(cause.locations, {limit.origin});
  }
  cause.limit = limit;
  return {cause, Severity::Note, {&who}, failure.seat.node_class, failure.kind};
}

// A time limit with which the model's job breaks the limit.
Minutes time_limit(const Inquiry& inquiry, const Suspect& suspect, const FreeJob& job,
                   const Solver& solver) {
  const Submitter& who = *suspect.parties.front();
  const EffectiveLimit& limit = *suspect.cause.limit;
  const Minutes longest = longest_accepted(inquiry, who);
  const Bound bound = bound_of(limit.kind);
  if (bound == Bound::Wall) return std::min(2 * limit.value, longest);
  if (bound != Bound::TresMinutes) return std::min<Minutes>(*who.longest, 10);
  const Measure measure = suspect.variant == kSpreadTooFar ? Measure::Tested : Measure::Requested;
  const Count amount = solver.value(job.amount(tres_name(inquiry.site, limit), measure));
  // The longest that its request leaves it is too long on whichever nodes give it more.
  const Count beyond = suspect.variant == kGivenTooMuch ? 0 : 1;
  return std::clamp<Minutes>(limit.value / std::max<Count>(amount, 1) + beyond, 1, longest);
}

// Whether a job can be given another amount than it asks for, of a TRES that these seats limit.
bool may_be_given_more(const FreeJob& job, Solver& solver, const Venue& venue) {
  std::set<std::string> limited;
  for (const Seat& seat : venue) {
    for (const EffectiveLimit& limit : seat.who->limits) {
      if (limit.tres != kNone) limited.insert(tres_name(job.site, limit));
    }
  }
  Terms differs;
  for (const std::string& tres : limited)
    differs.push_back(job.amount(tres, Measure::Tested) != job.amount(tres, Measure::Requested));
  return solver.check("given-more", {job.fits, any_of(differs)}) != Answer::Impossible;
}

// Where a thousand accounts have limits of their own, the first few mostly settle the matter.
void examine(const Inquiry& inquiry, Solver& solver, const Venue& venue, Failures& failures) {
  constexpr std::size_t kSeatsAQuery = 32;
  const Site& site = inquiry.site;
  solver.reset();
  const FreeJob job(site, solver, venue.front().partition(),
                    site.node_classes[venue.front().node_class],
                    solver.integer("nodes", 1, site.node_count()));
  std::set<int> open = {kAskedTooMuch, kGivenTooMuch, kSpreadTooFar};
  std::erase_if(open, [&](int kind) { return failures.has_enough(kind); });
  if (venue.size() > kSeatsAQuery && !may_be_given_more(job, solver, venue))
    open.erase(kGivenTooMuch);
  for (std::size_t first = 0; first < venue.size(); first += kSeatsAQuery) {
    std::vector<Obligation> obligations;
    for (std::size_t i = first; i < std::min(first + kSeatsAQuery, venue.size()); ++i) {
      const Seat& seat = venue[i];
      for (const int kind : open) {
        if (!can_arise(site, *seat.who, kind)) continue;
        const Term is_accepted = accepted(inquiry, job, *seat.who, kind);
        int index = 0;
        for (const EffectiveLimit& limit : seat.who->limits)
          obligations.push_back(
              {kind, is_accepted && stuck(inquiry, job, *seat.who, limit, kind), seat, index++});
      }
    }
    std::size_t known = failures.found.size();
    failures.find(solver, "accounting-limit", std::move(obligations), job.exact && job.nodes == 1);
    for (; known < failures.found.size(); ++known) open.erase(failures.found[known].kind);
  }
}

}  // namespace

void prove_accounting_limits(const Inquiry& inquiry, Solver& solver, Proof& proof) {
  const Site& site = inquiry.site;
  const Profile profile = [&](const Submitter& who) {
    if (who.limits.empty() || is_closed(who.limits)) return std::string();
    return limits_profile(site, who) + "|" + std::to_string(longest_accepted(inquiry, who)) + "|" +
           std::to_string(fewest_nodes(site, who)) + "|" + std::to_string(most_nodes(site, who));
  };
  Failures failures;
  for (const Venue& venue : venues(inquiry, profile)) {
    if (failures.has_enough(kAskedTooMuch) && failures.has_enough(kGivenTooMuch) &&
        failures.has_enough(kSpreadTooFar))
      break;
    examine(inquiry, solver, venue, failures);
  }
  for (const Obligation& failure : failures.found)
    proof.suspects.push_back(suspect_of(site, failure));
}

void search_accounting_limits(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
                              const TryRequest& attempt) {
  const Site& site = inquiry.site;
  const Submitter& who = *suspect.parties.front();
  const EffectiveLimit& limit = *suspect.cause.limit;
  int tries = inquiry.depth;
  for (const Count width : widths(fewest_nodes(site, who), most_nodes(site, who),
                                  limit.tres == kNode ? limit.value + 1 : 0)) {
    solver.reset();
    const FreeJob job(site, solver, who.credentials.partition,
                      site.node_classes[suspect.node_class], width);
    solver.require(job.exact && accepted(inquiry, job, who, suspect.variant) &&
                   stuck(inquiry, job, who, limit, suspect.variant));
    const bool names_no_count =
        suspect.variant == kSpreadTooFar && width == fewest_nodes(site, who);
    if (suspect.variant == kSpreadTooFar && bound_of(limit.kind) != Bound::TresMinutes) {
      const Count tested_nodes = names_no_count ? 1 : fewest_nodes(site, who);
      const Count allowed = limit.value * (limit.kind == LimitKind::MaxTresPerNode ? width : 1);
      solver.require(job.amount(tres_name(site, limit), Measure::Requested) * tested_nodes <=
                     allowed * width);
    }
    if (solver.check("accounting-limit") != Answer::Possible) continue;
    // The reason that squeue shows should be this limit's.
    for (const EffectiveLimit& other : who.limits) {
      if (other.origin != limit.origin) solver.prefer(!breaks(job, other, Measure::Tested, 1));
    }
    job.prefer_plain();
    if (solver.solve("accounting-limit") != Answer::Possible) continue;
    Request request = job.request(who.request);
    request.time = time_limit(inquiry, suspect, job, solver);
    if (suspect.variant == kSpreadTooFar) request.min_nodes = fewest_nodes(site, who);
    if (names_no_count) request.min_nodes = request.max_nodes = std::nullopt;
    if (attempt(request)) return;
    request.nodelist = first_nodes(site, suspect.node_class, width);
    if (attempt(request) || --tries == 0) return;
  }
}

}  // namespace sverify

#include "scheduler/live/prospects.h"

#include <algorithm>
#include <unordered_set>

#include "scheduler/backfill.h"
#include "scheduler/live/hindrances.h"
#include "scheduler/live/lack.h"
#include "scheduler/live/plan_depth.h"

namespace sverify {
namespace scheduler {
namespace {

using Kind = Hindrance::Kind;

std::optional<Start> start_of(const Loaded& loaded, const Job& probe) {
  if (!probe.rehearsal) return std::nullopt;
  const Rehearsal& rehearsal = *probe.rehearsal;
  Start start{0, rehearsal.entry->partition_id(), rehearsal.nodes, {}};
  for (const JobId id : rehearsal.victims) {
    const Job& victim = loaded.state.jobs[id];
    const Allocation& held = *victim.allocation;
    start.victims.push_back(loaded.listed_as(victim));
    start.at = std::max(start.at, std::min(held.end, held.entry->terms->grace_time));
  }
  return start;
}

std::vector<Booking> bookings_of(const State& state, const std::vector<Entry*>& order) {
  std::vector<Booking> bookings;
  std::unordered_set<JobId> seen;
  for (const Entry* entry : order) {
    const Job& job = *entry->job;
    if (job.role == Role::Probe || (job.entries.size() > 1 && !seen.insert(job.id).second))
      continue;
    for (const Job* task : job.tasks)
      bookings.push_back({job.id, 0, task->allocation->nodes.list()});
    const std::vector<Plan>& plans = state.timeline.jobs[job.id].plans;
    if (job.allocation) {
      bookings.push_back({job.id, 0, job.allocation->nodes.list()});
    } else if (!plans.empty() && !plans.back().nodes.empty()) {
      bookings.push_back({job.id, std::max<Seconds>(plans.back().start, 1), plans.back().nodes});
    }
  }
  return bookings;
}

// For a queued job, a refusal is final only if it rests on what the snapshot shows in full.
Hindrance refusal_of(const Obstacle& refusal, const LiveJob& job) {
  const bool final = job.label.empty() || refusal.rule == "SUB-10" || refusal.rule == "SUB-9";
  return {.kind = final ? Kind::Refused : Kind::Unexplained,
          .rule = refusal.rule,
          .name = final ? refusal.reason : job.reason,
          .settings = refusal.settings};
}

// Slurm took the job, so where the site had to be guessed, only Slurm can say that it never runs.
void doubt_refusals(const Site& site, const LiveState& live, const LiveJob& job,
                    Prospects& prospects) {
  const auto is_gap = [](const NotModelled& entry) {
    return entry.effect.find("not saved") != std::string::npos;
  };
  const bool guessed = live.lacks(Unseen::Topic::Partitions) ||
                       live.lacks(Unseen::Topic::Licenses) ||
                       std::ranges::any_of(site.not_modelled, is_gap);
  for (Hindrance& one : prospects.hindrances) {
    const bool bars = one.kind == Kind::Refused || one.kind == Kind::Barred;
    if (bars && guessed && !job.label.empty() && one.name != job.reason)
      one = {.kind = Kind::Unexplained, .name = job.reason};
  }
}

Standing standing_in(const Loaded& loaded, const Entry& entry, const std::vector<Entry*>& order,
                     const std::vector<Booking>& bookings) {
  Standing standing;
  if (entry.barred) {
    standing.add({.kind = Kind::Barred,
                  .rule = entry.barred->rule,
                  .name = entry.barred->reason,
                  .settings = entry.barred->settings});
    return standing;
  }
  add_limits(loaded, entry, standing);
  if (standing.not_before != kNever) add_nodes(loaded, entry, order, bookings, standing);
  return standing;
}

void place_in_queue(const std::vector<Entry*>& order, const Job& subject, Prospects& prospects) {
  std::unordered_set<JobId> seen;
  for (const Entry* entry : order) {
    const Job& job = *entry->job;
    if (job.role == Role::Probe && &job != &subject) continue;
    if (job.entries.size() > 1 && !seen.insert(job.id).second) continue;
    ++prospects.queue_length;
    if (&job == &subject) prospects.position = prospects.queue_length;
  }
}

void explain(const Loaded& loaded, const Job& job, const std::vector<Entry*>& order,
             Prospects& prospects) {
  const LiveJob& listed = loaded.live().jobs[job.id];
  Standing all;
  add_deferrals(loaded.state.site, loaded.live(), job.id, all);
  if (job.entries.empty()) {
    Hindrance refusal = refusal_of(*loaded.refusal(), listed);
    if (refusal.is_final() || all.hindrances.empty()) all.add(std::move(refusal));
  }
  if (!job.entries.empty() && loaded.is_held_by_unknown(job))
    all.add({.kind = Kind::Unexplained, .name = listed.reason});

  // A reservation of unnamed cores is taken as whole nodes, so only Slurm knows that it is full.
  const auto is_own_cores = [&](const LiveReservation& reservation) {
    return reservation.parts_unknown && reservation.name == listed.request.reservation;
  };
  if (prospects.start && !listed.reason.empty() && all.hindrances.empty() &&
      std::ranges::any_of(loaded.live().reservations, is_own_cores)) {
    all.add({.kind = Kind::Unexplained, .name = listed.reason});
  }

  std::optional<Standing> best;
  for (const Entry& entry : job.entries) {
    if (prospects.start || !(job.queued || entry.barred)) break;
    Standing standing = standing_in(loaded, entry, order, prospects.bookings);
    if (best && standing.not_before >= best->not_before) continue;
    best = std::move(standing);
    prospects.partition = entry.partition_id();
  }
  if (prospects.start) prospects.partition = prospects.start->partition;
  prospects.hindrances = std::move(all.hindrances);
  prospects.not_before = std::max(all.not_before, best ? best->not_before : 0);
  if (best) {
    prospects.hindrances.insert(prospects.hindrances.end(), best->hindrances.begin(),
                                best->hindrances.end());
  }
  doubt_refusals(loaded.state.site, loaded.live(), listed, prospects);
  // Of several limits, the one that Slurm names comes first.
  const auto weight = [&](const Hindrance& one) {
    if (one.is_final()) return 0;
    return one.kind < Kind::Limit ? 1 : one.limit && one.name == listed.reason ? 2 : 3;
  };
  std::stable_sort(
      prospects.hindrances.begin(), prospects.hindrances.end(),
      [&](const Hindrance& one, const Hindrance& other) { return weight(one) < weight(other); });

  const JobRecord& record = loaded.state.timeline.jobs[job.id];
  if (!record.waits.empty() && !prospects.start) prospects.reason = record.waits.back().reason;
  if (!record.plans.empty() && !prospects.start) prospects.plan = record.plans.back();
  place_in_queue(order, job, prospects);
}

std::vector<Lack> lacks_in_any(const State& state, const Job& job) {
  std::vector<Lack> lacks(state.cluster.size(), Lack::Unsuitable);
  for (const Entry& entry : job.entries) {
    if (entry.barred) continue;
    const std::vector<Lack> here = lacks_of(state, entry);
    for (std::size_t node = 0; node < lacks.size(); ++node) {
      if (lacks[node] == Lack::Unsuitable || here[node] == Lack::None) lacks[node] = here[node];
    }
  }
  return lacks;
}

}  // namespace
}  // namespace scheduler

Prospects prospects_of(const Cluster& cluster, JobId job, const std::vector<Request>& variants) {
  using namespace scheduler;
  std::vector<LiveJob> added;
  for (const Request& request : variants) {
    added.push_back(cluster.state.jobs[job]);
    added.back().request = request;
  }
  const auto workings = std::make_shared<Loaded>(cluster, Loaded::Purpose::OneCycle, job, added);
  const Loaded& loaded = *workings;
  State& state = workings->state;
  Prospects prospects{.workings = workings};
  if (job != kNone) prospects.lacks = lacks_in_any(state, state.jobs[job]);

  const std::vector<Entry*> order = state.queue.in_order();
  if (*cluster.site.scheduler.sched_interval >= 0) run_main_pass(state, true);
  if (cluster.site.scheduler.backfills()) run_backfill(state, plan_depth(cluster));
  prospects.bookings = bookings_of(state, order);
  if (job == kNone) return prospects;

  prospects.start = start_of(loaded, state.jobs[job]);
  for (std::size_t index = 0; index < added.size(); ++index)
    prospects.variant_starts.push_back(
        start_of(loaded, state.jobs[cluster.state.jobs.size() + index]));
  explain(loaded, state.jobs[job], order, prospects);
  return prospects;
}

}  // namespace sverify

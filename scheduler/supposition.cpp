#include "scheduler/supposition.h"

#include <algorithm>

#include "scheduler/layout.h"
#include "scheduler/reservations.h"
#include "scheduler/run_now.h"

namespace sverify::scheduler {
namespace {

bool allow(const Ledger& ledger, const PastUse& past, const Entry& entry, const Claim& claim) {
  return ledger.short_license(entry) == kNone &&
         ledger.stops_before_selection(entry, *entry.time_limit, past) == nullptr &&
         ledger.stops_after_selection({entry, *entry.time_limit, claim.charge, &claim.nodes},
                                      past) == nullptr;
}

}  // namespace

Supposition::Supposition(const State& state, Seconds now, JobId subject, const WhatIf& what_if)
    : state_(state), now_(now) {
  std::vector<JobId> gone = what_if.gone;
  gone.push_back(subject);
  std::sort(gone.begin(), gone.end());
  gone.erase(std::unique(gone.begin(), gone.end()), gone.end());
  for (const JobId job : gone) remove(state.jobs[job]);
  if (what_if.started != kNone && what_if.started != subject) start(state.jobs[what_if.started]);
}

void Supposition::make_own() {
  if (cluster_) return;
  cluster_ = state_.cluster;
  ledger_ = state_.ledger;
}

void Supposition::remove(const Job& job) {
  if (!job.running()) return;
  make_own();
  cluster_->remove(*job.allocation);
  ledger_->remove(*job.allocation);
  ledger_->count_licenses(*job.allocation->entry, -1);
}

void Supposition::start(const Job& job) {
  if (!job.pending()) return;
  make_own();
  const Allocation* const actual = state_.starting;
  if (actual != nullptr && &actual->job() == &job) {
    add(std::make_unique<Allocation>(*actual), now_);
    return;
  }
  for (const Entry& entry : job.entries) {
    const std::optional<Placement> placement = entry.barred ? std::nullopt : selection(entry);
    if (!placement) continue;
    add(lay_out(Scene{cluster()}, entry, *placement), now_);
    return;
  }
}

Allocation& Supposition::add(std::unique_ptr<Allocation> allocation, Seconds start) {
  Allocation& added = *added_.emplace_back(std::move(allocation));
  if (added.time_limit == 0) added.time_limit = *added.entry->time_limit;
  added.start = start;
  added.end = start + span_of(added.time_limit);
  cluster_->add(added);
  ledger_->add(added);
  ledger_->count_licenses(*added.entry, 1);
  return added;
}

Bits Supposition::usable(const Entry& entry, Seconds start) const {
  Bits nodes = *entry.eligible & cluster().up();
  apply_reservations(state_.site, *entry.job, start, start + span_of(*entry.time_limit), nodes);
  return nodes;
}

std::optional<Placement> Supposition::selection(const Entry& entry) const {
  const std::optional<Bits> favoured = ledger().group_nodes(*entry.terms);
  std::optional<Selection> found =
      select_now(cluster(), entry, usable(entry, now_), {}, favoured ? &*favoured : nullptr);
  // Under GANG, cores in use are a preemption, unless the partition shares them by design.
  const bool stacks = entry.sharing == Sharing::Shared && entry.partition->over_subscribe->rows > 1;
  if (!found || (*state_.site.preempt.gang && !stacks &&
                 found->placement.found_by.avoid != Try::Avoid::AllJobs)) {
    return std::nullopt;
  }
  return std::move(found->placement);
}

bool Supposition::resources_free(const Entry& entry) const {
  const Scene scene{.cluster = cluster(), .blind = true};
  return place(scene, entry, usable(entry, now_), first_try(entry)).has_value();
}

bool Supposition::within_limits(const Entry& entry) const {
  if (entry.terms->limits.empty()) return ledger().short_license(entry) == kNone;
  if (const std::optional<Placement> placement = selection(entry)) {
    return allow(ledger(), state_.past, entry, claim_of(Scene{cluster()}, entry, *placement));
  }
  const std::optional<Claim>& alone = claim_alone(cluster(), entry);
  return allow(ledger(), state_.past, entry,
               {alone ? alone->charge : entry.requested, Bits(cluster().size())});
}

// Every job stays to its time limit, or until this one may preempt it.
Scene Supposition::scene_for(const Entry& entry) const {
  Scene scene{.cluster = cluster(),
              .stays = std::vector<Stay>(cluster().slots()),
              .staggered = !booked_.empty(),
              .owners = true};
  for (const Allocation* other : cluster().allocations()) {
    Stay& stay = scene.stays[other->slot];
    const Terms& terms = *other->entry->terms;
    stay = {other->start, std::max(other->end, now_)};
    if (other->suspended) stay.to = now_ + span_of(other->time_limit) - other->job().ran;
    const bool booked = std::find(booked_.begin(), booked_.end(), other) != booked_.end();
    if (booked || !can_preempt(state_.site, entry, *other->entry)) continue;
    if (terms.preempt_mode == PreemptMode::Suspend) {
      stay.yields_cores = *state_.site.preempt.gang;
    } else if (terms.preempt_mode != PreemptMode::Off) {
      stay.to = std::min(stay.to, std::max(now_, other->start + terms.exempt_time));
    }
  }
  return scene;
}

std::vector<Seconds> Supposition::openings(const Scene& scene, const Entry& entry) const {
  std::vector<Seconds> times{now_};
  for (const Allocation* other : cluster().allocations()) {
    times.push_back(scene.stays[other->slot].to);
    if (!entry.terms->limits.empty() || !entry.demand.licenses.empty()) {
      times.push_back(std::max(other->end, now_));
    }
  }
  for (const Reservation& reservation : state_.site.reservations) {
    for (const Seconds time : {reservation.start, reservation.end}) {
      if (time > now_ && time < kNever) times.push_back(time);
    }
  }
  std::sort(times.begin(), times.end());
  times.erase(std::unique(times.begin(), times.end()), times.end());
  return times;
}

// At its start, and whenever a booked job starts while it runs. Victims still count (PRE-13).
bool Supposition::limits_allow(const Scene& scene, const Entry& entry, const Claim& claim) const {
  std::vector<Seconds> times{scene.from};
  for (const Allocation* other : booked_) {
    if (other->start > scene.from && other->start < scene.to) times.push_back(other->start);
  }
  return std::all_of(times.begin(), times.end(), [&](Seconds time) {
    Ledger then(state_.site, state_.admission.limited());
    for (const Allocation* other : cluster().allocations()) {
      if (other->start > time || (other->end <= time && !other->suspended)) continue;
      then.add(*other);
      then.count_licenses(*other->entry, 1);
    }
    const bool later = entry.terms->limits_decay && time > now_;
    return later ? allow(then, state_.past.read_at(time), entry, claim)
                 : allow(then, state_.past, entry, claim);
  });
}

Supposition::Slot Supposition::first_slot(const Entry& entry, Seconds before) const {
  Scene scene = scene_for(entry);
  const Reservation* const own = entry.job->reservation;
  for (const Seconds time : openings(scene, entry)) {
    if (time >= before) break;
    if (own != nullptr && (time < own->start || time > own->end)) continue;
    scene.from = time;
    scene.to = time + span_of(*entry.time_limit);
    Try attempt = first_try(entry);
    const std::optional<Bits> favoured = ledger().group_nodes(*entry.terms);
    if (favoured) attempt.favoured = &*favoured;
    const std::optional<Placement> placement = place(scene, entry, usable(entry, time), attempt);
    if (!placement) continue;
    const bool free = entry.terms->limits.empty() && entry.demand.licenses.empty();
    if (free || limits_allow(scene, entry, claim_of(scene, entry, *placement))) {
      return {time, lay_out(scene, entry, *placement)};
    }
  }
  return {};
}

Supposition::Slot Supposition::first_slot(const Job& job) const {
  Slot best;
  for (const Entry& entry : job.entries) {
    if (entry.barred) continue;
    if (Slot slot = first_slot(entry, best.start); slot.start < best.start) best = std::move(slot);
  }
  return best;
}

void Supposition::book(const Job& job) {
  make_own();
  for (Count task = 0; task < job.tasks_left(); ++task) {
    Slot slot = first_slot(job);
    if (slot.start == kNever) return;
    booked_.push_back(&add(std::move(slot.allocation), slot.start));
  }
}

Seconds Supposition::earliest_start(const Job& job) const { return first_slot(job).start; }

}  // namespace sverify::scheduler

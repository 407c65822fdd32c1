#include "scheduler/moab/iteration.h"

#include <algorithm>
#include <set>

#include "scheduler/lifecycle.h"
#include "scheduler/moab/calendar.h"
#include "scheduler/moab/throttles.h"
#include "scheduler/preemption.h"
#include "scheduler/record.h"
#include "scheduler/view.h"

namespace sverify::scheduler {
namespace {

// GREEDY tries a combination for each of this many jobs.
constexpr std::size_t kMostCombinations = 16;

using Entries = std::vector<const Entry*>;

class Iteration {
 public:
  Iteration(State& state, Standings& standings, const Bits& loaded)
      : state_(state),
        settings_(*state.site.moab),
        standings_(standings),
        loaded_(loaded),
        calendar_(state.cluster, state.now) {}

  Seconds run() {
    choose_eligible();
    serve_standing_reservations();
    serve_by_priority();
    if (*settings_.backfill != BackfillPolicy::None) {
      backfill(Level::Soft);
      backfill(Level::Hard);
    }
    for (const Entry* entry : eligible_) {
      if (!reserved_.contains(entry)) release(*entry);
    }
    publish_reasons(state_);
    return wake_;
  }

 private:
  Standing& standing(const Entry& entry) { return standings_[*entry.job]; }
  bool is_deferred(const Entry& entry) { return standing(entry).deferred_until > state_.now; }
  bool is_open(const Entry& entry) {
    return entry.job->pending() && !started_.contains(&entry) && !reserved_.contains(&entry) &&
           !is_deferred(entry);
  }
  Setting<bool> flag(const Entry& entry, Setting<bool> MoabCredential::*which) const {
    return moab::flag_of(state_.site, entry.credentials, which);
  }
  void wake_at(Seconds time) { wake_ = std::min(wake_, time); }

  void wait(const Entry& entry, Reason::Kind kind, const char* rule, const Origin& setting = {}) {
    hold(state_, *entry.job, {kind}, Pass::Main, [&] {
      const bool on_nodes = kind == Reason::Resources || kind == Reason::Priority;
      return Cause{rule, on_nodes ? calendar_.jobs_in_the_way(entry) : std::vector<JobId>{},
                   setting};
    });
  }

  void wait_deferred(const Entry& entry) {
    const Seconds until = standing(entry).deferred_until;
    wake_at(until);
    if (until == kNever)
      return wait(entry, Reason::BatchHold, "MOAB-13", settings_.defer_count.origin);
    wait(entry, Reason::Deferred, "MOAB-13", settings_.defer_time.origin);
  }

  bool over_limit(const Entry& entry, Level level) {
    const BoundLimit* const limit = exceeded_limit(state_, entry, level);
    if (limit != nullptr) {
      hold_on_limit(state_, *entry.job, *limit, Pass::Main,
                    level == Level::Soft && limit->soft < limit->value ? "MOAB-9" : "MOAB-8");
    }
    return limit != nullptr;
  }

  // MOAB-10
  void choose_eligible() {
    IdleCount idle;
    for (const Entry* entry : state_.queue.in_order()) {
      if (is_deferred(*entry)) {
        wait_deferred(*entry);
        continue;
      }
      const bool negative = entry->priority < 0 && *settings_.priority.rejects_negative;
      const bool counts = !negative && exceeded_limit(state_, *entry, Level::Hard) == nullptr;
      const BoundLimit* const limit = counts ? idle.admit(*entry) : nullptr;
      const bool aside = negative || limit != nullptr;
      if (aside != entry->job->set_aside) state_.will_change();
      entry->job->set_aside = aside;
      if (aside) release(*entry);
      if (negative) {
        wait(*entry, Reason::NegativePriority, "MOAB-10",
             settings_.priority.rejects_negative.origin);
      } else if (limit != nullptr) {
        standing(*entry).queued_since = state_.now;
        wake_at(state_.now + 1);
        hold_on_limit(state_, *entry->job, *limit, Pass::Main, "MOAB-10");
      } else {
        eligible_.push_back(entry);
      }
    }
  }

  // MOAB-6: those that HIGHEST keeps, the oldest first, and then those of RESERVEALWAYS.
  void serve_standing_reservations() {
    Entries kept;
    for (const Entry* entry : eligible_) {
      if (*settings_.reservation_policy == ReservationPolicy::Highest &&
          standing(*entry).reservation > 0)
        kept.push_back(entry);
    }
    std::ranges::sort(kept, {}, [&](const Entry* entry) { return standing(*entry).reservation; });
    for (const Entry* entry : kept) {
      if (calendar_.slot_at(*entry, state_.now, loaded_) && over_limit(*entry, Level::Soft)) {
        defer(*entry);
      } else if (!try_start(*entry) && !is_deferred(*entry)) {
        reserve(*entry);
      }
    }
    for (const Entry* entry : eligible_) {
      if (is_open(*entry) && *flag(*entry, &MoabCredential::reserve_always) &&
          !over_limit(*entry, Level::Soft) && !try_start(*entry) && !is_deferred(*entry))
        reserve(*entry);
    }
  }

  // MOAB-5
  void serve_by_priority() {
    std::map<std::size_t, Count> taken;
    bool blocked = false;
    for (const Entry* entry : eligible_) {
      const moab::Depth depth = moab::reservation_depth(state_.site, entry->credentials);
      if (reserved_.contains(entry)) ++taken[depth.bucket];
      if (!is_open(*entry) || over_limit(*entry, Level::Soft)) continue;
      const Cause refusal = why_no_reservation(*entry, depth, taken[depth.bucket]);
      const bool may_reserve = *refusal.rule == '\0';
      if ((may_reserve || !blocked) && (try_start(*entry) || is_deferred(*entry))) continue;
      if (may_reserve) {
        taken[depth.bucket] += reserve(*entry) ? 1 : 0;
        continue;
      }
      const bool is_next = !blocked && reserved_.empty();
      wait(*entry, is_next ? Reason::Resources : Reason::Priority, refusal.rule, refusal.setting);
      if (state_.options.explain)
        record_plan(state_, *entry->job, {.at = state_.now, .rule = refusal.rule});
      blocked = blocked || View(state_, state_.now).eligible(entry->job->id);
    }
  }

  // With no rule if it may have one.
  Cause why_no_reservation(const Entry& entry, const moab::Depth& depth, Count taken) const {
    if (*settings_.backfill == BackfillPolicy::None)
      return {"MOAB-7", {}, settings_.backfill.origin};
    if (*settings_.reservation_policy == ReservationPolicy::Never)
      return {"MOAB-6", {}, settings_.reservation_policy.origin};
    if (const auto barred = flag(entry, &MoabCredential::no_reservation); *barred)
      return {"MOAB-6", {}, barred.origin};
    if (taken >= *depth.reservations) return {"MOAB-6", {}, depth.reservations.origin};
    return {};
  }

  // MOAB-7
  void backfill(Level level) {
    Entries candidates;
    for (const Entry* entry : eligible_) {
      if (*settings_.backfill_depth > 0 && std::ssize(candidates) == *settings_.backfill_depth)
        break;
      if (is_open(*entry) && !*flag(*entry, &MoabCredential::no_backfill) &&
          exceeded_limit(state_, *entry, level) == nullptr &&
          calendar_.slot_at(*entry, state_.now, loaded_))
        candidates.push_back(entry);
    }
    if (*settings_.backfill == BackfillPolicy::BestFit) {
      std::ranges::stable_sort(candidates, std::greater(),
                               [](const Entry* entry) { return entry->demand.min_cpus; });
    } else if (*settings_.backfill == BackfillPolicy::Greedy) {
      candidates = best_combination(candidates);
    }
    for (const Entry* entry : candidates)
      start(calendar_.slot_at(*entry, state_.now, loaded_), level, Pass::Backfill);
  }

  // Each candidate goes first in turn; the order that fills the most processors wins.
  Entries best_combination(const Entries& candidates) const {
    Entries best;
    Count most = 0;
    for (std::size_t first = 0; first < std::min(candidates.size(), kMostCombinations); ++first) {
      Entries order = candidates;
      const auto leader = order.begin() + static_cast<std::ptrdiff_t>(first);
      std::rotate(order.begin(), leader, leader + 1);
      Calendar trial = calendar_;
      Count procs = 0;
      for (const Entry* entry : order) {
        if (const auto slot = trial.slot_at(*entry, state_.now, loaded_)) {
          trial.book(*slot);
          procs += slot->charge[kCpu];
        }
      }
      if (procs > most) best = std::move(order);
      most = std::max(most, procs);
    }
    return best;
  }

  bool try_start(const Entry& entry) {
    std::unique_ptr<Allocation> slot = calendar_.slot_at(entry, state_.now, loaded_);
    if (!slot && standing(entry).preempts) slot = preempt_for(entry);
    if (slot)
      return start(std::move(slot), Level::Soft, passes_a_job(entry) ? Pass::Backfill : Pass::Main);
    const bool only_load = standing(entry).reservation > 0 && loaded_.any() &&
                           calendar_.slot_at(entry, state_.now, Bits(loaded_.size()));
    if (only_load) {
      fail_start(entry);
    } else {
      standing(entry).failing_since = kNever;
    }
    return false;
  }

  bool passes_a_job(const Entry& entry) const {
    return std::any_of(eligible_.begin(), std::ranges::find(eligible_, &entry),
                       [](const Entry* above) { return above->job->pending(); });
  }

  bool start(std::unique_ptr<Allocation> slot, Level level, Pass pass) {
    if (!slot || exceeded_limit(state_, *slot->entry, slot->charge, level) != nullptr) return false;
    const Entry* const entry = slot->entry;
    for (auto above = eligible_.begin(); *above != entry; ++above) ++standing(**above).bypassed;
    started_.insert(entry);
    calendar_.book(*slot);
    start_job(state_, std::move(slot), pass, state_.now);
    return true;
  }

  // MOAB-11: the lowest priority for each processor goes first, until the job fits.
  std::unique_ptr<Allocation> preempt_for(const Entry& entry) {
    std::vector<const Allocation*> victims;
    for (const Allocation* held : state_.cluster.allocations()) {
      if (held->start < state_.now && held->nodes.overlaps(*entry.eligible) &&
          can_preempt(state_.site, entry, *held->entry))
        victims.push_back(held);
    }
    std::ranges::stable_sort(victims, {}, [](const Allocation* held) {
      return held->entry->priority / std::max<Count>(held->charge[kCpu], 1);
    });
    Calendar trial = calendar_;
    for (std::size_t taken = 0; taken < victims.size();) {
      trial.vacate(*victims[taken++]);
      std::unique_ptr<Allocation> slot = trial.slot_at(entry, state_.now, loaded_);
      if (!slot) continue;
      if (exceeded_limit(state_, entry, slot->charge, Level::Soft) != nullptr) break;
      victims.resize(taken);
      std::erase_if(victims,
                    [&](const Allocation* held) { return !held->nodes.overlaps(slot->nodes); });
      evict(victims, *entry.job);
      return slot;
    }
    return nullptr;
  }

  void evict(const std::vector<const Allocation*>& victims, const Job& preemptor) {
    std::vector<JobId> jobs;
    jobs.reserve(victims.size());
    for (const Allocation* held : victims) jobs.push_back(held->job().id);
    if (Observer* const observer = state_.options.observer)
      observer->before_preemption(View(state_, state_.now), preemptor.id, jobs);
    for (const Allocation* held : victims) {
      calendar_.vacate(*held);
      evict_job(state_, held->job(), preemptor.id);
      run_epilog(state_);
    }
  }

  // False for a job that can have no slot, as when its nodes are down.
  bool reserve(const Entry& entry) {
    const bool is_next = !passes_a_job(entry);
    wait(entry, is_next ? Reason::Resources : Reason::Priority, "MOAB-5");
    const std::unique_ptr<Allocation> slot = calendar_.later_slot(entry);
    if (!slot) return false;
    calendar_.book(*slot);
    reserved_.insert(&entry);
    wake_at(slot->start);
    if (standing(entry).reservation == 0) {
      standing(entry).reservation = standings_.next_serial();
      wake_at(state_.now + 1);
    }
    if (state_.options.explain)
      record_plan(state_, *entry.job, {state_.now, slot->start, slot->nodes.list()});
    return true;
  }

  void release(const Entry& entry) {
    Standing& own = standing(entry);
    if (own.reservation > 0 && entry.job->pending() && state_.options.explain)
      record_plan(state_, *entry.job,
                  {.at = state_.now, .rule = is_deferred(entry) ? "MOAB-13" : "MOAB-6"});
    own.reservation = 0;
    own.failing_since = kNever;
  }

  // MOAB-13
  void fail_start(const Entry& entry) {
    Standing& own = standing(entry);
    own.failing_since = std::min(own.failing_since, state_.now);
    if (state_.now - own.failing_since < moab::retry_time(settings_)) return;
    if (++own.failed_starts >= moab::starts_before_deferral(settings_)) defer(entry);
  }

  void defer(const Entry& entry) {
    if (*settings_.defer_time <= 0) return;
    state_.will_change();
    Standing& own = standing(entry);
    own.failed_starts = 0;
    const bool held = ++own.deferrals > *settings_.defer_count && *settings_.defer_count > 0;
    own.deferred_until = held ? kNever : state_.now + *settings_.defer_time;
    wait_deferred(entry);
  }

  State& state_;
  const MoabSettings& settings_;
  Standings& standings_;
  const Bits& loaded_;
  Calendar calendar_;
  Entries eligible_;  // in queue order
  std::set<const Entry*> started_;
  std::set<const Entry*> reserved_;
  Seconds wake_ = kNever;
};

}  // namespace

Seconds run_iteration(State& state, Standings& standings, const Bits& loaded) {
  return state.queue.empty() ? kNever : Iteration(state, standings, loaded).run();
}

}  // namespace sverify::scheduler

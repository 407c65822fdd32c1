#include "scheduler/refresh.h"

#include <algorithm>

#include "scheduler/record.h"

namespace sverify::scheduler {
namespace {

Seconds period_of(const State& state) {
  return std::max<Seconds>(*state.site.priority.calc_period, 1);
}

// How things will stand after a refresh, if no job starts or ends before it.
class Outlook {
 public:
  Outlook(const State& state, Seconds time)
      : past(state.past.after(state.cluster, time)), state_(state) {
    const FairShare& fair_share = state.formula.fair_share();
    const bool lags = fair_share.in_use() && !*state.site.priority.fair_tree;
    fair_factors =
        lags ? fair_share.factors(state.past.after(state.cluster, time - period_of(state)), past)
             : fair_share.factors(past, past);
    for (const Entry* entry : state.queue.ranked()) {
      priorities.push_back(state.formula.refreshed(*entry, time, fair_factors));
    }
  }

  bool tells() const {
    return reorders() || crosses_a_mark() || limits_differ() || (overdrawn() && !state_.overdrawn);
  }

  bool overdrawn() const {
    const auto& running = state_.cluster.allocations();
    return std::any_of(running.begin(), running.end(), [&](const Allocation* allocation) {
      return !allocation->suspended && state_.ledger.is_overdrawn(*allocation->entry->terms, past);
    });
  }

  // Two jobs less than a point apart can swap at any refresh, as their priorities are truncated.
  bool is_close_call() const {
    const std::vector<Entry*>& ranked = state_.queue.ranked();
    const PriorityFormula& formula = state_.formula;
    for (std::size_t i = 1; i < ranked.size(); ++i) {
      const Entry& ahead = *ranked[i - 1];
      const Entry& behind = *ranked[i];
      if (ahead.tier() != behind.tier()) continue;
      if (!formula.still_ages(*ahead.job, past.at()) &&
          !formula.still_ages(*behind.job, past.at())) {
        continue;
      }
      const double lead = formula.exact(ahead, past.at(), fair_factors) -
                          formula.exact(behind, past.at(), fair_factors);
      if (lead < (ranks_above(ahead, 0, behind, 0) ? 0 : 1)) return true;
    }
    return false;
  }

  PastUse past;
  std::vector<double> fair_factors;
  std::vector<Count> priorities;  // in the order of Queue::ranked

 private:
  bool reorders() const {
    const std::vector<Entry*>& ranked = state_.queue.ranked();
    for (std::size_t i = 1; i < ranked.size(); ++i) {
      if (!ranks_above(*ranked[i - 1], priorities[i - 1], *ranked[i], priorities[i])) return true;
    }
    return false;
  }

  // A threshold for reserving, or the priority of a running job.
  bool crosses_a_mark() const {
    const bool watched =
        state_.options.observer != nullptr || *state_.site.preempt.type != PreemptType::None;
    for (std::size_t i = 0; i < priorities.size(); ++i) {
      const Entry& entry = *state_.queue.ranked()[i];
      const auto [low, high] = std::minmax(entry.priority, priorities[i]);
      if (low == high) continue;
      const Count threshold = *entry.terms->priority_threshold;
      if (low < threshold && threshold <= high) return true;
      if (!watched) continue;
      for (const Allocation* other : state_.cluster.allocations()) {
        if (low <= other->entry->priority && other->entry->priority <= high) return true;
      }
    }
    return false;
  }

  bool limits_differ() const {
    for (const Entry* entry : state_.queue.ranked()) {
      if (!entry->terms->limits_decay) continue;
      const TresVector& charge = entry->last_charge.empty() ? entry->requested : entry->last_charge;
      const auto verdict = [&](const PastUse& use) {
        return std::pair(
            state_.ledger.stops_before_selection(*entry, *entry->time_limit, use),
            state_.ledger.stops_after_selection({*entry, *entry->time_limit, charge}, use));
      };
      if (verdict(past) != verdict(state_.past)) return true;
    }
    return false;
  }

  const State& state_;
};

}  // namespace

void refresh_priorities(State& state, Seconds time) {
  const Seconds period = period_of(state);
  if (!*state.site.priority.multifactor || time < state.past.at() + period) return;
  time -= (time - state.boot) % period;
  Outlook outlook(state, time);
  const bool tells = outlook.tells();
  if (tells) state.will_change();
  state.overdrawn = outlook.overdrawn();
  state.past = std::move(outlook.past);
  state.fair_factors = std::move(outlook.fair_factors);
  for (std::size_t i = 0; i < outlook.priorities.size(); ++i) {
    state.queue.ranked()[i]->priority = outlook.priorities[i];
  }
  if (tells) state.queue.sort();
  for (Job* job : state.waiting) {
    if (job->held) continue;
    for (Entry& entry : job->entries) {
      entry.priority = state.formula.refreshed(entry, time, state.fair_factors);
    }
    record_priority(state, *job, time);
  }
  for (const Entry* entry : state.queue.ranked()) record_priority(state, *entry->job, time);
}

// What matters moves one way between events, so it is enough to look ever further ahead, and to
// halve the last step if it shows a change.
Seconds next_telling_refresh(const State& state, Seconds before) {
  if (!*state.site.priority.multifactor) return kNever;
  const Seconds period = period_of(state);
  const auto time_of = [&](Count refresh) { return state.past.at() + refresh * period; };
  const Count last = (before - 1 - state.past.at()) / period;
  if (last == 1) return time_of(1);  // to look would cost as much as to apply it
  Count quiet = 0;
  Count step = 1;
  while (quiet < last) {
    Count telling = std::min(quiet + step, last);
    const Outlook outlook(state, time_of(telling));
    const bool close = !state.queue.empty() && outlook.is_close_call();
    if (outlook.tells() || (close && telling > quiet + 1)) {
      if (telling == quiet + 1) return time_of(telling);
      step = (telling - quiet) / 2;
      continue;
    }
    quiet = telling;
    step = close ? 1 : step * 2;
  }
  return kNever;
}

bool refresh_updates(const State& state) {
  return *state.site.priority.multifactor &&
         (!state.queue.empty() || std::any_of(state.waiting.begin(), state.waiting.end(),
                                              [](const Job* job) { return !job->held; }));
}

}  // namespace sverify::scheduler

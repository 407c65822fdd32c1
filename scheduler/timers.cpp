#include "scheduler/timers.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "scheduler/arrival.h"
#include "scheduler/lifecycle.h"
#include "scheduler/refresh.h"

namespace sverify::scheduler {
namespace {

constexpr Seconds kTimeLimitCheck = 30;
constexpr Seconds kPurgeCheck = 60;
constexpr Seconds kMinJobAge = 300;
constexpr Count kEpilogMicroseconds = 10;
constexpr Count kMinPassGap = 2;  // sched_min_interval
constexpr Count kMostWatchedCycles = 120;

}  // namespace

Timers::Timers(State& state)
    : state_(state),
      settings_(state.site.scheduler),
      full_period_(*settings_.sched_interval < 0 ? 0
                                                 : std::max<Seconds>(*settings_.sched_interval, 1)),
      cycle_period_(std::max<Seconds>(*settings_.bf_interval, 1)),
      slices_(state),
      last_request_(state.boot),
      last_cycle_(state.boot) {
  state.now = state.boot;
}

void Timers::assign_priority(Job& job) {
  state_.formula.assign(job, state_.now, state_.fair_factors);
}

void Timers::consider(Job& job) { consider_at_submission(state_, job); }

void Timers::advance_to(Seconds time) {
  if (settings_.backfills()) skip_cycles(time);
  for (const Periodic& source : {main_updates(), decay_updates()}) {
    if (source.period == 0) continue;
    const Seconds last = beat(source.period, time) - source.period;
    if (last > state_.now) state_.updated_at = std::max(state_.updated_at, last);
  }
  if (full_period_ > 0) {
    last_request_ = std::max(last_request_, beat(full_period_, time) - full_period_);
  }
  state_.now = time;
  refresh_priorities(state_, time - 1);
  slices_.catch_up();
  clock_ = 0;
  last_pass_clock_ = -kNever;
}

void Timers::run_epilogs() {
  while (!state_.completing.empty()) {
    clock_ += kEpilogMicroseconds;
    run_epilog(state_);
    if (*settings_.defer) {
      state_.pass_requested = true;
    } else {
      request_pass(false);
    }
  }
}

void Timers::fire() {
  bool woken[kThreads] = {};
  for (;;) {
    woken[Scheduler] = false;
    int first = kThreads;
    for (int thread = kThreads; thread-- > 0;) {
      if (woken[thread] || !is_due(static_cast<Thread>(thread))) continue;
      if (first == kThreads || lag_[thread] <= lag_[first]) first = thread;
    }
    if (first == kThreads) return;
    woken[first] = true;
    clock_ = std::max(clock_, lag_[first]);
    // The decay thread alone sleeps until a fixed time.
    if (first != Decay) lag_[first] = clock_;
    wake(static_cast<Thread>(first));
    run_epilogs();
  }
}

bool Timers::is_due(Thread thread) const {
  const Site& site = state_.site;
  const auto on_beat = [&](Seconds period) {
    return (state_.now - state_.boot) % std::max<Seconds>(period, 1) == 0;
  };
  switch (thread) {
    case Backfill:
      return settings_.backfills() && state_.now >= last_cycle_ + cycle_period_;
    case Decay:
      return *site.priority.multifactor && on_beat(*site.priority.calc_period);
    case Scheduler:
      return wanted_pass_.has_value();
    case TimeSlicer:
      return *site.preempt.gang && slices_.on_beat();
    default:
      return true;
  }
}

void Timers::wake(Thread thread) {
  switch (thread) {
    case Backfill:
      if (state_.updated_at >= last_cycle_) backfill();
      return;
    case Decay:
      refresh_priorities(state_, state_.now);
      if (refresh_updates(state_)) state_.updated_at = state_.now;
      return;
    case Scheduler:
      return main_pass();
    case TimeSlicer:
      return slices_.rotate();
    default:
      return background();
  }
}

void Timers::background() {
  const Seconds now = state_.now;
  if (beat(kTimeLimitCheck, now) == now) enforce_time_limits(state_);
  for (; next_purge() <= now; state_.finishes.pop()) state_.updated_at = now;
  const bool full = full_period_ > 0 && beat(full_period_, now) == now;
  if (full || (state_.pass_requested && now - last_request_ >= *settings_.batch_sched_delay)) {
    state_.pass_requested = false;
    last_request_ = now;
    request_pass(full);
  }
}

void Timers::request_pass(bool full) {
  if (full_period_ == 0) return;
  wanted_pass_ = full || wanted_pass_.value_or(false);
  lag_[Scheduler] = last_pass_clock_ + kMinPassGap + 1;
  if (clock_ >= lag_[Scheduler]) main_pass();
}

void Timers::main_pass() {
  const bool full = *std::exchange(wanted_pass_, std::nullopt);
  last_pass_clock_ = clock_;
  if (!main_is_stale() && full) {
    if (main_report_.updates) state_.updated_at = state_.now;
    return;
  }
  const Count version = state_.version;
  const PassReport report = run_main_pass(state_, full);
  if (!report.complete) return;
  main_version_ = version;
  main_report_ = report;
}

void Timers::backfill() {
  const Seconds now = last_cycle_ = state_.now;
  const bool stale = backfill_is_stale();
  if (!stale && now < backfill_report_.valid_until) {
    if (backfill_report_.updates) state_.updated_at = now;
    return;
  }
  const Count version = state_.version;
  backfill_report_ = run_backfill(state_);
  backfill_version_ = version;
  if (backfill_report_.drifts && (stale || now >= next_meeting_)) {
    const Seconds resolution = std::max<Seconds>(*settings_.bf_resolution, 1);
    const Seconds round = std::lcm(resolution, cycle_period_);
    watch_until_ = now + resolution + std::min(round, kMostWatchedCycles * cycle_period_);
  }
  next_meeting_ = backfill_report_.valid_until;
  if (backfill_report_.drifts && now < watch_until_) backfill_report_.valid_until = now + 1;
}

Timers::Periodic Timers::main_updates() const {
  return {main_report_.updates ? full_period_ : 0, lag_[Backfill] < lag_[Background] ? 1 : 0};
}

Timers::Periodic Timers::decay_updates() const {
  const Seconds period = std::max<Seconds>(*state_.site.priority.calc_period, 1);
  return {refresh_updates(state_) ? period : 0, lag_[Backfill] == 0 ? 1 : 0};
}

// BF-1: backfill sleeps for its interval, and then looks every second for an update.
Seconds Timers::cycle_after(Seconds last_cycle, Seconds updated_at) const {
  Seconds noticed = updated_at >= last_cycle ? state_.now + 1 : kNever;
  for (const Periodic& source : {main_updates(), decay_updates()}) {
    if (source.period == 0) continue;
    const Seconds from = std::max(last_cycle, state_.now + 1);
    noticed = std::min(noticed, beat(source.period, from) + source.delay);
  }
  return std::max(last_cycle + cycle_period_, noticed);
}

// Runs the timer through the cycles before `until`. Their times soon fall into a pattern, which
// is found by Brent's method and then repeated in one step.
void Timers::skip_cycles(Seconds until) {
  const Seconds common = std::lcm(std::max<Seconds>(main_updates().period, 1),
                                  std::max<Seconds>(decay_updates().period, 1));
  Seconds mark = kNever;
  for (Count cycles = 1;; ++cycles) {
    Seconds next = cycle_after(last_cycle_, state_.updated_at);
    if (next >= until) return;
    const Seconds pattern = backfill_report_.updates                     ? cycle_period_
                            : mark < next && (next - mark) % common == 0 ? next - mark
                                                                         : kNever;
    next += (until - 1 - next) / pattern * pattern;
    if ((cycles & (cycles - 1)) == 0) mark = next;
    last_cycle_ = next;
    if (backfill_report_.updates) state_.updated_at = next;
  }
}

// Dropping the record of an old job counts as an update.
Seconds Timers::next_purge() const {
  return state_.finishes.empty() ? kNever : beat(kPurgeCheck, state_.finishes.top() + kMinJobAge);
}

Seconds Timers::next_main_pass() const {
  if (full_period_ == 0) return kNever;
  const Seconds soon = state_.now + 1;
  const bool idle = state_.queue.empty() && state_.waiting.empty() && !main_report_.updates;
  const Seconds full = beat(full_period_, soon);
  if (state_.pass_requested) {
    return std::min(full, std::max(soon, last_request_ + *settings_.batch_sched_delay));
  }
  return main_is_stale() && !idle ? full : kNever;
}

Seconds Timers::next_cycle(Seconds limit) const {
  if (!settings_.backfills()) return kNever;
  const Seconds due = cycle_after(last_cycle_, state_.updated_at);
  const Seconds wanted = backfill_is_stale() ? due : std::max(due, backfill_report_.valid_until);
  return std::min(wanted, limit);
}

Seconds Timers::next_due(Seconds limit) {
  const Seconds overrun = std::max(state_.now + 1, next_overrun(state_));
  limit = std::min({limit, next_purge(), beat(kTimeLimitCheck, overrun)});
  limit = std::min({limit, slices_.next_turn(limit), next_main_pass(), next_cycle(limit)});
  return std::min(limit, next_telling_refresh(state_, limit));
}

}  // namespace sverify::scheduler

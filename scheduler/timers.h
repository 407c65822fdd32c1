#pragma once

#include <optional>

#include "scheduler/backfill.h"
#include "scheduler/daemon.h"
#include "scheduler/time_slices.h"

namespace sverify::scheduler {

// slurmctld's threads: when each pass runs (MAIN-1, BF-1, PRI-11). A pass that would only repeat
// the last one is not carried out, but its timer keeps its beat.
class Timers final : public Daemon {
 public:
  explicit Timers(State& state);

  void assign_priority(Job& job) override;
  void consider(Job& job) override;
  void advance_to(Seconds time) override;
  // Each is followed by a short pass.
  void run_epilogs() override;
  void fire() override;
  Seconds next_due(Seconds limit) override;

 private:
  // In the order in which they wake at one instant.
  enum Thread { Background, Backfill, Decay, Scheduler, TimeSlicer, kThreads };

  struct Periodic {
    Seconds period = 0;  // 0 if it does not update
    Seconds delay = 0;   // until backfill notices
  };

  bool is_due(Thread thread) const;
  void wake(Thread thread);
  void background();
  void request_pass(bool full);
  void main_pass();
  void backfill();

  bool main_is_stale() const {
    return main_version_ != state_.version || state_.options.every_pass;
  }
  bool backfill_is_stale() const {
    return backfill_version_ != state_.version || state_.options.every_pass;
  }
  Seconds beat(Seconds period, Seconds time) const { return next_beat(state_.boot, period, time); }
  Periodic main_updates() const;
  Periodic decay_updates() const;
  Seconds cycle_after(Seconds last_cycle, Seconds updated_at) const;
  void skip_cycles(Seconds until);
  Seconds next_purge() const;
  Seconds next_main_pass() const;
  Seconds next_cycle(Seconds limit) const;

  State& state_;
  const SchedulerSettings& settings_;
  const Seconds full_period_;  // 0 if there is no main pass
  const Seconds cycle_period_;
  TimeSlices slices_;

  // Within a second, in microseconds. A thread that is woken late sleeps from then, and so stays
  // late: this decides which of two passes in one second comes first.
  Count clock_ = 0;
  Count lag_[kThreads] = {};
  std::optional<bool> wanted_pass_;  // whether it is a full one
  Count last_pass_clock_ = -kNever;

  Seconds last_request_;
  Count main_version_ = -1;
  PassReport main_report_;

  Seconds last_cycle_;
  Count backfill_version_ = -1;
  BackfillReport backfill_report_;
  Seconds watch_until_ = -kNever;  // a drifting plan is followed through one round of its jumps
  Seconds next_meeting_ = -kNever;
};

}  // namespace sverify::scheduler

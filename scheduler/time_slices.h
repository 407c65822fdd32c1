#pragma once

#include <vector>

#include "scheduler/state.h"

namespace sverify::scheduler {

// Jobs that share cores under GANG take turns, perhaps for weeks. Their turns soon repeat, and
// many rounds are then taken in one step, without a record of each suspension.
class TimeSlices {
 public:
  explicit TimeSlices(State& state);

  bool on_beat() const { return next_beat(state_.boot, slice_, state_.now) == state_.now; }
  void rotate();
  // When to rotate next, given that nothing else happens before `limit`.
  Seconds next_turn(Seconds limit);
  // Credits the jobs with the rounds that have gone by.
  void catch_up();

 private:
  struct Turn {
    Job* job = nullptr;
    GangMember::Turn turn = GangMember::Turn::Out;
    Seconds ran = 0;
  };

  std::vector<Turn> turns() const;
  void look_for_round();
  Count rounds_before(Seconds limit) const;

  State& state_;
  const Seconds slice_;
  Count gang_version_ = -1;
  Seconds since_ = 0;
  Count rotations_ = 0;
  std::vector<Turn> mark_;  // once the round is known, `ran` is what a job gains in one
  Seconds marked_at_ = 0;
  Seconds round_ = 0;
  Seconds skip_until_ = -kNever;
};

}  // namespace sverify::scheduler

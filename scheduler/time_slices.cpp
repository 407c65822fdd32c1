#include "scheduler/time_slices.h"

#include <algorithm>

#include "scheduler/gang.h"
#include "scheduler/lifecycle.h"

namespace sverify::scheduler {
namespace {

constexpr Seconds kPlayedInFull = kHour;

Seconds time_run(const Job& job, Seconds now) {
  return job.ran + (job.allocation->suspended ? 0 : now - job.resumed);
}

}  // namespace

TimeSlices::TimeSlices(State& state)
    : state_(state), slice_(std::max<Seconds>(*state.site.preempt.time_slice, 1)) {}

std::vector<TimeSlices::Turn> TimeSlices::turns() const {
  std::vector<Turn> result;
  for (const auto& [partition, members] : state_.gangs) {
    for (const GangMember& member : members) {
      result.push_back({member.job, member.turn, time_run(*member.job, state_.now)});
    }
  }
  return result;
}

void TimeSlices::rotate() {
  const bool same_jobs = gang_version_ == state_.gang_version;
  if (!state_.time_slicing || (same_jobs && state_.now <= skip_until_)) return;
  rotate_gangs(state_);
  if (!same_jobs) {
    gang_version_ = state_.gang_version;
    since_ = state_.now;
    rotations_ = round_ = 0;
    skip_until_ = -kNever;
    mark_.clear();
  }
  if (round_ == 0) look_for_round();
}

// Brent's method
void TimeSlices::look_for_round() {
  std::vector<Turn> present = turns();
  const auto same = [](const Turn& one, const Turn& other) {
    return one.job == other.job && one.turn == other.turn;
  };
  if (std::equal(present.begin(), present.end(), mark_.begin(), mark_.end(), same)) {
    for (std::size_t i = 0; i < mark_.size(); ++i) mark_[i].ran = present[i].ran - mark_[i].ran;
    round_ = state_.now - marked_at_;
    marked_at_ = state_.now;
  } else if (++rotations_; (rotations_ & (rotations_ - 1)) == 0) {
    mark_ = std::move(present);
    marked_at_ = state_.now;
  }
}

// Turns move the expected ends, so the passes must see them now and then while jobs wait.
Count TimeSlices::rounds_before(Seconds limit) const {
  const Seconds now = state_.now;
  Count rounds = (limit - 1 - now) / round_;
  if (!state_.queue.empty()) rounds = std::min(rounds, (now - since_) / 4 / round_);
  for (const Turn& turn : mark_) {
    const Job& job = *turn.job;
    if (turn.ran == 0) continue;
    const Seconds total =
        std::min(job.trace->runtime.value_or(kNever), job.allocation->time_limit * kMinute);
    rounds = std::min(rounds, (total - time_run(job, now)) / turn.ran - 1);
  }
  return rounds;
}

Seconds TimeSlices::next_turn(Seconds limit) {
  if (!state_.time_slicing) return kNever;
  const Seconds now = state_.now;
  if (gang_version_ == state_.gang_version && round_ > 0) {
    if (now >= skip_until_ && now - since_ >= kPlayedInFull && (now - marked_at_) % round_ == 0) {
      marked_at_ = now;
      skip_until_ = now + std::max<Count>(rounds_before(limit), 0) * round_;
    }
    if (now < skip_until_) return skip_until_;
  }
  return next_beat(state_.boot, slice_, now + 1);
}

void TimeSlices::catch_up() {
  if (gang_version_ != state_.gang_version || marked_at_ >= skip_until_) return;
  const Count rounds = (std::min(state_.now, skip_until_) - marked_at_) / round_;
  if (rounds == 0) return;
  marked_at_ += rounds * round_;
  for (const Turn& turn : mark_) {
    if (turn.ran > 0) take_turns(state_, *turn.job, rounds * round_, rounds * turn.ran);
  }
}

}  // namespace sverify::scheduler

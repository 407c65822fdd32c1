#include "scheduler/horizon.h"

#include <algorithm>

namespace sverify::scheduler {

void Horizon::note(Seconds time, bool moves) {
  if (time < kNever) (moves ? moving_ : fixed_).push_back(time);
}

void Horizon::note_boundary(Seconds time, Seconds rounded, bool moves) {
  note(time, moves);
  if (!moves) {
    note(rounded, false);
    note(rounded + resolution_, false);
    return;
  }
  note(time - resolution_, true);
  note(time + resolution_, true);
  moving_boundaries_.push_back(time);
  moving_boundaries_.push_back(rounded);
}

bool Horizon::moves(Seconds time) const {
  return time == now_ || std::find(moving_boundaries_.begin(), moving_boundaries_.end(), time) !=
                             moving_boundaries_.end();
}

Seconds Horizon::first_meeting() {
  std::sort(fixed_.begin(), fixed_.end());
  Seconds gap = kNever;
  for (const Seconds time : moving_) {
    const auto next = std::lower_bound(fixed_.begin(), fixed_.end(), time);
    if (next != fixed_.end()) gap = std::min(gap, *next - time);
  }
  return gap == kNever ? kNever : now_ + std::max<Seconds>(gap, 1);
}

}  // namespace sverify::scheduler

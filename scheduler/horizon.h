#pragma once

#include <vector>

#include "model/units.h"

namespace sverify::scheduler {

// How long the outcome of a backfill cycle stands if only time passes. A cycle does nothing with
// times but compare them. Some move with the clock (now plus a limit, the edge of the window) and
// the others are fixed (job ends), so nothing changes until one of the first meets one of the rest.
class Horizon {
 public:
  Horizon(Seconds now, Seconds resolution) : now_(now), resolution_(resolution) {}

  void note(Seconds time, bool moves);
  // For a time that is also used rounded to bf_resolution, as `rounded`.
  void note_boundary(Seconds time, Seconds rounded, bool moves);
  bool moves(Seconds time) const;
  // Moving boundaries jump a unit at a time, so how they lie to each other goes round in a cycle.
  bool has_moving_boundaries() const { return !moving_boundaries_.empty(); }

  Seconds first_meeting();

 private:
  Seconds now_;
  Seconds resolution_;
  std::vector<Seconds> moving_;
  std::vector<Seconds> fixed_;
  std::vector<Seconds> moving_boundaries_;
};

}  // namespace sverify::scheduler

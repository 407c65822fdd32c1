#pragma once

#include <vector>

#include "model/timeline.h"

namespace sverify {

// The first thing about one job on which two runs of a trace differ.
struct Disagreement {
  enum class Kind { Acceptance, Start, Preemption };
  Kind kind = Kind::Start;
  Seconds at = 0;  // when the runs part
  JobRecord simulated;
  JobRecord real;
};

// Earliest first, since the later ones often follow from it. Starts may differ by `tolerance`, so a
// start that near the end of the trace agrees with none at all.
std::vector<Disagreement> compare_timelines(const Timeline& simulated, const Timeline& real,
                                            Seconds tolerance);

}  // namespace sverify

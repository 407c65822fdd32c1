#pragma once

#include "scheduler/main_pass.h"

namespace sverify::scheduler {

struct BackfillReport : PassReport {
  bool drifts = false;  // some reservation moves with the clock
};

// One cycle (BF-2 to BF-17). Once `depth` jobs are tested, the others can only start now.
BackfillReport run_backfill(State& state, Count depth = kUnlimited);

}  // namespace sverify::scheduler

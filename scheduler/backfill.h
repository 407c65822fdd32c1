#pragma once

#include "scheduler/main_pass.h"

namespace sverify::scheduler {

struct BackfillReport : PassReport {
  bool drifts = false;  // some reservation moves with the clock
};

// One cycle (BF-2 to BF-17).
BackfillReport run_backfill(State& state);

}  // namespace sverify::scheduler

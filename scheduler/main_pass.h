#pragma once

#include "scheduler/state.h"

namespace sverify::scheduler {

struct PassReport {
  bool complete = true;  // it saw the whole queue
  // It counts as an update even when it changes nothing, and so keeps backfill awake (BF-1).
  bool updates = false;
  Seconds valid_until = kNever;  // a repeat gives the same result, if only time passes
};

// MAIN-2 to MAIN-11
PassReport run_main_pass(State& state, bool full);

}  // namespace sverify::scheduler

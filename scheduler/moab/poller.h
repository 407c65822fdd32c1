#pragma once

#include "scheduler/daemon.h"

namespace sverify::scheduler {

// Moab's main loop: an iteration at every RMPOLLINTERVAL (MOAB-4).
std::unique_ptr<Daemon> moab_daemon(State& state);

}  // namespace sverify::scheduler

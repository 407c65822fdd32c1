#include "scheduler/daemon.h"

#include "scheduler/moab/poller.h"
#include "scheduler/timers.h"

namespace sverify::scheduler {

std::unique_ptr<Daemon> daemon_for(State& state) {
  if (state.site.product == Product::Moab) return moab_daemon(state);
  return std::make_unique<Timers>(state);
}

}  // namespace sverify::scheduler

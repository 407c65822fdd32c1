#pragma once

#include <vector>

#include "model/site.h"
#include "model/timeline.h"

// The reference scheduler: a concrete, event-driven run of a trace.
namespace sverify {

class Observer;

// A job that already runs at time zero, as in a snapshot. Its TraceJob::at may be negative.
struct RunningAtStart {
  JobId job = kNone;
  Seconds start = 0;
  std::vector<NodeShare> shares;  // with only `node` set, the job's demand decides the rest
};

struct SimulateOptions {
  Seconds phase = 0;             // delays the trace against Slurm's periodic timers
  bool exact_estimates = false;  // no batching of job ends (BF-5)
  bool explain = true;           // record waits, plans, priorities and queue orders
  std::vector<RunningAtStart> running;
  Observer* observer = nullptr;
  bool reasons = false;     // without `explain`, still record each change of pending reason
  bool every_pass = false;  // skip no second and no pass: slow, and only a check on the skipping
};

// Has no global state, so runs may go on in several threads.
Timeline simulate(const Site& site, const Trace& trace, const SimulateOptions& options = {});

}  // namespace sverify

#pragma once

#include <vector>

#include "scheduler/state.h"

// Pending reasons, and the record of why jobs wait.
namespace sverify::scheduler {

struct Cause {
  const char* rule = "";
  std::vector<JobId> blockers{};
  Origin setting{};
};

void set_reason(State& state, Job& job, Reason reason);
void record_cause(State& state, Job& job, Pass pass, Cause cause);

// `cause` is only called if the run is explained.
template <class CauseOf>
void hold(State& state, Job& job, Reason reason, Pass pass, CauseOf cause) {
  set_reason(state, job, reason);
  if (state.explains(job)) record_cause(state, job, pass, cause());
}

void hold_on_limit(State& state, Job& job, const BoundLimit& limit, Pass pass, const char* rule);
void hold_as_barred(State& state, const Entry& entry, Pass pass);
// At the end of a pass: what stands now is what squeue would show.
void publish_reasons(State& state);

std::vector<JobId> jobs_on(const Cluster& cluster, const Bits& nodes);
void record_plan(State& state, const Job& job, Plan plan);
void record_priority(State& state, const Job& job, Seconds at);
void record_queue(State& state);

}  // namespace sverify::scheduler

#pragma once

#include "verifier/check.h"
#include "verifier/queue/effects.h"

namespace sverify {

struct Change {
  std::string message;
  std::vector<Location> locations;
  std::optional<TraceJob> job;  // that shows it; none for a bare setting
};

struct DiffResult {
  CheckResult before;
  CheckResult after;
  std::vector<Finding> added;
  std::vector<Finding> removed;
  std::vector<Finding> kept;
  // What users will notice, then the settings. Empty exactly when nothing that bears on scheduling
  // changed.
  std::vector<Change> changes;
  std::optional<QueueEffects> queue;  // if the old side is a snapshot that lists jobs
};

DiffResult diff(const Site& before, const Site& after, const CheckOptions& options);

// Requests whose fate, allocation, order or preemption differs: found by the solver, and confirmed
// on the reference scheduler.
std::vector<Change> changes_for_users(const Site& before, const Site& after);
// Gives `after` an error for each thing that the change brings and that stops slurmctld.
void mark_new_stops(const Site& before, Site& after);
// What the reader says of the new side and did not say of the old one, and every error.
std::vector<Diagnostic> new_warnings(const Site& before, const Site& after);

}  // namespace sverify

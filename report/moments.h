#pragma once

#include <vector>

#include "report/gauge.h"

namespace sverify {

// The same thing happening to like jobs at about the same time: one row of a finding's table.
struct Moment {
  // In their order within one second.
  enum class Kind { End, Submit, Signal, Preempt, Start, Resume };
  Kind kind = Kind::End;
  Seconds at = 0;
  Seconds last = 0;  // when it happened to the last of the jobs
  std::vector<JobId> jobs;
  const Run* run = nullptr;  // of the first job; for a submission, only if it starts at once
  const Preemption* preemption = nullptr;
  Running taken;  // the runs that begin here; the other kinds but Signal release their jobs'
};

// Everything that happens in a timeline, in order. The victim's moments are never folded.
std::vector<Moment> moments_of(const Site& site, const Trace& trace, const Timeline& timeline);

// Also folds a series of like moments that nothing interrupts, however far apart.
std::vector<Moment> fold_series(const Site& site, const Trace& trace, const Timeline& timeline,
                                const std::vector<Moment>& moments);

void advance_to(const Moment& moment, Running& running);

}  // namespace sverify

#pragma once

#include <optional>
#include <vector>

#include "model/submission.h"
#include "model/timeline.h"

// How a property's monitor watches a run.
namespace sverify {

// A supposed change to the present state.
struct WhatIf {
  std::vector<JobId> gone;  // as if these jobs had never been submitted
  JobId started = kNone;  // as if this pending job started now, on the nodes that Slurm would pick
};

// A read-only view of a run in progress. Asking changes nothing in the run.
class ClusterView {
 public:
  virtual ~ClusterView() = default;

  virtual const Site& site() const = 0;
  virtual Seconds now() const = 0;
  virtual const JobRecord& record(JobId job) const = 0;
  virtual const Request& request(JobId job) const = 0;
  // The entry that it runs under, or while it pends its first.
  virtual const QueueEntry& entry(JobId job) const = 0;
  virtual Count priority(JobId job) const = 0;

  // In queue order; jobs that are not in the queue (ORD-6) come last.
  virtual std::vector<JobId> pending() const = 0;
  // Suspended jobs included.
  virtual std::vector<JobId> running() const = 0;
  // ORD-1 to ORD-5; a running job ranks as it did when it started.
  virtual bool outranks(JobId first, JobId second) const = 0;
  // Accepted, not held, dependent or deferred, and able to start on an empty cluster.
  virtual bool eligible(JobId job) const = 0;

  // Slurm's node selection would succeed now without preemption (SEL-4 to SEL-13).
  virtual bool fits(JobId job, const WhatIf& what_if = {}) const = 0;
  // Its CPUs, memory and GRES are unallocated on nodes that are up: as `fits`, but blind to sharing
  // classes, owners and GPU affinity (SEL-6, SEL-8, SEL-13).
  virtual bool resources_free(JobId job, const WhatIf& what_if = {}) const = 0;
  // Its limits and licences allow it now, on the nodes that it would get (LIM-4 to LIM-9).
  virtual bool within_limits(JobId job, const WhatIf& what_if = {}) const = 0;
  // The first time at which it fits both the nodes and its limits, if running jobs end at their
  // time limits (unlimited is a year, overdue is now), jobs that it may preempt are gone (each from
  // the end of its exempt time), eligible jobs of higher rank are placed first, and nothing else
  // starts. Exact, per core and per GPU, with no window. kNever if there is no such time.
  virtual Seconds earliest_start(JobId job, const WhatIf& what_if = {}) const = 0;
};

class Observer {
 public:
  virtual ~Observer() = default;

  virtual void before_start(const ClusterView&, JobId, Pass) {}
  virtual void after_start(const ClusterView&, JobId, Pass) {}
  // Before the victims are signalled or suspended.
  virtual void before_preemption(const ClusterView&, JobId /*preemptor*/,
                                 const std::vector<JobId>& /*victims*/) {}
  // The state has settled and stays as it is until `next`: no job arrives, starts, ends or changes
  // rank before then. Called once for each such stretch, up to the end of the trace.
  virtual void settled(const ClusterView&, Seconds /*next*/) {}
  // True ends the run early.
  virtual bool done() const { return false; }
};

}  // namespace sverify

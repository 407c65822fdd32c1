#pragma once

#include <deque>
#include <map>
#include <vector>

#include "model/node_use.h"
#include "scheduler/state.h"

namespace sverify::scheduler {

// The reference scheduler's state, filled from a snapshot. The snapshot's jobs keep their indices.
// After them come `added`, and then a stand-in for whatever is in use that no listed job holds.
class Loaded {
 public:
  enum class Purpose {
    OneCycle,  // the subject and `added`, its variants, are probes
    RunOn,     // jobs end at their time limits, and wait for their dependencies
  };

  Loaded(const sverify::Cluster& cluster, Purpose purpose, JobId subject,
         const std::vector<LiveJob>& added);

  SimulateOptions options;
  State state;

  const LiveState& live() const { return live_; }
  // An array's task counts as its array. kNone for a stand-in or an added job.
  JobId listed_as(const Job& job) const;
  // What the subject was told at submission, if it has no entries.
  const std::optional<Obstacle>& refusal() const { return refusal_; }
  // What counts against the limit beyond the jobs here. It is already taken off its value.
  Count unseen_use(const BoundLimit& limit) const;
  // Those that reservations keep from the subject. They count as in use.
  const std::vector<std::pair<const Reservation*, LicenseRequest>>& reserved_licenses() const {
    return reserved_licenses_;
  }
  // By JobId, the stand-ins for the cores that a reservation closes to the subject.
  const std::map<JobId, const Reservation*>& closed_cores() const { return closed_cores_; }
  // Slurm holds the job for a reason that nothing in the snapshot could bring about.
  bool is_held_by_unknown(const Job& job) const;

 private:
  const LiveJob& source(const Job& job) const;
  Job& new_job(const LiveJob& source);
  void admit(Job& job);
  void admit_pending(Job& job);
  void admit_started(Job& job);
  Job& new_stand_in(const std::string& owner);
  void link_arrays();
  Seconds link_dependencies(Job& job);

  void seat_all();
  void seat_closed_cores();
  void seat(Job& job, std::vector<NodeShare> shares);
  void count_unseen_licenses(Job& stand_in);
  void count_unseen_use();

  void set_priorities();
  double unseen_priority(const Job& job) const;
  void enqueue_all(JobId count);
  void enqueue(Job& job);
  void mark_followers();

  const LiveState& live_;
  const Purpose purpose_;
  const JobId subject_;
  const std::vector<LiveJob>& added_;
  NodeUse use_;
  Site for_queued_;  // the site without the rules that apply only at submission
  std::deque<TraceJob> traces_;
  std::optional<Obstacle> refusal_;
  std::map<const BoundLimit*, Count> unseen_use_;
  std::vector<std::pair<const Reservation*, LicenseRequest>> reserved_licenses_;
  std::map<JobId, const Reservation*> closed_cores_;
  std::vector<double> offsets_;  // by JobId: the reported priority less the formula's
  const Partition no_partition_;
  const Terms never_preempted_{.exempt_time = kNever};
};

}  // namespace sverify::scheduler

#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/submission.h"
#include "model/timeline.h"
#include "scheduler/bits.h"

// What the scheduler keeps of a job.
namespace sverify::scheduler {

struct Job;

struct BoundLimit : EffectiveLimit {
  int pool_id = kNone;
  std::string reason;
  bool feeds_back = false;  // LIM-11
};

// What follows from a user and credentials alone; shared by all their jobs.
struct Terms {
  std::vector<BoundLimit> limits;
  std::vector<int> pools;
  std::vector<int> accrue_pools;         // PRI-4: without the partition QOS
  const BoundLimit* node_cap = nullptr;  // LIM-9
  bool limits_decay = false;             // LIM-6, LIM-7
  Setting<Count> priority_threshold{};   // MAIN-10
  double usage_factor = 1;
  bool no_reserve = false;  // BF-11
  PreemptMode preempt_mode = PreemptMode::Off;
  Seconds exempt_time = 0;
  Seconds grace_time = 0;
  Minutes over_time_limit = 0;
};

// What a job is charged, or would be (LIM-5).
struct Claim {
  TresVector charge;
  Bits nodes;
};

// A job in one of its partitions (SUB-14).
struct Entry : QueueEntry {
  Job* job = nullptr;
  const Terms* terms = nullptr;
  const Partition* partition = nullptr;
  std::shared_ptr<const Bits> eligible;  // SEL-3
  std::shared_ptr<const Bits> partition_nodes;
  std::optional<Bits> required;
  Sharing sharing = Sharing::OneRow;
  bool unshared = false;      // no other job may join it on a node
  bool queueable = true;      // ORD-6; the account and QOS lists alone leave a job in the queue
  double fixed_priority = 0;  // all but age, size and fair-share
  Count priority = 0;

  // What it would get on an empty cluster; worked out on first use.
  mutable bool tried_alone = false;
  mutable std::optional<Claim> alone;
  TresVector last_charge;  // last tested against limits that decay

  PartitionId partition_id() const { return credentials.partition; }
  Count tier() const { return *partition->priority_tier; }
};

// What a job holds on each of the nodes [begin, end).
struct Holding {
  NodeId begin = 0;
  NodeId end = 0;
  Count cpus = 0;
  Count core_count = 0;
  Bits cores;  // only where the site makes it matter which
  Megabytes memory = 0;
  std::vector<Count> gres;  // by entry of the node class; empty for none
};

struct Allocation : Claim {
  const Entry* entry = nullptr;
  std::vector<Holding> holdings;
  Seconds start = 0;
  Seconds end = 0;  // by its time limit, or its grace time
  Minutes time_limit = 0;
  int slot = kNone;  // a small number that no other allocation has at present
  NodeId first_node = 0;
  NodeId last_node = 0;
  int row = 0;  // SEL-5
  bool shares_cores = false;
  bool suspended = false;
  bool exempt = false;  // from suspension, for now (PRE-6)

  Job& job() const { return *entry->job; }
  Count nodes_among(const Bits& others) const {
    const Count within = others.count(first_node, last_node + 1);
    return within == 0 || holdings.size() == 1 ? within : nodes.count_common(others);
  }
};

struct Reason {
  enum Kind {
    None,
    Priority,
    Resources,
    NodesWithdrawn,
    NodesUnavailable,
    Licenses,
    Limit,
    Barred,
    Held,
    BadConstraints,
    BeginTime,
    Dependency,
    DependencyNeverSatisfied,
    ArrayThrottle,
    Reservation,
    Deferred,
    BatchHold,
    NegativePriority,
  };
  Kind kind = None;
  const BoundLimit* limit = nullptr;
  const Entry* entry = nullptr;  // for Barred and NodesUnavailable

  bool operator==(const Reason&) const = default;
  bool is_limit() const { return limit != nullptr && limit->feeds_back; }
};

// What a probe would have got, had it been a real job.
struct Rehearsal {
  const Entry* entry = nullptr;
  Pass pass = Pass::Main;
  std::vector<NodeId> nodes;
  std::vector<JobId> victims;  // that it would preempt first
};

enum class Role {
  Real,
  Probe,     // each pass tries it in its turn, and then goes on as if it were not there
  Follower,  // ranks below the job that the probes stand for: it blocks and reserves, never starts
};

enum class Phase { Unsubmitted, Pending, Running, Completing, Finished };

struct Job {
  JobId id = kNone;
  const TraceJob* trace = nullptr;
  int user = 0;
  const Reservation* reservation = nullptr;
  std::vector<Entry> entries;  // none if it is refused

  Phase phase = Phase::Unsubmitted;
  Count number = 0;  // Slurm's job id
  Seconds submit = 0;
  Seconds begin = kNever;   // when it becomes, or became, eligible
  Seconds accrue = kNever;  // PRI-3
  bool accruing = false;    // holds a slot of PRI-4
  bool held = false;
  bool queued = false;
  bool set_aside = false;  // in the queue, but not eligible (MOAB-10)
  bool sized = false;      // Slurm has worked out how many CPUs it would get
  mutable std::optional<bool> can_start_alone;

  Job* array = nullptr;  // the record that stands for the tasks still pending
  std::size_t next_task = 0;
  Count running_tasks = 0;
  std::vector<Job*> tasks;  // those split off

  Reason reason;
  Reason shown;  // at the end of the last pass
  Reason logged;
  bool reconsidered = false;
  Count preempted_in_pass = -1;
  Seconds preempted_at = -kNever;  // when it last signalled victims

  std::unique_ptr<Allocation> allocation;  // its last
  Seconds script_end = kNever;
  Seconds ran = 0;  // before `resumed`
  Seconds resumed = 0;
  bool signalled = false;
  bool keeps_end = false;  // it was chosen as a victim, so suspension does not extend its time
  bool requeued = false;
  bool succeeded = false;

  Role role = Role::Real;
  std::unique_ptr<Rehearsal> rehearsal;  // of a probe that would start

  const Request& request() const { return trace->request; }
  bool pending() const { return phase == Phase::Pending; }
  bool running() const { return phase == Phase::Running; }
  Count tasks_left() const {
    return array == this ? static_cast<Count>(request().array.size() - next_task) : 1;
  }
};

// BF-3: unlimited counts as a year.
inline Seconds span_of(Minutes limit) { return limit >= kUnlimited ? kYear : limit * kMinute; }

// The first of origin, origin + period, ... that is not before `time`.
inline Seconds next_beat(Seconds origin, Seconds period, Seconds time) {
  return origin + ceil_div(std::max<Seconds>(time - origin, 0), period) * period;
}

}  // namespace sverify::scheduler

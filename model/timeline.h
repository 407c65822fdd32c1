#pragma once

#include <string>
#include <vector>

#include "model/partition.h"
#include "model/trace.h"

// What happened to each job of a trace, on the reference scheduler or on a real slurmctld.
namespace sverify {

enum class Pass { Submission, Main, Backfill };

// What a job holds on one node.
struct NodeShare {
  NodeId node = kNone;
  Count cpus = 0;
  Megabytes memory = 0;           // 0 where memory is not tracked
  std::vector<GresRequest> gres;  // typed as on the node
};

struct Run {
  Seconds start = 0;
  Seconds end = kNever;
  Pass scheduler = Pass::Main;
  PartitionId partition = kNone;
  std::vector<NodeShare> shares;  // ascending by node; a real run fills in only `node`
  TresVector charged;             // LIM-5
};

// Why a job waits, from `at` until the next entry. A new entry is made when any field changes.
struct Wait {
  Seconds at = 0;
  std::string reason;  // as squeue prints it
  Pass scheduler = Pass::Main;
  std::string rule;             // the id of the rule that stopped it
  std::vector<JobId> blockers;  // the jobs that hold, or have reserved, what it lacks
  Origin limit{};               // the limit or setting behind the rule
};

// What backfill made of a pending job, from `at` until the next entry.
struct Plan {
  Seconds at = 0;
  Seconds start = kNever;     // the estimate, if it got one
  std::vector<NodeId> nodes;  // empty if nothing is reserved
  std::string rule;           // why nothing is: "BF-7", "BF-12", ...
};

struct Preemption {
  JobId by = kNone;
  PreemptMode mode = PreemptMode::Cancel;  // as carried out
  Seconds signalled = 0;
  Seconds stopped = kNever;
  Seconds resumed = kNever;  // after a suspension
};

struct PriorityChange {
  Seconds at = 0;
  Count priority = 0;
};

struct JobRecord {
  std::string name;
  std::string user;
  std::string group;  // under Moab
  std::string account;
  std::string qos;
  PartitionId partition = kNone;  // the first listed
  Minutes time_limit = kUnlimited;
  Seconds submit = 0;
  bool accepted = false;
  std::string rejection;
  Seconds end = kNever;  // for good
  std::string state;     // at the end of the trace: "PENDING", "COMPLETED", ...
  std::vector<Run> runs;
  std::vector<Preemption> preemptions;
  std::vector<Wait> waits;
  std::vector<Plan> plans;
  std::vector<PriorityChange> priorities;

  Seconds start() const { return runs.empty() ? kNever : runs.front().start; }
};

// The pending jobs in queue order, from `at` until the next entry.
struct QueueOrder {
  Seconds at = 0;
  std::vector<JobId> jobs;
};

struct Timeline {
  std::string slurm_version;
  Seconds until = 0;
  Seconds step = 1;
  Seconds phase = 0;
  std::vector<JobRecord> jobs;  // the trace's jobs in its order, then array tasks
  std::vector<QueueOrder> queues;

  JobId find(const std::string& name) const {
    for (std::size_t id = 0; id < jobs.size(); ++id) {
      if (jobs[id].name == name) return static_cast<JobId>(id);
    }
    return kNone;
  }
};

}  // namespace sverify

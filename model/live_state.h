#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/site.h"
#include "model/timeline.h"

// What a cluster is doing at one moment, as Slurm reported it. Times are seconds from that moment,
// as those of Site::reservations are: the past is negative, and kNever stands for none. Names,
// reasons and comments are users' text, unchanged: make them printable before they are shown.
namespace sverify {

struct LiveNode {
  bool reported = false;           // false if the snapshot says nothing of its load
  std::string state;               // as printed: "MIXED+DRAIN"
  std::vector<std::string> flags;  // its words: "MIXED", "DRAIN"; a * gives "NOT_RESPONDING"
  std::string reason;              // why it is down or drained
  std::string owner;               // the user who has it under --exclusive=user
  Count cpus = 0;                  // allocated
  Megabytes memory = 0;
  std::vector<GresRequest> gres;   // allocated; untyped where only the total was printed
  bool gres_known = true;          // false if it has GRES whose use was not printed (GRS-1)
  std::vector<Count> shared_gpus;  // by index: those that serve shards or MPS (DEM-10)
  bool keeps_shared_gpus = true;   // false where Slurm only counts GPUs, and gives these out too
  bool withholds_cores = true;     // false with a CoreSpecCount but no CPUSpecList (SEL-12)

  bool is(std::string_view flag) const;
};

// Ended covers every final state. A completing job still holds its nodes.
enum class JobPhase { Pending, Running, Suspended, Completing, Ended };

struct LiveDependency {
  std::string kind;     // "afterok", "singleton", ...
  std::string job;      // as printed: "12", "12_3", "12_*"; empty for singleton
  bool failed = false;  // it can no longer be met
  Minutes delay = 0;    // after:12+30
};

// The weighted terms of a priority, as sprio prints them.
struct PriorityTerms {
  std::string partition;
  Count total = 0;
  Count site = 0;
  Count age = 0;
  Count association = 0;
  Count fair_share = 0;
  Count job_size = 0;
  Count partition_factor = 0;
  Count qos = 0;
  Count tres = 0;
};

// The GPU on which a job has its shards or MPS shares.
struct SharedGpu {
  NodeId node = kNone;
  Count index = 0;
};

struct LiveJob {
  Count id = 0;       // JobId; 0 for an array task that squeue showed only as 10_3
  std::string label;  // as squeue prints it: "12", "10_3", "10_[5-8%2]", "20+1"
  Count array_id = 0;
  std::optional<Count> array_task;  // tasks that still share one record are in request.array
  Count het_id = 0;
  Count het_offset = 0;
  std::string name;
  std::string user;
  std::string comment;

  JobPhase phase = JobPhase::Pending;
  std::string state;        // "PENDING", "CONFIGURING", "TIMEOUT", ...
  std::string reason;       // Slurm's word, "ReqNodeNotAvail" without its list; empty for None
  std::string reason_text;  // the whole of it
  Count restarts = 0;

  Seconds submit = kNever;
  Seconds eligible = kNever;
  Seconds accrue = kNever;  // from when its age counts
  Seconds start = kNever;   // of a pending job: Slurm's estimate
  Seconds end = kNever;     // of a running job: when its limit is reached
  Seconds run_time = 0;     // so far, suspensions left out
  Seconds deadline = kNever;
  Seconds preempted = kNever;       // when it was told to go (PreemptTime)
  Seconds last_evaluated = kNever;  // LastSchedEval
  bool backfill_tried = false;      // Scheduler=Backfill

  std::optional<Count> priority;     // 0 when held
  std::vector<PriorityTerms> terms;  // one for each partition, if sprio was saved

  // Flags that would submit it again, with what Slurm filled in: partitions (of a started job, the
  // one it runs in), account, qos, time, memory. `hold` and `begin_after` say what still holds it.
  // `dependencies` is left empty: see below.
  Request request;
  bool demand_known = true;             // false from plain squeue, which shows only the node count
  std::vector<std::string> unmodelled;  // flags that Request cannot hold: "--contiguous"
  std::vector<LiveDependency> dependencies;  // those not yet met
  bool any_dependency = false;               // joined by ?, so that one is enough

  // Ascending by node; nodes that the site lacks are left out. Unless `shares_exact`, the amounts
  // are the job's totals spread evenly. Memory is as reported, whether or not it is tracked.
  std::vector<NodeShare> shares;
  bool shares_exact = false;
  std::vector<SharedGpu> shared_gpus;
  TresVector tres;              // as Slurm charges it (pending: as asked); empty if not shown
  std::vector<NodeId> planned;  // SchedNodeList, ascending

  bool holds_nodes() const { return phase != JobPhase::Pending && phase != JobPhase::Ended; }
};

struct LicenseUse {
  std::string name;
  Count total = 0;
  Count used = 0;
  Count reserved = 0;
};

// What Site::reservations does not say of the one with this name.
struct LiveReservation {
  std::string name;
  std::vector<LicenseRequest> licenses;
  NameList groups;
  std::vector<NodeShare> parts;  // its CPUs on the nodes that it does not take whole
  bool parts_unknown = false;    // it has such nodes, but the snapshot does not name them
  // For the one job that is asked about: whether it is in the reservation, and the CPUs that are
  // closed to it for that reason, ascending by node.
  bool is_own = false;
  std::vector<NodeShare> closed;
};

// A user's row of sshare. Raw usage is in Association::raw_usage.
struct FairShare {
  std::string account;
  std::string user;
  std::string partition;
  double factor = 0;
};

// How much of a limit is used up, as slurmctld counts it: hidden jobs and past usage included.
struct LimitUse {
  std::string qos;      // empty for an association's limit
  std::string account;  // of the association, or of a QOS's per-account limit
  std::string user;     // likewise
  std::string partition;
  LimitKind kind = LimitKind::GrpJobs;
  std::string tres;
  Count limit = 0;
  Count used = 0;
};

// Something that the snapshot does not show.
struct Unseen {
  enum class Topic {
    Configuration,
    Partitions,
    Accounting,
    NodeLoad,
    Jobs,        // no list of jobs at all
    OthersJobs,  // the list is partial: PrivateData, or a pasted job
    Demand,      // what some jobs ask for
    Placement,   // what jobs hold on each node
    Reservations,
    Licenses,
    FairShare,
    Moment,  // it was inferred, or `taken` is arbitrary
  };
  Topic topic = Topic::Jobs;
  std::string what;  // "other users' jobs"
  std::string why;   // "PrivateData=jobs hides them"
};

struct LiveState {
  Seconds taken = 0;            // the cluster's wall clock, as Unix time in no time zone
  std::string taken_by;         // the user who took the snapshot, if recorded
  std::vector<LiveNode> nodes;  // by NodeId
  std::vector<LiveJob> jobs;    // as Slurm listed them
  std::vector<LicenseUse> licenses;
  std::vector<LiveReservation> reservations;
  std::vector<FairShare> fair_shares;
  std::vector<LimitUse> limit_uses;  // only of limits that are set
  std::vector<Unseen> unseen;
  std::vector<std::string> files;  // those that gave something, beside Site::files

  bool lacks(Unseen::Topic topic) const;
  // The index of "12", "10_3" (also inside a pending "10_[1-8]"), "20+1" or a label; for an array's
  // own id, its first pending record. kNone if there is none.
  int find_job(std::string_view id) const;
};

struct Cluster {
  Site site;
  LiveState state;
};

}  // namespace sverify

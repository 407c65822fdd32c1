#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/limits.h"
#include "model/live_state.h"

// What the reference scheduler makes of a live cluster. A JobId here is an index into
// LiveState::jobs. A pending job with no label is one that has not been submitted yet.
namespace sverify {

// Why a node cannot take its part of a job now.
enum class Lack { None, Unsuitable, Down, Reserved, Owned, NotEmpty, Gres, Cpus, Memory, Other };

// One thing that keeps a job from starting now.
struct Hindrance {
  enum class Kind {
    // Waiting does not help.
    Refused,   // `name` is sbatch's message
    Barred,    // `name` is the pending reason
    TooLarge,  // for `limit`, even with no other job
    NeverSatisfied,
    // It is not in the queue (ORD-6).
    Held,
    Dependency,
    BeginTime,
    ArrayThrottle,
    BeforeReservation,  // `name`
    // Slurm gives a reason, `name`, for which the snapshot shows no ground.
    Unexplained,
    Limit,
    Licenses,  // `name`
    // It does not fit the nodes.
    NodesDown,
    Reservation,  // `name`
    Owner,
    ExemptTime,
    Stranded,  // `nodes` have its GPUs, or its CPUs, but lack something else
    Busy,
    Behind,
    // It fits, but no pass starts it.
    Planned,
    Unreached,  // `name` is the cap, and `total` its value
    PassedOver,
  };

  Kind kind = Kind::Busy;
  std::string rule;
  std::vector<JobId> blockers;
  bool unseen_blockers = false;  // some are not in the snapshot
  std::vector<NodeId> nodes;
  std::string name;
  std::vector<Origin> settings;
  Seconds until = kNever;  // when it lifts, or for Planned and Reservation when it begins
  std::optional<EffectiveLimit> limit;
  Count used = 0;
  Count needed = 0;
  Count total = 0;
  Count reserved = 0;  // of a licence, by `reservations`
  NameList reservations;
  std::vector<Lack> lacks;  // for Stranded; for Busy, the commonest; for Reservation, if no room

  bool is_final() const { return kind <= Kind::NeverSatisfied; }
  bool defers() const { return kind >= Kind::Held && kind <= Kind::BeforeReservation; }
  bool is_about_nodes() const { return kind >= Kind::NodesDown; }
};

struct Start {
  Seconds at = 0;
  PartitionId partition = kNone;
  std::vector<NodeId> nodes;
  std::vector<JobId> victims;  // that it preempts
  std::vector<JobId> after;    // pending jobs that run on those nodes first
};

// Nodes that a pending job gets in this cycle, or that backfill reserves for it.
struct Booking {
  JobId job = kNone;
  Seconds from = 0;
  std::vector<NodeId> nodes;
};

// One main pass and one backfill cycle, from the snapshot's moment.
struct Prospects {
  std::vector<Booking> bookings;  // in queue order

  // The rest is about the one job.
  std::vector<Hindrance> hindrances;  // the one that matters most first
  std::optional<Start> start;         // in these passes, were it not deferred
  PartitionId partition = kNone;      // of its partitions, the one where it stands best
  std::string reason;                 // as squeue would print it
  Count position = 0;                 // in the queue, from 1
  Count queue_length = 0;
  std::optional<Plan> plan;
  Seconds not_before = 0;   // by the running jobs alone; kNever if they give no such time
  std::vector<Lack> lacks;  // by NodeId
  std::vector<std::optional<Start>> variant_starts;

  // The scheduler's state. Freeing it takes a tenth of the time, which a caller may spare itself.
  // Not for use.
  std::shared_ptr<const void> workings;
};

// Each variant is tried in the place of the job, with the job's age. With kNone, only the queue.
Prospects prospects_of(const Cluster& cluster, JobId job, const std::vector<Request>& variants);

struct Forecast {
  std::optional<Start> start;
  Seconds reached = 0;     // without a start, how far the run got
  bool cut_short = false;  // by the limit on work
  Count passers = 0;       // later jobs that started before it, and ranked below it
  bool outranked = false;  // some later job started that ranked above it
};

// Runs the queue on until the job starts, with every job taking its whole time limit. `later` are
// submitted now, and nothing after them. The work is bounded, whatever the size of the cluster.
Forecast forecast(const Cluster& cluster, JobId job, const std::vector<LiveJob>& later = {},
                  Seconds until = kYear / 2);

}  // namespace sverify

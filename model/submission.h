#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/demand.h"
#include "model/limits.h"

// What slurmctld makes of a request, as far as the site alone decides it (SUB-1 to SUB-10, SUB-14).
namespace sverify {

struct Obstacle {
  std::string rule;
  std::string reason;            // sbatch's message for a refusal, else squeue's reason
  std::vector<Origin> settings;  // those behind it that are written down
};

// The job in one of its partitions.
struct QueueEntry {
  Credentials credentials;
  Demand demand;
  TresVector requested;  // for priority (PRI-7) and the tests at submission (SUB-10)
  // A partition limit or list that keeps it pending for ever (SUB-6, SUB-7).
  std::optional<Obstacle> barred;
  // The limit that it gets on starting here: as Submission's, unless that is left to MaxTime.
  Setting<Minutes> time_limit{kUnlimited};
};

struct Submission {
  std::optional<Obstacle> refusal;
  Setting<Minutes> time_limit{kUnlimited};  // SUB-4, with the setting that gave a default
  std::vector<QueueEntry> entries;
};

// Submit-count limits depend on the queue, and are left to the scheduler. Where associations are
// not known, every user is taken to have one, without limits.
Submission submit(const Site& site, const std::string& user, const Request& request);

// The longest time limit with which a job can start: MaxTime and MaxWall together.
Setting<Minutes> longest_time_limit(const Site& site, const Credentials& credentials);
// BF-15
Setting<Minutes> over_time_limit(const Site& site, PartitionId partition);

}  // namespace sverify

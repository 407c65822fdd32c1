#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scheduler/live/prospects.h"

// Why one job of a live cluster pends, when it starts, and what would start it now.
namespace sverify {

// A change to the request with which the reference scheduler starts the job now.
struct Suggestion {
  std::vector<std::string> changes;  // "-t 60", "no --exclusive"
  Request request;
  Start start;
};

// Whether later jobs that rank below it can go on starting before it.
struct Passing {
  enum class Verdict { No, Yes, Possible, Unknown };
  Verdict verdict = Verdict::Unknown;
  std::vector<std::string> causes;  // the open rules, by the ids of `sverify explain`
  std::vector<Location> locations;
  std::vector<std::string> assumptions;
  std::optional<EffectiveLimit> own_limit;  // one that the proof takes its user to leave room under
  std::string doubt;                        // why it is unknown
  // For Yes: with a stream of jobs like these, it still pends at that time.
  std::vector<JobId> like;
  Seconds still_pending = 0;
};

struct JobAnswer {
  enum class Outlook {
    Now,        // within one backfill cycle
    Forecast,   // by a run of the whole queue
    Planned,    // by backfill's reservation
    NotBefore,  // `start.at` is only a bound
    Unknown,
    Never,
  };
  JobId job = kNone;
  Prospects prospects;
  Outlook outlook = Outlook::Unknown;
  Start start{.at = kNever};
  std::string returning;  // a reservation that repeats or floats, and leaves no start in sight
  bool misses_deadline = false;
  bool tried_changes = false;
  std::vector<Suggestion> suggestions;  // the smallest first
  std::optional<Passing> passing;
};

// For a pending job. Leaves `passing` to judge_passing.
JobAnswer answer_job(const Cluster& cluster, JobId job);
// Nothing for a job that starts now, or that is not in the queue.
std::optional<Passing> judge_passing(const Cluster& cluster, const JobAnswer& answer);

}  // namespace sverify

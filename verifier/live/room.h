#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verifier/live/answer.h"

// What is free on a live cluster's nodes, and how much of that a job could use.
namespace sverify {

struct Amounts {
  Count cpus = 0;
  Megabytes memory = 0;
  Count gpus = 0;

  Amounts& operator+=(const Amounts& more);
  auto operator<=>(const Amounts&) const = default;
};

struct NodeRoom {
  Amounts total;
  Amounts free;
  Amounts usable;
  bool gpus_known = true;
  std::vector<GresRequest> free_gpus;  // by type, where the snapshot tells them apart
  Lack lack = Lack::None;              // why what is free is of no use
  std::string note;                    // the reason, owner or reservation behind that
  JobId planned_for = kNone;           // the first pending job that is to get the node
  Seconds planned_from = kNever;

  // Free GPUs that only lack a CPU or memory.
  Count stranded_gpus() const {
    return gpus_known && (lack == Lack::Cpus || lack == Lack::Memory) ? free.gpus - usable.gpus : 0;
  }
};

struct Room {
  std::vector<NodeRoom> nodes;   // by NodeId
  std::vector<JobId> stranders;  // the jobs on nodes with stranded GPUs
  // Reported as allocated, and held by no job. Empty unless every job is listed.
  std::vector<NodeShare> unheld;
  std::optional<JobAnswer> answer;
  Prospects queue;  // without an answer
};

// `job` is a job that is not yet submitted, or kNone.
Room room_of(const Cluster& cluster, JobId job);

// Stands in for the partitions and reservations that node output alone does not show.
void fill_gaps(Cluster& cluster);
// Adds to the state a job that is not yet submitted, and gives its index. What stands in for
// missing data is added to `assumed`, in words.
JobId propose(Cluster& cluster, const std::string& user, Request request,
              std::vector<std::string>& assumed);

}  // namespace sverify

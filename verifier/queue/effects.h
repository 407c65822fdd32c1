#pragma once

#include <string>
#include <vector>

#include "model/live_state.h"

// What a change of settings does to the jobs that a snapshot lists.
namespace sverify {

struct JobEffect {
  enum class Kind { Stranded, Exposed, Reordered };
  Kind kind = Kind::Stranded;
  std::string job;  // as squeue prints it
  std::string name;
  std::string user;
  bool running = false;
  std::string message;  // follows the job's name: "could never start: PartitionTimeLimit"
  std::vector<Location> locations;  // on the new side
  Count place_before = 0;           // if reordered: among the jobs that it competes with, from 1
  Count place_after = 0;
};

struct QueueEffects {
  Seconds taken = 0;
  Count running = 0;
  Count pending = 0;
  std::vector<JobEffect> effects;  // by kind; those that move furthest first
  std::vector<Unseen> unseen;
};

// What a side does not say of accounts and reservations is taken from the other.
QueueEffects queue_effects(const Cluster& today, Site after);

// Down nodes and reservations are no settings, so a slurm.conf that lacks them changes nothing.
void set_state_aside(Site& snapshot, Site& after);

}  // namespace sverify

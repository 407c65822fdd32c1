#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/units.h"

namespace sverify {

enum class Command { Sbatch, Srun, Salloc, Qsub };
enum class Exclusive { No, Node, User, Mcs };

struct GresRequest {
  std::string name;
  std::string type;  // empty for any
  Count count = 1;

  bool operator==(const GresRequest&) const = default;
};

struct LicenseRequest {
  std::string name;
  Count count = 1;

  bool operator==(const LicenseRequest&) const = default;
};

struct Dependency {
  std::string kind;  // "afterok", "afterany", "after", "afternotok", "singleton"
  Count job = 0;     // Slurm's job id: the accepted jobs of a trace count from 1

  bool operator==(const Dependency&) const = default;
};

// The flags of one sbatch, srun, salloc or qsub, as typed: nothing is defaulted here.
struct Request {
  Command command = Command::Sbatch;
  std::vector<std::string> partitions;
  std::string account;
  std::string qos;
  std::string group;  // qsub -W group_list
  std::string reservation;
  std::optional<Minutes> time;
  std::optional<Minutes> time_min;

  std::optional<Count> min_nodes;
  std::optional<Count> max_nodes;  // -N4 sets both
  std::optional<Count> tasks;
  std::optional<Count> tasks_per_node;
  std::optional<Count> tasks_per_core;
  std::optional<Count> cpus_per_task;
  std::optional<Count> min_cpus;
  std::optional<Count> threads_per_core;
  std::optional<Megabytes> mem;
  std::optional<Megabytes> mem_per_cpu;
  std::optional<Megabytes> mem_per_gpu;
  std::vector<GresRequest> gres;    // per node: --gres, --gpus-per-node
  std::optional<GresRequest> gpus;  // for the job: --gpus
  std::optional<GresRequest> gpus_per_task;
  std::optional<Count> cpus_per_gpu;
  std::optional<bool> enforce_binding;  // --gres-flags
  std::vector<LicenseRequest> licenses;

  std::string constraint;
  std::vector<std::string> nodelist;  // node names, expanded
  std::vector<std::string> exclude;
  Exclusive exclusive = Exclusive::No;
  bool oversubscribe = false;

  std::optional<bool> requeue;
  Count nice = 0;
  bool hold = false;
  Seconds begin_after = 0;  // --begin=now+N
  std::vector<Dependency> dependencies;
  std::vector<Count> array;  // task indices
  Count array_throttle = 0;

  bool interactive() const { return command == Command::Srun || command == Command::Salloc; }
  bool operator==(const Request&) const = default;
};

struct TraceJob {
  std::string name;
  Seconds at = 0;
  std::string user;
  std::optional<Seconds> runtime;  // none: until Slurm ends it
  std::optional<Seconds> cancel;   // absolute
  Request request;
};

// The part of a trace that repeats for ever; the trace holds it unrolled.
struct Loop {
  Seconds start = 0;
  Seconds period = 0;
  std::vector<std::string> jobs;  // those that start in its first turn
};

// Load that no job asked for, which makes a node look busy to a scheduler that measures load.
struct LoadSpike {
  std::string node;
  Seconds at = 0;
  Seconds duration = 0;
};

struct Trace {
  Seconds until = 0;
  std::vector<TraceJob> jobs;  // in order of submission
  std::vector<LoadSpike> spikes;

  // Set in the trace of a finding.
  std::string property;
  std::string victim;
  std::vector<std::string> culprits;  // without these jobs the victim is not harmed
  std::optional<Loop> loop;
};

}  // namespace sverify

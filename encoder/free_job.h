#pragma once

#include <map>
#include <string>
#include <vector>

#include "encoder/solver.h"
#include "model/demand.h"

// Any job that a partition could put on one class of node: its flags are variables, and what it
// takes follows from them (DEM-1 to DEM-10). Amounts are totals over the job's nodes, which keeps
// every term linear. With a constant node count, the job asks the same of each node.
namespace sverify {

// Slurm looks at a job three times, and sees three different sizes.
enum class Measure {
  Requested,  // at submission (SUB-10)
  Tested,     // before it starts (LIM-5)
  Held,
};

class FreeJob {
 public:
  FreeJob(const Site& site, Solver& solver, PartitionId partition, const NodeClass& node,
          Term nodes);

  const Site& site;
  const NodeClass& node;
  const Demand usual;  // of a job with no flags
  const Term nodes;

  Term cpus_asked;
  Term as_tasks;  // it gives no -c
  Term memory_by_default;
  Term gpus_asked;

  Term cores;
  Term cpus;
  Term memory;  // whether or not it is tracked
  Term gpus;
  Term raised_by_memory_cap;   // DEM-6
  Term raised_by_gpu_default;  // DEM-8
  Term memory_by_gpu_default;  // DEM-7

  Term fits;   // on empty nodes, and under the memory cap
  Term exact;  // `request` takes just these amounts; otherwise they are only bounds

  Term amount(const std::string& tres, Measure measure) const;
  // It gives --mem, and over all its nodes this much.
  Term has_memory_per_node(const Term& all) const {
    return memory_per_node_ && memory_asked_ == all;
  }
  // What it holds beyond what the limits are tested on.
  Term uncounted(const std::string& tres) const;

  // Wishes for the fewest flags.
  void prefer_plain() const;
  // Adds the flags of the solver's last model. The node count must be a constant.
  Request request(Request flags) const;

 private:
  struct Device {
    std::string name;
    std::string type;
    Term asked;
    Term held;
  };

  Term total(const std::string& name, Count lowest, Count highest) const;
  Term divided_up(const Term& amount, Count unit) const;
  void add_devices();
  void add_memory_flags();
  Term memory_asked_or_default() const;
  Term cpus_needed();
  void add_cores(const Term& needed);
  void add_memory();
  void add_memory_cap();
  Term memory_amount(Measure measure) const;
  Term device_amount(const std::string& tres, Measure measure) const;
  Term billing(Measure measure) const;

  Solver& solver_;
  PartitionId partition_;
  JobDefaults defaults_;
  Megabytes first_node_memory_ = 0;
  Term memory_asked_;
  Term memory_per_node_;
  Term memory_per_cpu_;
  Term memory_per_gpu_;
  Term names_types_;
  Term oversubscribes_;  // free only where --oversubscribe changes what it holds
  std::vector<Device> devices_;
  Terms licenses_;
  mutable std::map<Measure, Term> billing_;
};

}  // namespace sverify

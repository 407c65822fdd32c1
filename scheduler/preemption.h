#pragma once

#include <optional>
#include <vector>

#include "scheduler/selection.h"

// Whom a job would preempt (PRE-2 to PRE-7, PRE-12).
namespace sverify::scheduler {

using Allocations = std::vector<const Allocation*>;

struct Selection {
  Placement placement;
  Allocations victims;      // to be cancelled or requeued
  Allocations suspended{};  // those that select/linear names for the gang scheduler
  bool supposed = false;    // the placement needs jobs to go or to be suspended
};

// PRE-2, at the present priorities.
bool can_preempt(const Site& site, const Entry& preemptor, const Entry& victim);
// PRE-5, in the order of PRE-7. A licence can be taken from a job `anywhere`, not only on the nodes
// of the preemptor's partition.
Allocations preemption_candidates(const Cluster& cluster, const Entry& entry, Seconds now,
                                  bool anywhere = false);
// For a job that does not fit beside the candidates.
std::optional<Selection> select_victims(const Cluster& cluster, const Entry& entry,
                                        const Bits& nodes, Try attempt, Allocations candidates);

}  // namespace sverify::scheduler

#pragma once

#include <vector>

#include "encoder/rules.h"
#include "encoder/solver.h"

// The proof behind `idle`: a job whose resources are free, and that would delay nobody, against one
// job above it, on one node.
namespace sverify {

// What keeps such a job waiting.
enum class Holdup {
  NoBackfill,      // MAIN-12
  LimitStop,       // MAIN-8, BF-13
  OversizedJob,    // SUB-10, BF-13
  BarredJob,       // BF-17
  CappedJob,       // SEL-7, SEL-14
  SharingClasses,  // SEL-6
  WholeNodePlan,   // BF-2
  PreemptableJob,  // BF-2, PRE-2
  Rounding,        // BF-6
  OutOfReach,      // BF-8, BF-9
  Unexplained,
};

// What the job above can be.
struct Blocker {
  bool may_be_over_limit = false;
  bool may_be_oversized = false;
  bool may_be_given_too_much = false;  // for a limit that its request is within
  bool may_be_barred = false;
  bool may_be_capped = false;
  bool leaves_room = false;  // for the other job on its nodes
  bool may_preempt_it = false;
  bool may_wait_beside_idle = false;  // it has several nodes, or one that can be shared

  auto operator<=>(const Blocker&) const = default;
};

std::vector<Holdup> find_holdups(const Site& site, Solver& solver, const Blocker& blocker,
                                 Seconds patience);
// A job of `partition` refuses a node with free cores, because of a job of `holder` there.
bool classes_may_clash(const Site& site, Solver& solver, PartitionId partition, PartitionId holder);

}  // namespace sverify

#pragma once

#include "encoder/solver.h"
#include "verifier/changes/routes.h"
#include "verifier/diff.h"

namespace sverify::changes {

// The gravest sorts come first, each with a few examples.
class ChangeList {
 public:
  enum Sort {
    NowStuck,
    NowRefused,
    Preemptable,
    NoLongerRefused,
    Order,
    Allocation,
    RefusedAtOnce,
    NowRuns,
    Protected
  };

  explicit ChangeList(const Routes& routes) : routes_(routes) {}

  // "`sbatch -p gpu` by ann"
  std::string command(const TraceJob& job) const;
  // An example with the `gist` of an earlier one adds only its partition to that.
  void add(Sort sort, const std::string& gist, const std::string& partition, Change change);
  bool is_full(Sort sort) const;
  std::vector<Change> all() const;

 private:
  struct Example {
    std::string gist;
    NameList partitions;
    Change change;
  };

  const Routes& routes_;
  std::map<Sort, std::vector<Example>> examples_;
};

// What becomes of one job on the empty cluster: access, limits and defaults.
void compare_single_jobs(const Routes& routes, Solver& solver, ChangeList& list);
// What one job can do to another: go before it, or preempt it.
void compare_pairs(const Routes& routes, Solver& solver, ChangeList& list);

}  // namespace sverify::changes

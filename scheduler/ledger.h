#pragma once

#include <optional>
#include <vector>

#include "scheduler/past_use.h"

// What counts against limits and licences now, and the tests on it (LIM-4 to LIM-10, PRI-4).
namespace sverify::scheduler {

// A start that is to be tested. `nodes` is null where Slurm does not know them (LIM-8).
struct Proposal {
  const Entry& entry;
  Minutes time_limit = 0;
  const TresVector& charge;
  const Bits* nodes = nullptr;
};

class Ledger {
 public:
  Ledger() = default;
  Ledger(const Site& site, const std::vector<bool>& limited);

  void add(const Allocation& allocation);
  void remove(const Allocation& allocation);
  void count_submitted(const Job& job, Count change);
  void count_accruing(const Terms& terms, Count change);
  void count_licenses(const Entry& entry, Count sign);

  // Each gives the first limit in the way, or null.
  const BoundLimit* stops_submission(const Job& job, Count tasks) const;
  const BoundLimit* stops_accrual(const Terms& terms) const;
  const BoundLimit* stops_before_selection(const Entry& entry, Minutes time_limit,
                                           const PastUse& past) const;
  const BoundLimit* stops_after_selection(const Proposal& proposal, const PastUse& past) const;
  // LIM-7: without `safe`, a job is killed when its group's budget is spent.
  bool is_overdrawn(const Terms& terms, const PastUse& past) const;
  // The licence that is short, or kNone.
  int short_license(const Entry& entry) const;

  Count licenses_in_use(int license) const { return licenses_[license]; }
  // Whether this one limit is in the way, before or after selection.
  bool stops(const BoundLimit& limit, const Proposal& proposal, const PastUse& past) const;
  // What counts against it now, in its own unit.
  Count use_of(const BoundLimit& limit, const PastUse& past) const;

  // LIM-8: the nodes that the job's groups with a node limit already use.
  std::optional<Bits> group_nodes(const Terms& terms) const;
  const std::vector<const Allocation*>& members(int pool) const { return pools_[pool].members; }

 private:
  struct PoolUse {
    bool limited = false;
    Count submitted = 0;
    Count accruing = 0;
    TresVector tres;
    std::vector<const Allocation*> members;
    mutable std::optional<Bits> nodes;  // worked out on demand
  };

  const Bits& nodes_of(int pool) const;
  double run_minutes(const BoundLimit& limit, const PastUse& past) const;
  bool stops_early(const BoundLimit& limit, Minutes time_limit, const PastUse& past) const;
  bool exceeds_count(const BoundLimit& limit, const Proposal& proposal) const;
  bool exceeds(const BoundLimit& limit, const Proposal& proposal, const PastUse& past) const;

  const Site* site_ = nullptr;
  std::vector<PoolUse> pools_;
  std::vector<Count> licenses_;
};

bool holds_license(const Entry& entry, const License& license);
bool is_accrue_limit(const BoundLimit& limit);

}  // namespace sverify::scheduler

#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "scheduler/past_use.h"

namespace sverify::scheduler {

// PRI-9. Only the associations that have jobs, past use or no shares are kept one by one: the rest
// of an account's members rank alike, and are counted.
class FairShare {
 public:
  FairShare() = default;
  FairShare(const Site& site, const std::map<Pool, int>& pools);

  bool in_use() const { return !members_.empty(); }
  // By index_of. The classic algorithm takes accounts' use from before the refresh.
  std::vector<double> factors(const PastUse& before, const PastUse& after) const;
  int index_of(AssociationId association) const;

 private:
  struct Member {
    int parent = kNone;  // accounts that take their parent's shares are passed over
    int pool = kNone;
    Count users = 0;  // for a user, or for many that rank alike; else 0
    bool is_user = false;
    bool from_parent = false;
    double share = 1;  // among its siblings
    double initial_use = 0;
    std::vector<int> children;
  };
  struct Ranking;

  double use_of(int member, const PastUse& past) const;
  void rank(std::vector<int> siblings, bool tied, Ranking& ranking) const;
  std::vector<double> by_fair_tree(const PastUse& past) const;
  std::vector<double> by_classic(const PastUse& before, const PastUse& after) const;

  const Site* site_ = nullptr;
  std::vector<Member> members_;  // root first, parents before children
  std::unordered_map<AssociationId, int> index_;
  Count users_ = 0;
};

}  // namespace sverify::scheduler

#pragma once

#include <array>
#include <map>

#include "model/population.h"

// The ways in which users can submit, each followed from the old site to the new one.
namespace sverify::changes {

enum Side { kOld, kNew };
template <class T>
using Both = std::array<T, 2>;

struct Route {
  TraceJob job;                // the user, with -p, -A and -q where they are given
  Both<const Submitter*> who;  // what these lead to; null where the way is closed

  // The new site's, unless only the old one has it.
  Side open_side() const { return who[kNew] != nullptr ? kNew : kOld; }
};

// Users who are of one kind on each side are followed once.
class Routes {
 public:
  Routes(const Site& before, const Site& after);
  Routes(const Routes&) = delete;

  const std::string& partition_of(const Route& route) const;

  Both<Site> sites;         // without reservations: a job that waits for one to pass is not stuck
  bool real_users = false;  // or else one user is invented, in every account
  std::vector<Route> all;   // for each user, those with fewer flags first

 private:
  void pair_associations();
  void pair_credentials();
  const Submitter* follow(Side side, const TraceJob& job) const;

  Both<std::map<std::pair<std::string, Credentials>, Submitter>> submitters_;
};

}  // namespace sverify::changes

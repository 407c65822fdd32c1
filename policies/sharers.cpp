#include "policies/sharers.h"

#include <algorithm>

#include "model/named.h"
#include "model/stop.h"

namespace sverify {

// The population has only three users of each kind, so this goes to the associations.
std::vector<Submitter> sharers(const Inquiry& inquiry, const Submitter& who,
                               const EffectiveLimit& limit) {
  const Site& site = inquiry.site;
  std::vector<Submitter> users = {who};
  if (!is_shared(site, limit)) return users;
  const std::vector<Association>& rows = site.accounting.associations;
  for (AssociationId id = 0; id < std::ssize(rows); ++id) {
    stop_point();
    if (std::ssize(users) >= kUsersPerDepth * inquiry.depth) break;
    const std::string& user = rows[id].user;
    if (user.empty() || user == "root" ||
        std::ranges::find(users, user, &Submitter::user) != users.end())
      continue;
    const Credentials alike{who.credentials.partition, who.credentials.qos, id};
    const std::vector<Pool> pools = charged_pools(site, alike);
    if (std::ranges::find(pools, limit.pool) == pools.end()) continue;
    for_each_submitter(
        site, inquiry.workload, {{user, id, rows[id].invented}},
        [&](const StandIn&, const Credentials& credentials) { return credentials == alike; },
        [&](Submitter other) { users.push_back(std::move(other)); });
  }
  return users;
}

}  // namespace sverify

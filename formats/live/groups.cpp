#include "formats/live/groups.h"

#include <grp.h>
#include <pwd.h>

#include <algorithm>
#include <set>

namespace sverify::live {
namespace {

std::vector<gid_t> groups_of(const std::string& user) {
  const passwd* const entry = getpwnam(user.c_str());
  if (entry == nullptr) return {};
  const gid_t primary = entry->pw_gid;
  std::vector<gid_t> groups(1);
  int count = 1;
  if (getgrouplist(user.c_str(), primary, groups.data(), &count) >= 0) return groups;
  groups.resize(count);
  if (getgrouplist(user.c_str(), primary, groups.data(), &count) < 0) return {};
  groups.resize(count);
  return groups;
}

}  // namespace

void look_up_groups(Cluster& cluster, const std::string& user) {
  std::set<std::string> names;
  for (const Partition& partition : cluster.site.partitions)
    names.insert(partition.allow_groups->begin(), partition.allow_groups->end());
  for (const LiveReservation& reservation : cluster.state.reservations)
    names.insert(reservation.groups.begin(), reservation.groups.end());
  const std::vector<gid_t> own = names.empty() ? std::vector<gid_t>() : groups_of(user);
  if (own.empty()) return;
  std::vector<UnixGroup> groups;
  for (const std::string& name : names) {
    const group* const entry = getgrnam(name.c_str());
    if (entry == nullptr) return;
    groups.push_back(
        {name, std::ranges::count(own, entry->gr_gid) > 0 ? NameList{user} : NameList()});
  }
  cluster.site.groups = std::move(groups);
}

}  // namespace sverify::live

#include "verifier/changes/routes.h"

#include <algorithm>
#include <set>

#include "formats/trace_file.h"
#include "model/named.h"

namespace sverify::changes {
namespace {

constexpr const char* kInventedUser = "user1";
constexpr const char* kUnlistedAccount = "project";

bool is_user(const Association& row) { return !row.user.empty() && row.user != "root"; }

// The default account comes first.
NameList accounts_named(const Both<Site>& sites) {
  std::set<std::string> names;
  for (const Site& site : sites) {
    for (const Partition& partition : site.partitions) {
      names.insert(partition.allow_accounts->begin(), partition.allow_accounts->end());
      names.insert(partition.deny_accounts->begin(), partition.deny_accounts->end());
    }
  }
  std::string unlisted = kUnlistedAccount;
  while (names.contains(unlisted)) unlisted += "x";
  NameList accounts{unlisted};
  accounts.insert(accounts.end(), names.begin(), names.end());
  return accounts;
}

// Without accounting data: one user in no group, and one for each way of being in groups.
NameList users_to_invent(const Both<Site>& sites) {
  std::map<std::string, Both<std::set<std::string>>> groups_of;
  for (const Side side : {kOld, kNew}) {
    for (const UnixGroup& group : sites[side].groups) {
      for (const std::string& user : group.users) groups_of[user][side].insert(group.name);
    }
  }
  NameList users{kInventedUser};
  std::set<Both<std::set<std::string>>> seen;
  for (const auto& [user, groups] : groups_of) {
    if (user != kInventedUser && seen.insert(groups).second) users.push_back(user);
  }
  return users;
}

void invent_users(Site& site, const NameList& users, const NameList& accounts) {
  std::vector<Association>& rows = site.accounting.associations;
  if (!site.accounting.associations_known) {
    if (!has_database(site) && !*site.enforce.associations && accounts.size() == 1) return;
    NameList every_qos;
    for (const Qos& qos : site.accounting.qos) every_qos.push_back(qos.name);
    std::sort(every_qos.begin(), every_qos.end());
    for (const std::string& name : accounts)
      rows.push_back({.account = name, .parent = 0, .qos = {every_qos}, .default_qos = {"normal"}});
    site.accounting.associations_known = true;
  }
  const auto count = static_cast<AssociationId>(rows.size());
  for (AssociationId id = 0; id < count; ++id) {
    if (!rows[id].user.empty() || (id == 0 && count > 1)) continue;
    for (const std::string& user : users)
      rows.push_back(
          {.account = rows[id].account, .user = user, .parent = id, .qos = rows[id].qos});
  }
  index_users(site.accounting);
}

// A user, and what they give as -A.
using Member = std::pair<std::string, std::string>;

std::vector<Member> representatives(const Both<Site>& sites) {
  std::map<Member, Both<std::set<int>>> kinds_of;
  for (const Side side : {kOld, kNew}) {
    const std::vector<Association>& rows = sites[side].accounting.associations;
    const std::vector<int> kinds = association_kinds(sites[side]);
    for (std::size_t id = 0; id < rows.size(); ++id) {
      const Association& row = rows[id];
      if (!is_user(row)) continue;
      const PartitionId partition = sites[side].find_partition(row.partition);
      const int kind = kinds[id];
      kinds_of[{row.user, row.account}][side].insert(kind);
      if (find_association(sites[side], row.user, "", partition) == static_cast<AssociationId>(id))
        kinds_of[{row.user, ""}][side].insert(kind);
    }
  }
  std::vector<Member> members;
  std::set<Both<std::set<int>>> seen;
  for (const bool by_default : {true, false}) {
    for (const auto& [member, kinds] : kinds_of) {
      if (member.second.empty() == by_default && seen.insert(kinds).second)
        members.push_back(member);
    }
  }
  if (!members.empty()) return members;
  for (const std::string& user : users_to_invent(sites)) members.emplace_back(user, "");
  return members;
}

std::vector<StandIn> stand_ins(const Site& site, const std::vector<Member>& members) {
  std::set<std::pair<std::string, AssociationId>> rows;
  for (const auto& [user, account] : members) {
    for (PartitionId id = 0; id < static_cast<PartitionId>(site.partitions.size()); ++id)
      rows.emplace(user, find_association(site, user, account, id));
  }
  std::vector<StandIn> result;
  for (const auto& [user, row] : rows) {
    if (row != kNone || !site.accounting.associations_known || !*site.enforce.associations)
      result.push_back({user, row});
  }
  return result;
}

// The empty name, for no flag, and then those of either site.
template <class Named>
NameList flag_values(const std::vector<Named>& before, const std::vector<Named>& after) {
  NameList names{""};
  for (const auto* list : {&after, &before}) {
    for (const Named& each : *list) {
      if (std::find(names.begin(), names.end(), each.name) == names.end())
        names.push_back(each.name);
    }
  }
  return names;
}

}  // namespace

Routes::Routes(const Site& before, const Site& after) : sites{before, after} {
  for (Site& site : sites) site.reservations.clear();
  if (before.product != after.product) return;  // no command works on both
  if (after.product == Product::Slurm) {
    pair_associations();
  } else {
    pair_credentials();
  }
}

// Moab has no associations: each kind of either side is looked up on the other.
void Routes::pair_credentials() {
  Named named;
  for (const Site& site : sites) {
    const Population population = populate(site, {});
    for (const Submitter* who : population.kinds()) {
      if (std::ranges::count(named.users, who->user) == 0) named.users.push_back(who->user);
    }
  }
  real_users = named.users.size() > 1;
  std::map<std::string, Route> by_command;
  for (const Side side : {kOld, kNew}) {
    const Population population = populate(sites[side], {}, named);
    for (const Submitter* who : population.kinds()) {
      TraceJob job{.name = "example", .user = who->user, .request = who->request};
      job.request.partitions = {sites[side].partitions[who->credentials.partition].name};
      Route& route = by_command[job.user + " " + to_flags(job.request)];
      route.job = std::move(job);
      route.who[side] = &(submitters_[side][{who->user, who->credentials}] = *who);
    }
  }
  for (const auto& entry : by_command) all.push_back(entry.second);
}

void Routes::pair_associations() {
  const auto& [before, after] = sites;
  for (const Site& site : sites)
    real_users |= std::ranges::any_of(site.accounting.associations, is_user);
  if (!real_users) {
    const NameList accounts = accounts_named(sites);
    const NameList users = users_to_invent(sites);
    for (Site& site : sites) invent_users(site, users, accounts);
    real_users = users.size() > 1;
  }
  const std::vector<Member> members = representatives(sites);
  for (const Side side : {kOld, kNew}) {
    for_each_submitter(
        sites[side], {}, stand_ins(sites[side], members),
        [](const StandIn&, const Credentials&) { return true; },
        [&](const Submitter& who) {
          submitters_[side][{who.user, who.credentials}] = who;
        });
  }

  const NameList partitions = flag_values(before.partitions, after.partitions);
  const NameList all_qos = flag_values(before.accounting.qos, after.accounting.qos);
  for (const auto& [user, account] : members) {
    for (const std::string& partition : partitions) {
      std::set<Both<const Submitter*>> seen{{nullptr, nullptr}};
      for (const std::string& qos : all_qos) {
        TraceJob job{.name = "example", .user = user, .request = {.account = account, .qos = qos}};
        if (!partition.empty()) job.request.partitions = {partition};
        const Both<const Submitter*> who{follow(kOld, job), follow(kNew, job)};
        if (seen.insert(who).second) all.push_back({std::move(job), who});
      }
    }
  }
}

const std::string& Routes::partition_of(const Route& route) const {
  const Side side = route.open_side();
  return sites[side].partitions[route.who[side]->credentials.partition].name;
}

// SUB-1 to SUB-3
const Submitter* Routes::follow(Side side, const TraceJob& job) const {
  const Site& site = sites[side];
  const Request& flags = job.request;
  Credentials who{.partition = flags.partitions.empty()
                                   ? site.default_partition()
                                   : site.find_partition(flags.partitions.front())};
  who.association = find_association(site, job.user, flags.account, who.partition);
  who.qos = flags.qos.empty() || !has_database(site) ? *default_qos(site, who.association)
                                                     : site.accounting.find_qos(flags.qos);
  const auto found = submitters_[side].find({job.user, who});
  return found == submitters_[side].end() ? nullptr : &found->second;
}

}  // namespace sverify::changes

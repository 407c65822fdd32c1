#include "model/stand_ins.h"

#include <algorithm>
#include <map>
#include <set>

#include "model/access.h"
#include "model/named.h"

namespace sverify {
namespace {

constexpr std::size_t kMembers = 3;

// user1, user2, ... leaving out the names that the site has.
class NameSource {
 public:
  explicit NameSource(const Accounting& accounting) {
    for (const Association& association : accounting.associations) taken_.insert(association.user);
  }

  std::string next() {
    std::string name;
    do name = "user" + std::to_string(++serial_);
    while (taken_.contains(name));
    return name;
  }

 private:
  std::set<std::string> taken_;
  int serial_ = 0;
};

// One account for each that a partition admits by name, and one that none does.
void invent_accounts(Site& site) {
  std::set<std::string> names;
  for (const Partition& partition : site.partitions)
    names.insert(partition.allow_accounts->begin(), partition.allow_accounts->end());
  std::string other = "project";
  while (names.contains(other)) other += "x";
  names.insert(other);
  for (const Association& known : site.accounting.associations) names.erase(known.account);

  NameList every_qos;
  for (const Qos& qos : site.accounting.qos) every_qos.push_back(qos.name);
  std::sort(every_qos.begin(), every_qos.end());
  for (const std::string& name : names) {
    site.accounting.associations.push_back({.account = name,
                                            .parent = 0,
                                            .invented = true,
                                            .qos = {every_qos},
                                            .default_qos = {"normal"}});
  }
}

std::string own_settings(const Association& association) {
  std::string text = *association.default_qos + ";" + association.partition + ";";
  for (const std::string& qos : *association.qos) text += qos + ",";
  text += std::to_string(association.priority->value_or(-1));
  for (const Limit& limit : association.limits) {
    text += ";" + std::to_string(static_cast<int>(limit.kind)) + limit.tres + "=" +
            std::to_string(limit.value);
  }
  return text;
}

// Equal for associations whose jobs every rule treats alike.
std::vector<int> number_kinds(const Site& site, const Named& named) {
  const std::vector<Association>& tree = site.accounting.associations;
  std::map<std::pair<std::string, std::string>, std::string> own_partitions;  // SUB-2
  for (const Association& entry : tree) {
    if (!entry.partition.empty())
      own_partitions[{entry.user, entry.account}] += entry.partition + ",";
  }

  std::map<std::string, int> numbers;
  std::vector<int> kinds(tree.size());
  for (AssociationId id = 0; id < static_cast<AssociationId>(tree.size()); ++id) {
    const Association& entry = tree[id];
    std::string text = own_settings(entry) + "|";
    if (entry.parent != kNone) text += std::to_string(kinds[entry.parent]);
    if (entry.user.empty() || !site.groups.empty()) {
      for (PartitionId p = 0; p < static_cast<PartitionId>(site.partitions.size()); ++p) {
        const bool allowed =
            entry.user.empty() ? allows_account(site, p, id) : allows_user(site, p, entry.user);
        text += allowed ? '+' : '-';
      }
    }
    const auto shadowed = own_partitions.find({entry.user, entry.account});
    if (shadowed != own_partitions.end()) text += shadowed->second;
    text += entry.user.empty() ? 'a' : 'u';
    const NameList& names = entry.user.empty() ? named.accounts : named.users;
    const std::string& name = entry.user.empty() ? entry.account : entry.user;
    if (std::find(names.begin(), names.end(), name) != names.end()) text += "=" + name;
    kinds[id] = numbers.try_emplace(text, static_cast<int>(numbers.size())).first->second;
  }
  return kinds;
}

// A new user like `model`, which is a user's association or an account without users.
StandIn invent_user(Site& site, AssociationId model, NameSource& names) {
  std::vector<Association>& tree = site.accounting.associations;
  Association entry = tree[model];
  if (entry.user.empty()) entry = {.account = entry.account, .parent = model, .qos = entry.qos};
  entry.user = names.next();
  entry.invented = entry.is_default = true;
  entry.raw_usage = 0;
  tree.push_back(entry);
  return {entry.user, static_cast<AssociationId>(tree.size()) - 1, true};
}

std::vector<StandIn> choose_members(Site& site, const std::vector<AssociationId>& kind,
                                    NameSource& names) {
  const std::vector<Association>& tree = site.accounting.associations;
  std::vector<StandIn> members;
  if (!tree[kind.front()].user.empty()) {
    std::map<AssociationId, AssociationId> first_in_account;
    members = {{tree[kind.front()].user, kind.front()}};
    for (const AssociationId id : kind) {
      const auto [first, is_new] = first_in_account.try_emplace(tree[id].parent, id);
      if (is_new) continue;
      members = {{tree[first->second].user, first->second}, {tree[id].user, id}};
      break;
    }
  }
  const bool has_colleagues = members.size() == 2;
  const AssociationId model = members.empty() ? kind.front() : members.front().association;
  for (const bool from_another_account : {true, false}) {
    for (const AssociationId id : kind) {
      const auto same_user = [&](const StandIn& member) { return member.user == tree[id].user; };
      if (members.empty() || members.size() == kMembers) break;
      if (from_another_account && tree[id].parent == tree[model].parent) continue;
      if (std::none_of(members.begin(), members.end(), same_user))
        members.push_back({tree[id].user, id});
    }
  }
  if (!has_colleagues) members.push_back(invent_user(site, model, names));
  while (members.size() < kMembers) members.push_back(invent_user(site, model, names));
  return members;
}

}  // namespace

std::vector<int> association_kinds(const Site& site) { return number_kinds(site, {}); }

std::vector<std::vector<StandIn>> choose_stand_ins(Site& site) {
  return choose_stand_ins(site, {});
}

std::vector<std::vector<StandIn>> choose_stand_ins(Site& site, const Named& named) {
  NameSource names(site.accounting);
  if (!site.accounting.associations_known) {
    const bool lists_accounts =
        std::any_of(site.partitions.begin(), site.partitions.end(),
                    [](const Partition& partition) { return !partition.allow_accounts->empty(); });
    if (!*site.enforce.uses_database && !*site.enforce.associations && !lists_accounts)
      return {{{names.next()}, {names.next()}, {names.next()}}};
    invent_accounts(site);
    site.accounting.associations_known = true;
  }

  const std::vector<Association>& tree = site.accounting.associations;
  const auto is_ordinary_user = [](const Association& entry) {
    return !entry.user.empty() && entry.user != "root";
  };
  std::vector<bool> has_members(tree.size());
  for (const Association& entry : tree) {
    if (entry.parent != kNone && (entry.user.empty() || is_ordinary_user(entry)))
      has_members[entry.parent] = true;
  }
  const std::vector<int> kinds = number_kinds(site, named);
  std::map<int, std::vector<AssociationId>> by_kind;
  for (AssociationId id = 0; id < static_cast<AssociationId>(kinds.size()); ++id) {
    if (is_ordinary_user(tree[id]) || (tree[id].user.empty() && !has_members[id]))
      by_kind[kinds[id]].push_back(id);
  }

  std::vector<std::vector<StandIn>> stand_ins;
  for (const auto& entry : by_kind) stand_ins.push_back(choose_members(site, entry.second, names));
  // A trace is cast from the first kinds that serve, and reads best with real users.
  const auto has_two_real = [](const std::vector<StandIn>& members) {
    return !members[1].invented;
  };
  std::stable_partition(stand_ins.begin(), stand_ins.end(), has_two_real);
  return stand_ins;
}

}  // namespace sverify

#include "model/access.h"

#include <strings.h>

#include <algorithm>

namespace sverify {
namespace {

bool contains(const NameList& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// The database keeps names in lower case, and looks them up in any.
bool same_name(const std::string& first, const std::string& second) {
  return strcasecmp(first.c_str(), second.c_str()) == 0;
}

bool contains_any_case(const NameList& names, const std::string& name) {
  return std::any_of(names.begin(), names.end(),
                     [&](const std::string& entry) { return same_name(entry, name); });
}

std::vector<AssociationId> rows_of(const Accounting& accounting, const std::string& user) {
  std::vector<AssociationId> rows;
  std::size_t next = 0;
  const auto& index = accounting.user_index;
  if (index && index->covers <= accounting.associations.size()) {
    if (const auto found = index->rows.find(user); found != index->rows.end()) rows = found->second;
    next = index->covers;
  }
  for (; next < accounting.associations.size(); ++next) {
    if (accounting.associations[next].user == user) rows.push_back(static_cast<int>(next));
  }
  return rows;
}

bool ignores_account_lists(const Site& site) {
  return has(site.release, Behaviour::AccountListsNeedEnforcement) && !*site.enforce.associations;
}

bool lists_account(const Site& site, const NameList& accounts, AssociationId association) {
  const auto& rows = site.accounting.associations;
  if (!has(site.release, Behaviour::AccountListsCoverChildren)) {
    return contains(accounts, rows[association].account);
  }
  for (AssociationId id = association; id != kNone; id = rows[id].parent) {
    if (contains_any_case(accounts, rows[id].account)) return true;
  }
  return false;
}

}  // namespace

void index_users(Accounting& accounting) {
  auto index = std::make_shared<UserIndex>();
  for (const Association& row : accounting.associations) {
    if (!row.user.empty()) index->rows[row.user].push_back(static_cast<int>(index->covers));
    ++index->covers;
  }
  accounting.user_index = std::move(index);
}

bool has_database(const Site& site) {
  return *site.enforce.uses_database || site.accounting.associations_known ||
         site.accounting.qos_known;
}

AssociationId find_association(const Site& site, const std::string& user,
                               const std::string& account, PartitionId partition) {
  if (user.empty()) return kNone;
  const auto& table = site.accounting.associations;
  const std::vector<AssociationId> rows = rows_of(site.accounting, user);
  if (rows.empty()) return kNone;

  // A user's first account is the default until another is made so.
  const auto marked = std::find_if(rows.begin(), rows.end(),
                                   [&](AssociationId id) { return table[id].is_default; });
  const std::string& usual = table[marked == rows.end() ? rows.front() : *marked].account;
  const std::string& wanted = account.empty() ? usual : account;

  AssociationId general = kNone;
  for (const AssociationId id : rows) {
    const Association& row = table[id];
    if (!same_name(row.account, wanted)) continue;
    if (row.partition.empty()) {
      general = id;
    } else if (partition != kNone && same_name(row.partition, site.partitions[partition].name)) {
      return id;
    }
  }
  return general;
}

Setting<QosId> default_qos(const Site& site, AssociationId association) {
  if (!has_database(site)) return {kNone};
  const Accounting& accounting = site.accounting;
  const auto named_by = [&](AssociationId id) -> Setting<QosId> {
    const auto& name = accounting.associations[id].default_qos;
    return {accounting.find_qos(*name), name.origin};
  };
  for (AssociationId id = association; id != kNone; id = accounting.associations[id].parent) {
    if (!accounting.associations[id].default_qos->empty()) return named_by(id);
  }
  if (association != kNone) {
    const auto& allowed = accounting.associations[association].qos;
    if (allowed->size() == 1) return {accounting.find_qos(allowed->front()), allowed.origin};
  }
  if (!accounting.associations.front().default_qos->empty()) return named_by(0);
  return {0};
}

bool may_use_qos(const Site& site, AssociationId association, QosId qos) {
  if (!*site.enforce.qos || association == kNone) return true;
  return qos != kNone &&
         contains(*site.accounting.associations[association].qos, site.accounting.qos[qos].name);
}

bool allows_account(const Site& site, PartitionId partition, AssociationId association) {
  const Partition& entry = site.partitions[partition];
  if (ignores_account_lists(site)) return true;
  if (association == kNone) {
    const bool may_have_one = has_database(site) && !site.accounting.associations_known;
    return may_have_one || entry.allow_accounts->empty();
  }
  if (!entry.allow_accounts->empty())
    return lists_account(site, *entry.allow_accounts, association);
  return !lists_account(site, *entry.deny_accounts, association);
}

bool allows_account_name(const Site& site, PartitionId partition, const std::string& account) {
  const Partition& entry = site.partitions[partition];
  if (ignores_account_lists(site)) return true;
  if (entry.allow_accounts->empty()) return !contains_any_case(*entry.deny_accounts, account);
  // It may be the child of a listed account.
  return has(site.release, Behaviour::AccountListsCoverChildren) ||
         contains_any_case(*entry.allow_accounts, account);
}

bool allows_qos(const Site& site, PartitionId partition, QosId qos) {
  const Partition& entry = site.partitions[partition];
  if (qos == kNone) return !has_database(site) || entry.allow_qos->empty();
  const std::string& name = site.accounting.qos[qos].name;
  if (!entry.allow_qos->empty()) return contains_any_case(*entry.allow_qos, name);
  return !contains_any_case(*entry.deny_qos, name);
}

bool allows_user(const Site& site, PartitionId partition, const std::string& user) {
  const Partition& entry = site.partitions[partition];
  if (user == "root") return true;
  if (*entry.root_only) return false;
  if (entry.allow_groups->empty() || site.groups.empty()) return true;
  return std::any_of(site.groups.begin(), site.groups.end(), [&](const UnixGroup& group) {
    return contains(*entry.allow_groups, group.name) && contains(group.users, user);
  });
}

QosId partition_qos(const Site& site, PartitionId partition) {
  if (partition == kNone || site.partitions[partition].qos->empty()) return kNone;
  const auto& table = site.accounting.qos;
  const auto found = std::find_if(table.begin(), table.end(), [&](const Qos& qos) {
    return same_name(qos.name, *site.partitions[partition].qos);
  });
  return found == table.end() ? kNone : static_cast<QosId>(found - table.begin());
}

std::array<QosId, 2> qos_order(const Site& site, const Credentials& credentials) {
  const QosId of_job = credentials.qos;
  const QosId of_partition = partition_qos(site, credentials.partition);
  if (of_partition == kNone || of_partition == of_job) return {of_job, kNone};
  if (of_job != kNone && *site.accounting.qos[of_job].over_part_qos) return {of_job, of_partition};
  return {of_partition, of_job};
}

Setting<Count> association_priority(const Site& site, AssociationId association) {
  const auto& rows = site.accounting.associations;
  for (AssociationId id = association; id != kNone; id = rows[id].parent) {
    if (rows[id].priority->has_value()) return {**rows[id].priority, rows[id].priority.origin};
  }
  return {};
}

}  // namespace sverify

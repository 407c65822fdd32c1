#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/site.h"

// Who may submit where (SUB-2, SUB-3, SUB-5, SUB-6).
namespace sverify {

// The names by which Moab, which has no associations, knows a job. The account may be empty.
struct Identity {
  std::string user;
  std::string group;
  std::string account;

  auto operator<=>(const Identity&) const = default;
};

// The partition, QOS and association that a job runs under.
struct Credentials {
  PartitionId partition = kNone;
  QosId qos = kNone;                  // none without a database
  AssociationId association = kNone;  // none if the user has no association
  std::optional<Identity> identity{};

  auto operator<=>(const Credentials&) const = default;
};

// Makes find_association take constant time.
void index_users(Accounting& accounting);
// Whether jobs have a QOS at all.
bool has_database(const Site& site);

// SUB-2. An empty account is the user's default.
AssociationId find_association(const Site& site, const std::string& user,
                               const std::string& account, PartitionId partition);
// SUB-3
Setting<QosId> default_qos(const Site& site, AssociationId association);
// SUB-5: any QOS, unless `qos` is enforced.
bool may_use_qos(const Site& site, AssociationId association, QosId qos);
// SUB-6
bool allows_account(const Site& site, PartitionId partition, AssociationId association);
// The same for a job of which only the account's name is known.
bool allows_account_name(const Site& site, PartitionId partition, const std::string& account);
bool allows_qos(const Site& site, PartitionId partition, QosId qos);
bool allows_user(const Site& site, PartitionId partition, const std::string& user);
QosId partition_qos(const Site& site, PartitionId partition);
// LIM-1: the partition QOS and the job QOS, the one that prevails first. Either may be kNone.
std::array<QosId, 2> qos_order(const Site& site, const Credentials& credentials);
// Inherited from the nearest ancestor that sets it.
Setting<Count> association_priority(const Site& site, AssociationId association);

}  // namespace sverify

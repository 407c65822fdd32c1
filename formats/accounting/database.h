#pragma once

#include <deque>
#include <map>
#include <string>
#include <tuple>

#include "formats/accounting/entries.h"

namespace sverify::accounting {

inline constexpr std::size_t kMaxAssociations = 120'000;
inline constexpr std::size_t kMaxQos = 10'000;
inline constexpr int kMaxAccountDepth = 100;

// What slurmdbd would hold for one cluster. Entries never move, and deleted ones stay in place.
struct Database {
  using Index = std::map<std::string, std::vector<AssociationEntry*>>;

  Database(const Site& site, Problems& problems);

  QosEntry* find_qos(const std::string& name);
  AssociationEntry* find(const std::string& account, const std::string& user = "",
                         const std::string& partition = "");
  // Each finds the entry or makes it.
  QosEntry& qos_entry(const std::string& name, const Place& at);
  AssociationEntry& entry(const std::string& account, const std::string& user,
                          const std::string& partition, const Place& at);
  void remove(AssociationEntry& entry);
  // Applies a field, and reports a key that the entry does not have.
  void set(QosEntry& entry, const Field& field, const Place& at, Form form);
  void set(AssociationEntry& entry, const Field& field, const Place& at, Form form);
  // Whether what is said of these clusters holds here; none stands for all (CMD-3).
  bool is_ours(const NameList& clusters) const;

  const Site& site;
  Problems& problems;
  std::string cluster;
  bool associations_known = false;
  bool qos_known = false;
  std::deque<QosEntry> qos;                   // normal first
  std::deque<AssociationEntry> associations;  // root first
  std::map<std::string, QosEntry*> qos_by_name;
  std::map<std::tuple<std::string, std::string, std::string>, AssociationEntry*> by_name;
  Index by_user;
  Index by_account;  // the users' associations
  std::map<std::string, std::string> default_accounts;
};

// Whether a name, which may be cut short (SHO-1), can stand for `whole`.
bool may_be(const std::string& name, const std::string& whole);
// Adds what the listing says and no earlier one has said (ACC-1).
void merge(Database& database, const Listing& listing);
// Forgets the values that listings only repeat from a parent (SHO-3).
void drop_inherited_values(Database& database);
// CMD-3, CMD-4
void run(Database& database, const Command& command);
NameList clusters_named(const Command& command);
// DMP-5
void load(Database& database, const Listing& dump, bool clean);
// Resolves inheritance, checks the whole, and writes it into the site.
void finish(Database& database, Site& site);

}  // namespace sverify::accounting

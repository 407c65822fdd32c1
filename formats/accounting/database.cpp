#include "formats/accounting/database.h"

#include <fmt/core.h>

#include "formats/strings.h"

namespace sverify::accounting {
namespace {

constexpr std::size_t kMaxNameBytes = 255;
// In the units of Problems::spend, where one is a comparison.
constexpr std::size_t kWorkOfAField = 16;

void check_name(const std::string& name, const Place& at) {
  if (name.find_first_of("\r\n") != std::string::npos)
    Problems::refuse(at, "a name holds a line break", "check the line's quotes and separators");
  if (name.size() <= kMaxNameBytes) return;
  Problems::refuse(at, fmt::format("a name is longer than {} bytes", kMaxNameBytes),
                   "check the line's quotes and separators");
}

bool takes_sign(const Key& key) {
  return key.meaning == Meaning::QosList || key.meaning == Meaning::Preempt ||
         key.meaning == Meaning::Flags || key.meaning == Meaning::Nothing;
}

template <class AnyEntry>
const Key* set_field(AnyEntry& entry, Scope scope, const Field& field, const Place& at, Form form,
                     Problems& problems) {
  problems.spend(kWorkOfAField + field.value.size() / kWorkOfAField, at);
  if (entry.at.file == nullptr) entry.at = at;
  const Key* key = find_key(field.key, scope);
  if (key == nullptr) {
    problems.error(at,
                   fmt::format("'{}' is not a key of {}", excerpt(field.key),
                               scope == kOfQos ? "a QOS" : "an association"),
                   key_remedy(field.key, scope));
    return nullptr;
  }
  if (field.sign != '=' && !takes_sign(*key)) {
    problems.unknown(at, field.key, fmt::format("{}{}= is not read", field.key, field.sign),
                     "write the resulting value, with =");
  } else if (field.cut) {
    entry.cut.emplace(key->slots(), at.location(field.key));
  } else if (key->meaning != Meaning::Nothing) {
    assign(entry, {*key, field, at, at.origin(field.key), form, problems});
    if (field.sign == '=' && key->tres.empty()) entry.cut.erase(key->slots());
  }
  return key;
}

}  // namespace

Database::Database(const Site& site, Problems& problems) : site(site), problems(problems) {
  qos_entry("normal", {});
  entry("root", "", "", {}).parent = {};
}

QosEntry* Database::find_qos(const std::string& name) {
  const auto found = qos_by_name.find(name);
  return found == qos_by_name.end() || found->second->deleted ? nullptr : found->second;
}

AssociationEntry* Database::find(const std::string& account, const std::string& user,
                                 const std::string& partition) {
  const auto found = by_name.find({account, user, partition});
  return found == by_name.end() ? nullptr : found->second;
}

QosEntry& Database::qos_entry(const std::string& name, const Place& at) {
  QosEntry*& entry = qos_by_name[name];
  if (entry == nullptr) {
    check_name(name, at);
    if (qos.size() >= kMaxQos) {
      Problems::refuse(at, fmt::format("there are more than {} QOS", kMaxQos),
                       "give only those that the cluster uses");
    }
    entry = &qos.emplace_back();
    entry->qos = {.name = name, .defined = false};
  }
  if (entry->at.file == nullptr) entry->at = at;
  return *entry;
}

AssociationEntry& Database::entry(const std::string& account, const std::string& user,
                                  const std::string& partition, const Place& at) {
  AssociationEntry*& entry = by_name[{account, user, partition}];
  if (entry == nullptr) {
    for (const std::string* name : {&account, &user, &partition}) check_name(*name, at);
    if (associations.size() >= kMaxAssociations) {
      Problems::refuse(at, fmt::format("there are more than {} associations", kMaxAssociations),
                       "give the data of one cluster");
    }
    entry = &associations.emplace_back();
    entry->association = {.account = account, .user = user, .partition = partition};
    if (!user.empty()) {
      by_user[user].push_back(entry);
      by_account[account].push_back(entry);
    }
  }
  if (entry->at.file == nullptr) entry->at = at;
  return *entry;
}

void Database::remove(AssociationEntry& entry) {
  if (entry.deleted) return;
  entry.deleted = true;
  by_name.erase({entry.association.account, entry.association.user, entry.association.partition});
}

void Database::set(QosEntry& entry, const Field& field, const Place& at, Form form) {
  set_field(entry, kOfQos, field, at, form, problems);
}

void Database::set(AssociationEntry& entry, const Field& field, const Place& at, Form form) {
  const Key* key = set_field(entry, kOfAssociation, field, at, form, problems);
  if (key == nullptr || field.cut || field.value.empty()) return;
  if (key->meaning == Meaning::DefaultAccount && !entry.association.user.empty()) {
    default_accounts[entry.association.user] = lower(field.value);
  }
}

bool Database::is_ours(const NameList& clusters) const {
  return clusters.empty() || std::find(clusters.begin(), clusters.end(), cluster) != clusters.end();
}

}  // namespace sverify::accounting

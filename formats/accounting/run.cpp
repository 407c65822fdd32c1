// What sacctmgr's add, modify and delete do to the database (CMD-3, CMD-4).
#include <fmt/core.h>

#include <utility>

#include "formats/accounting/database.h"
#include "formats/strings.h"

namespace sverify::accounting {
namespace {

// A command's words, apart into those that say which entries and the rest.
struct Selection {
  NameList qos;
  NameList clusters;
  NameList accounts;
  NameList users;
  std::optional<NameList> partitions;
  std::vector<Field> rest;
};

NameList* list_for(Selection& selection, Entity entity, Meaning meaning) {
  if (meaning == Meaning::Name) {
    if (entity == Entity::Qos) return &selection.qos;
    meaning = entity == Entity::Cluster   ? Meaning::Cluster
              : entity == Entity::Account ? Meaning::Account
                                          : Meaning::User;
  }
  if (meaning == Meaning::Cluster) return &selection.clusters;
  if (meaning == Meaning::Account) return &selection.accounts;
  if (meaning == Meaning::User) return &selection.users;
  if (meaning != Meaning::Partition) return nullptr;
  if (!selection.partitions) selection.partitions.emplace();
  return &*selection.partitions;
}

Scope scope_of(Entity entity) { return entity == Entity::Qos ? kOfQos : kOfAssociation; }

Meaning meaning_of(const Field& field, Entity entity) {
  if (field.key.empty() || (entity == Entity::Qos && abbreviates(field.key, "QosLevel", 1))) {
    return Meaning::Name;
  }
  const Key* key = find_key(field.key, scope_of(entity));
  return key == nullptr ? Meaning::Nothing : key->meaning;
}

Selection select(const Command& command) {
  Selection selection;
  for (const Field& field : command.where) {
    NameList* list = list_for(selection, command.entity, meaning_of(field, command.entity));
    if (list == nullptr) {
      selection.rest.push_back(field);
      continue;
    }
    for (std::string& name : names_in(field.value)) list->push_back(std::move(name));
  }
  return selection;
}

const Field* field_for(const std::vector<Field>& fields, Meaning meaning) {
  const auto found = std::find_if(fields.rbegin(), fields.rend(), [&](const Field& field) {
    return meaning_of(field, Entity::User) == meaning;
  });
  return found == fields.rend() ? nullptr : &*found;
}

// Adding what exists changes nothing (CMD-3), but it does say what a listing left unsaid.
template <class AnyEntry>
void add_fields(Database& database, AnyEntry& entry, const Command& command,
                const std::vector<Field>& fields) {
  for (const Field& field : fields) {
    const Key* key = find_key(field.key, scope_of(command.entity));
    if (key == nullptr || (entry.settled & key->slots()) == 0) {
      database.set(entry, field, command.at, Form::Commands);
    }
  }
  entry.settled = ~Slots{0};
}

void warn_exists(Database& database, const Command& command, const Entry& entry,
                 const std::string& what, const Selection& selection) {
  if (entry.settled != ~Slots{0} || selection.rest.empty()) return;
  database.problems.warning(command.at,
                            fmt::format("{} exists already, so this changes nothing", what),
                            "use modify to change it");
}

void add_qos(Database& database, const Command& command, const Selection& selection) {
  for (const std::string& name : selection.qos) {
    QosEntry& entry = database.qos_entry(name, command.at);
    if (entry.deleted) entry = {{.at = command.at}, {.name = name}};
    warn_exists(database, command, entry, "QOS " + name, selection);
    if (!entry.qos.origin) entry.qos.origin = command.at.origin("Name");
    entry.qos.defined = true;
    add_fields(database, entry, command, selection.rest);
  }
}

void add_association(Database& database, const Command& command, const Selection& selection,
                     AssociationEntry& entry) {
  Association& association = entry.association;
  const bool of_user = !association.user.empty();
  warn_exists(database, command, entry,
              of_user ? fmt::format("user {} in account {}", association.user, association.account)
                      : "account " + association.account,
              selection);
  if (!association.origin) association.origin = command.at.origin(of_user ? "User" : "Account");
  add_fields(database, entry, command, selection.rest);
}

void add_users(Database& database, const Command& command, Selection selection) {
  const Field* default_account = field_for(selection.rest, Meaning::DefaultAccount);
  if (selection.accounts.empty() && default_account != nullptr) {
    selection.accounts = names_in(default_account->value);
  }
  if (selection.accounts.empty()) {
    return database.problems.error(command.at, "the user is given no account", "add Account=NAME");
  }
  NameList partitions = selection.partitions.value_or(NameList{});
  if (partitions.empty()) partitions.emplace_back();
  const double count =
      static_cast<double>(selection.users.size()) * selection.accounts.size() * partitions.size();
  if (count > kMaxAssociations) {
    Problems::refuse(command.at,
                     fmt::format("this adds more than {} associations", kMaxAssociations),
                     "shorten its lists");
  }
  database.problems.spend(static_cast<std::size_t>(count) * 16, command.at);
  for (const std::string& user : selection.users) {
    const bool is_new = !database.by_user.contains(user);
    if (is_new) database.default_accounts.emplace(user, selection.accounts.front());
    for (const std::string& account : selection.accounts) {
      for (const std::string& partition : partitions) {
        add_association(database, command, selection,
                        database.entry(account, user, partition, command.at));
      }
    }
  }
}

void add(Database& database, const Command& command, const Selection& selection) {
  const NameList& names = command.entity == Entity::Qos       ? selection.qos
                          : command.entity == Entity::Cluster ? selection.clusters
                          : command.entity == Entity::Account ? selection.accounts
                                                              : selection.users;
  if (names.empty()) {
    return database.problems.error(command.at, "the command names nothing to add",
                                   "write the name first, as in `add qos high`");
  }
  if (command.entity == Entity::Qos) return add_qos(database, command, selection);
  if (command.entity == Entity::User) return add_users(database, command, selection);
  for (const std::string& name : command.entity == Entity::Cluster ? NameList{"root"} : names) {
    add_association(database, command, selection, database.entry(name, "", "", command.at));
  }
}

void report_missing(Database& database, const Command& command, const std::string& what) {
  database.problems.unknown(
      command.at, "Name",
      fmt::format("{} is changed but never added, so its other settings are unknown", what),
      "check its spelling, or give the data that defines it with --accounting");
}

std::vector<QosEntry*> matching_qos(Database& database, const Command& command,
                                    const Selection& selection) {
  std::vector<QosEntry*> entries;
  for (const std::string& name : selection.qos) {
    QosEntry* entry = database.find_qos(name);
    if (command.verb == Command::Verb::Modify && (entry == nullptr || !entry->qos.defined)) {
      report_missing(database, command, "QOS " + name);
      entry = &database.qos_entry(name, command.at);
      entry->qos.defined = true;
      entry->settled = ~Slots{0};
    }
    if (entry != nullptr) entries.push_back(entry);
  }
  if (selection.qos.empty()) {
    for (QosEntry& entry : database.qos) entries.push_back(&entry);
  }
  database.problems.spend(entries.size(), command.at);
  return entries;
}

// The associations that could match, found without a walk over all of them.
std::vector<AssociationEntry*> candidates(Database& database, const Command& command,
                                          const Selection& selection) {
  std::vector<AssociationEntry*> entries;
  if (command.entity == Entity::Cluster) return {&database.associations.front()};
  if (selection.users.empty() && selection.accounts.empty()) {
    for (AssociationEntry& entry : database.associations) entries.push_back(&entry);
  } else if (command.entity == Entity::Account && selection.users.empty()) {
    for (const std::string& name : selection.accounts) {
      if (database.find(name) == nullptr && command.verb == Command::Verb::Modify) {
        report_missing(database, command, "account " + name);
        database.entry(name, "", "", command.at).settled = ~Slots{0};
      }
      if (AssociationEntry* entry = database.find(name)) entries.push_back(entry);
    }
  } else {
    const Database::Index& index = selection.users.empty() ? database.by_account : database.by_user;
    for (const std::string& name : selection.users.empty() ? selection.accounts : selection.users) {
      const auto found = index.find(name);
      if (found == index.end()) continue;
      database.problems.spend(found->second.size(), command.at);
      entries.insert(entries.end(), found->second.begin(), found->second.end());
    }
  }
  return entries;
}

bool is_among(const NameList& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool matches(Database& database, const AssociationEntry& entry, const Command& command,
             const Selection& selection) {
  const Association& association = entry.association;
  const bool wants_user = command.entity == Entity::User || !selection.users.empty();
  if (entry.deleted || association.user.empty() == wants_user) return false;
  if (!selection.accounts.empty() && !is_among(selection.accounts, association.account))
    return false;
  if (selection.partitions &&
      !(selection.partitions->empty() ? association.partition.empty()
                                      : is_among(*selection.partitions, association.partition))) {
    return false;
  }
  return std::all_of(selection.rest.begin(), selection.rest.end(), [&](const Field& field) {
    database.problems.spend(field.value.size(), command.at);
    if (meaning_of(field, command.entity) == Meaning::Parent) {
      return association.user.empty() && is_among(names_in(field.value), *entry.parent);
    }
    const auto found = database.default_accounts.find(association.user);
    return found != database.default_accounts.end() &&
           is_among(names_in(field.value), found->second);
  });
}

std::vector<AssociationEntry*> matching_associations(Database& database, const Command& command,
                                                     const Selection& selection) {
  std::vector<AssociationEntry*> entries = candidates(database, command, selection);
  const std::size_t conditions = 1 + selection.accounts.size() / 8 + selection.rest.size() +
                                 (selection.partitions ? selection.partitions->size() / 8 : 0);
  database.problems.spend(entries.size() * conditions, command.at);
  std::erase_if(entries,
                [&](auto* entry) { return !matches(database, *entry, command, selection); });
  if (entries.empty() && command.verb == Command::Verb::Modify) {
    database.problems.unknown(command.at, "Name",
                              fmt::format("`{}` matches no association", command.at.text),
                              "check its names, or give the data that adds them with --accounting");
  }
  return entries;
}

// Reports the first word that cannot be followed.
bool is_readable(Database& database, const Command& command, const Selection& selection) {
  const auto unread = [&](const Field& field, std::string_view role) {
    database.problems.unknown(
        command.at, field.key,
        fmt::format("this command is left out: {} {} is not followed", role, excerpt(field.key)),
        "name the entries instead, or give the output of `sacctmgr dump`");
    return false;
  };
  for (const Field& field : selection.rest) {
    const Meaning meaning = meaning_of(field, command.entity);
    if (meaning == Meaning::Parent || meaning == Meaning::DefaultAccount) continue;
    if (command.verb == Command::Verb::Modify && command.set.empty()) break;
    return unread(field, "the condition");
  }
  for (const Field& field : command.set) {
    const Meaning meaning = meaning_of(field, command.entity);
    if (meaning == Meaning::Rename) return unread(field, "the change of name with");
    if (meaning == Meaning::Cluster) return unread(field, "after `set`, the key");
  }
  return true;
}

void modify(Database& database, const Command& command, const Selection& selection) {
  if (command.set.empty()) {
    return database.problems.error(command.at, "the command sets nothing",
                                   "write `set` before the new values");
  }
  const auto set_all = [&](const auto& entries) {
    for (auto* entry : entries) {
      for (const Field& field : command.set) {
        if (!field.key.empty()) database.set(*entry, field, command.at, Form::Commands);
      }
    }
  };
  const auto bare = std::find_if(command.set.begin(), command.set.end(),
                                 [](const Field& field) { return field.key.empty(); });
  if (command.entity != Entity::Qos) {
    if (bare == command.set.end())
      return set_all(matching_associations(database, command, selection));
    return database.problems.error(
        command.at, fmt::format("'{}' after `set` is not Key=value", excerpt(bare->value)),
        "write names before `set`, and no spaces around = or after a comma");
  }
  const std::vector<QosEntry*> entries = matching_qos(database, command, selection);
  if (bare != command.set.end() && (entries.size() > 1 || !selection.qos.empty())) {
    database.problems.warning(
        command.at,
        fmt::format("sacctmgr ignores '{}' after `set`{}", excerpt(bare->value),
                    selection.qos.empty() ? ", and so changes every QOS" : ""),
        "write names before `set`, and no spaces around = or after a comma");
  }
  for (QosEntry* entry : entries) {
    if (!entry->qos.origin && entry->qos.defined) entry->qos.origin = command.at.origin("Name");
  }
  set_all(entries);
}

void remove_qos(Database& database, QosEntry& entry, const Place& at) {
  const std::string name = entry.qos.name;
  entry = {{.at = at, .deleted = true}, {.name = name}};
  const auto forget = [&](QosList& list) {
    if (list.own) list.own->erase(name);
    list.added.erase(name);
  };
  database.problems.spend(database.qos.size() + database.associations.size(), at);
  for (QosEntry& other : database.qos) forget(other.preempt);
  for (AssociationEntry& other : database.associations) {
    forget(other.qos);
    if (*other.association.default_qos == name) other.association.default_qos = {};
  }
}

void remove(Database& database, const Command& command, const Selection& selection) {
  if (command.where.empty()) {
    return database.problems.error(command.at, "the command names nothing to delete",
                                   "write the name, as in `delete user ann`");
  }
  if (command.entity == Entity::Qos) {
    for (QosEntry* entry : matching_qos(database, command, selection)) {
      remove_qos(database, *entry, command.at);
    }
    return;
  }
  if (command.entity == Entity::Cluster) {
    const Record root{
        .entity = Entity::Cluster, .at = command.at, .cluster = database.cluster, .name = "root"};
    load(database, {.records = {root}}, true);
    database.associations.front().settled = 0;
    return;
  }
  for (AssociationEntry* entry : matching_associations(database, command, selection)) {
    if (entry == &database.associations.front()) continue;
    database.remove(*entry);
    if (!entry->association.user.empty()) continue;
    for (AssociationEntry* member :
         std::exchange(database.by_account[entry->association.account], {})) {
      database.remove(*member);
    }
  }
}

}  // namespace

NameList clusters_named(const Command& command) {
  return command.verb == Command::Verb::Load ? NameList{} : select(command).clusters;
}

void run(Database& database, const Command& command) {
  const Selection selection = select(command);
  if (!database.is_ours(selection.clusters)) return;
  if (command.verb == Command::Verb::Add) return add(database, command, selection);
  if (!is_readable(database, command, selection)) return;
  if (command.verb == Command::Verb::Modify) return modify(database, command, selection);
  remove(database, command, selection);
}

}  // namespace sverify::accounting

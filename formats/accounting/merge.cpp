// Listings come most complete first, and each adds only what is still unsaid (ACC-1).
#include <fmt/core.h>

#include <algorithm>

#include "formats/accounting/database.h"

namespace sverify::accounting {
namespace {

// DMP-5
constexpr Slots kInDump = ~slot(Meaning::Usage) & ~slot(LimitKind::MinPrioThreshold);
constexpr Slots kInherited =
    slot(LimitKind::MaxJobsPerUser) | slot(LimitKind::MaxSubmitJobsPerUser) |
    slot(LimitKind::MaxJobsAccruePerUser) | slot(LimitKind::MaxTresPerJob) |
    slot(LimitKind::MaxTresPerNode) | slot(LimitKind::MaxTresMinsPerJob) |
    slot(LimitKind::MaxWall) | slot(LimitKind::MinPrioThreshold) | slot(Meaning::QosList) |
    slot(Meaning::DefaultQos) | slot(Meaning::Priority);

// A whole row of a table is too wide to quote, so the cell stands for it.
Place place_of_cell(const Record& record, const Field& field, Form form) {
  if (form == Form::Dump) return record.at;
  return {record.at.file, field.line > 0 ? field.line : record.at.line,
          excerpt(fmt::format("{} {}={}", record.at.text, field.key, field.value))};
}

template <class AnyEntry>
Slots fill(Database& database, AnyEntry& entry, Scope scope, const Record& record, Form form) {
  Slots said = form == Form::Dump ? kInDump : 0;
  for (const Field& field : record.fields) {
    const Key* key = find_key(field.key, scope);
    if (key != nullptr && (entry.settled & key->slots()) != 0) continue;
    if (key == nullptr || !field.value.empty()) {
      database.set(entry, field, place_of_cell(record, field, form), form);
    }
    if (key != nullptr && !field.cut && key->tres.empty()) said |= key->slots();
  }
  if (entry.settled == 0) entry.in_part = form != Form::Dump;
  said &= ~entry.settled;
  entry.settled |= said;
  std::erase_if(entry.cut, [&](const auto& cell) { return (cell.first & said) != 0; });
  return said;
}

bool is_cut(const std::string& name) { return name.ends_with('+'); }

// Whether a fuller form has an entry whose name starts like this cut one (SHO-1).
template <class Map>
bool is_known_in_full(const Map& names, const std::string& name) {
  if (!is_cut(name)) return names.contains(name);
  const std::string start = name.substr(0, name.size() - 1);
  for (auto found = names.upper_bound(start); found != names.end(); ++found) {
    if (!found->first.starts_with(start)) break;
    if (!is_cut(found->first) && found->first.size() > name.size()) return true;
  }
  return false;
}

void note_cut_name(Database& database, const Record& record, std::string_view setting) {
  database.problems.unknown(record.at, setting, "this table has names that are cut short",
                            "export it again with sacctmgr -P");
}

void merge_qos(Database& database, const Record& record, Form form) {
  if (form == Form::Columns && is_cut(record.name)) {
    if (is_known_in_full(database.qos_by_name, record.name) && database.qos_known) return;
    note_cut_name(database, record, "Name");
    if (database.qos_by_name.contains(record.name)) return;
  }
  QosEntry& entry = database.qos_entry(record.name, record.at);
  if (!entry.qos.defined) entry.qos.origin = record.at.origin("Name");
  entry.qos.defined = true;
  fill(database, entry, kOfQos, record, form);
}

// A row that does not say its partition is the user's only association in the account, if any.
AssociationEntry* entry_of(Database& database, const Record& record) {
  if (!record.partition && !record.user.empty()) {
    auto first = database.by_name.lower_bound({record.name, record.user, ""});
    const auto is_same = [&](auto found) {
      return found != database.by_name.end() && std::get<0>(found->first) == record.name &&
             std::get<1>(found->first) == record.user;
    };
    if (is_same(first)) return is_same(std::next(first)) ? nullptr : first->second;
  }
  return &database.entry(record.name, record.user, record.partition.value_or(""), record.at);
}

void merge_association(Database& database, const Record& record, Form form) {
  const bool may_be_cut = form == Form::Columns || form == Form::Shares;
  if (may_be_cut &&
      (is_cut(record.name) || is_cut(record.user) || is_cut(record.partition.value_or("")))) {
    if (database.associations_known) return;  // a fuller form has them all
    note_cut_name(database, record, record.user.empty() ? "Account" : "User");
  }
  AssociationEntry* entry = entry_of(database, record);
  if (entry == nullptr) return;
  if (!entry->association.origin) {
    entry->association.origin = record.at.origin(record.user.empty() ? "Account" : "User");
  }
  const Slots said = fill(database, *entry, kOfAssociation, record, form);
  if (form != Form::Dump) entry->filled_in |= said & kInherited;
}

// The entry's ancestors, nearest first. A cycle is cut here and reported by finish().
std::vector<const AssociationEntry*> ancestors(Database& database, const AssociationEntry& entry) {
  std::vector<const AssociationEntry*> chain;
  const AssociationEntry* next =
      database.find(entry.association.user.empty() ? *entry.parent : entry.association.account);
  for (; next != nullptr && chain.size() <= kMaxAccountDepth; next = database.find(*next->parent)) {
    chain.push_back(next);
  }
  return chain;
}

bool repeats(const Limit& limit, const std::vector<const AssociationEntry*>& chain) {
  for (const AssociationEntry* ancestor : chain) {
    for (const Limit& above : ancestor->association.limits) {
      if (above.kind == limit.kind && above.tres == limit.tres) return above.value == limit.value;
    }
  }
  return false;
}

template <class T>
void drop_if_repeated(Association& association, Setting<T> Association::*member,
                      const std::vector<const AssociationEntry*>& chain) {
  for (const AssociationEntry* ancestor : chain) {
    const Setting<T>& above = ancestor->association.*member;
    if (!above.is_set()) continue;
    if (*above == *(association.*member)) association.*member = {};
    return;
  }
}

void drop_inherited(Database& database, AssociationEntry& entry) {
  const auto chain = ancestors(database, entry);
  Association& association = entry.association;
  std::erase_if(association.limits, [&](const Limit& limit) {
    if ((entry.filled_in & slot(limit.kind)) == 0) return false;
    for (const auto* above : chain)
      database.problems.spend(above->association.limits.size(), entry.at);
    return repeats(limit, chain);
  });
  if ((entry.filled_in & slot(Meaning::DefaultQos)) != 0) {
    drop_if_repeated(association, &Association::default_qos, chain);
  }
  if ((entry.filled_in & slot(Meaning::Priority)) != 0) {
    drop_if_repeated(association, &Association::priority, chain);
    // SHO-9 prints 0 for none.
    const auto has_priority = [](const AssociationEntry* above) {
      return above->association.priority->value_or(0) != 0;
    };
    if (*association.priority == 0 && std::none_of(chain.begin(), chain.end(), has_priority)) {
      association.priority = {};
    }
  }
  if ((entry.filled_in & slot(Meaning::QosList)) == 0) return;
  for (const AssociationEntry* ancestor : chain) {
    if (!ancestor->qos.origin) continue;
    if (ancestor->qos.own && ancestor->qos.own == entry.qos.own) entry.qos = {};
    return;
  }
}

}  // namespace

bool may_be(const std::string& name, const std::string& whole) {
  return name == whole || (is_cut(name) && whole.starts_with(name.substr(0, name.size() - 1)));
}

void merge(Database& database, const Listing& listing) {
  bool has_qos = false;
  bool has_associations = false;
  for (const Record& record : listing.records) {
    if (record.entity == Entity::Qos) {
      merge_qos(database, record, listing.form);
      has_qos = true;
    } else if (record.cluster.empty() || may_be(record.cluster, database.cluster)) {
      merge_association(database, record, listing.form);
      has_associations = true;
    }
  }
  database.qos_known |= has_qos;
  database.associations_known |= has_associations && listing.lists_users;
}

void drop_inherited_values(Database& database) {
  for (AssociationEntry& entry : database.associations) {
    if (entry.filled_in != 0) drop_inherited(database, entry);
  }
}

void load(Database& database, const Listing& dump, bool clean) {
  for (const Record& record : dump.records) {
    if (record.entity == Entity::Qos) {
      database.qos_entry(record.name, record.at).settled = 0;
      continue;
    }
    if (record.cluster != database.cluster) continue;
    if (clean && record.entity == Entity::Cluster) {
      database.problems.spend(database.associations.size(), record.at);
      for (AssociationEntry& entry : database.associations) {
        if (&entry != &database.associations.front()) database.remove(entry);
      }
      database.associations.front() = {.association = {.account = "root"}, .parent = {}};
    }
    AssociationEntry* entry =
        database.find(record.name, record.user, record.partition.value_or(""));
    if (entry != nullptr) entry->settled = 0;
  }
  merge(database, dump);
}

}  // namespace sverify::accounting

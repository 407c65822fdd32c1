// From the database to the model: the tree in order, lists inherited, and cycles refused.
#include <fmt/core.h>

#include "formats/accounting/database.h"
#include "formats/accounting/review.h"

namespace sverify::accounting {
namespace {

class Finisher {
 public:
  Finisher(Database& database, Site& site)
      : database_(database), problems_(database.problems), site_(site), result_(site.accounting) {}

  void run() {
    result_ = {.associations_known = database_.associations_known,
               .qos_known = database_.qos_known,
               .qos = {},
               .associations = {}};
    add_missing_accounts();
    write_tree();
    choose_default_accounts();
    write_qos();
    refuse_preempt_cycles();
    review_.finish();
  }

 private:
  static const std::string& parent_of(const AssociationEntry& entry) {
    return entry.association.user.empty() ? *entry.parent : entry.association.account;
  }

  void add_missing_accounts() {
    for (std::size_t id = 1; id < database_.associations.size(); ++id) {
      const AssociationEntry& entry = database_.associations[id];
      if (entry.deleted) continue;
      const std::string& parent = parent_of(entry);
      if (database_.find(parent) == nullptr) {
        const Place at = place_of(entry, entry.parent.origin);
        problems_.unknown(
            at, entry.association.user.empty() ? "Parent" : "Account",
            fmt::format("account {} is named but never defined, so its limits are unknown", parent),
            "check its spelling, or give the output of `sacctmgr dump`");
        database_.entry(parent, "", "", at).settled = ~Slots{0};
      }
      children_[parent].push_back(&entry);
    }
  }

  void write_tree() {
    const bool has_normal = database_.find_qos("normal") != nullptr;
    write_subtree(database_.associations.front(), kNone,
                  {has_normal ? NameList{"normal"} : NameList{}}, 0);
    for (const auto& [parent, members] : children_) {
      for (const AssociationEntry* entry : members) {
        if (!entry->association.user.empty() || !children_.contains(entry->association.account))
          continue;
        return problems_.error(
            place_of(*entry, entry->parent.origin),
            fmt::format("account {} does not lead to root: its parents form a cycle",
                        entry->association.account),
            "give one of them another Parent");
      }
    }
  }

  void write_subtree(const AssociationEntry& entry, AssociationId parent, Setting<NameList> qos,
                     int depth) {
    if (depth > kMaxAccountDepth) {
      Problems::refuse(entry.at, fmt::format("accounts nest more than {} deep", kMaxAccountDepth),
                       "check their Parent settings");
    }
    if (entry.qos.origin) {
      const std::set<std::string> names = entry.qos.over({qos->begin(), qos->end()});
      qos = {{names.begin(), names.end()}, entry.qos.origin};
      for (const std::string& name : names) mention(name, qos.origin, entry);
    }
    if (parent != kNone) problems_.spend(qos->size() * 4, entry.at);
    const auto id = static_cast<AssociationId>(result_.associations.size());
    Association& association = result_.associations.emplace_back(entry.association);
    association.parent = parent;
    association.qos = qos;
    mention(*association.default_qos, association.default_qos.origin, entry);
    spell_partition(association);
    review_.add(entry, association.user.empty() && parent != kNone && ++accounts_ > 1);
    if (!association.user.empty()) return;
    const auto members = children_.extract(association.account);
    if (!members) return;
    for (const AssociationEntry* child : members.mapped())
      write_subtree(*child, id, qos, depth + 1);
  }

  // sacctmgr lower-cases the name, and slurmctld compares it without regard to case.
  void spell_partition(Association& association) {
    if (association.partition.empty()) return;
    if (partitions_.empty()) {
      for (const Partition& partition : site_.partitions) {
        const NameList name = names_in(partition.name);
        if (name.size() == 1) partitions_.emplace(name.front(), partition.name);
      }
    }
    const auto found = partitions_.find(association.partition);
    if (found != partitions_.end()) association.partition = found->second;
  }

  const AssociationEntry* deleted_default(const std::string& user,
                                          const std::vector<AssociationEntry*>& entries) const {
    const auto named = database_.default_accounts.find(user);
    if (named == database_.default_accounts.end()) return nullptr;
    for (const AssociationEntry* entry : entries) {
      if (entry->deleted && entry->association.account == named->second) return entry;
    }
    return nullptr;
  }

  void choose_default_accounts() {
    std::map<std::string, std::string> chosen;
    for (const auto& [user, entries] : database_.by_user) {
      const auto named = database_.default_accounts.find(user);
      std::set<std::string> accounts;
      for (const AssociationEntry* entry : entries) {
        if (entry->deleted) continue;
        accounts.insert(entry->association.account);
        chosen.emplace(user, entry->association.account);
      }
      if (named != database_.default_accounts.end() && accounts.contains(named->second)) {
        chosen[user] = named->second;
      } else if (const AssociationEntry* lost = deleted_default(user, entries);
                 lost != nullptr && !accounts.empty()) {
        problems_.warning(
            lost->at,
            fmt::format(
                "user {} is deleted from their default account, so Slurm refuses their jobs "
                "without -A; here {} stands in",
                excerpt(user), excerpt(chosen[user])),
            "set the user's DefaultAccount");
      } else if (accounts.size() > 1) {
        problems_.warning(
            entries.front()->at,
            "the data does not say which account is a user's default, so the first stands in",
            "give the output of `sacctmgr dump`");
      }
    }
    for (Association& association : result_.associations) {
      association.is_default =
          !association.user.empty() && chosen[association.user] == association.account;
    }
  }

  void mention(const std::string& name, const Origin& origin, const Entry& by) {
    if (name.empty()) return;
    const auto known = database_.qos_by_name.find(name);
    if (known != database_.qos_by_name.end() && known->second->qos.defined &&
        !known->second->deleted)
      return;
    QosEntry& entry = database_.qos_entry(name, place_of(by, origin));
    if (entry.deleted) entry = {{.at = entry.at}, {.name = name, .defined = false}};
    if (!entry.qos.origin && name != "normal") entry.qos.origin = origin;
  }

  void write_qos() {
    for (std::size_t id = 0; id < database_.qos.size(); ++id) {
      QosEntry& entry = database_.qos[id];
      const std::set<std::string> victims = entry.preempt.over({});
      entry.qos.preempt = {{victims.begin(), victims.end()}, entry.preempt.origin};
      for (const std::string& name : victims) mention(name, entry.preempt.origin, entry);
    }
    NameList undefined;
    const Place* first_undefined = nullptr;
    for (const QosEntry& entry : database_.qos) {
      if (entry.deleted && entry.qos.name != "normal") continue;
      result_.qos.push_back(entry.qos);
      if (entry.qos.defined && !entry.deleted) review_.add(entry);
      if (entry.qos.defined || entry.at.file == nullptr) continue;
      undefined.push_back(entry.qos.name);
      if (first_undefined == nullptr) first_undefined = &entry.at;
    }
    if (result_.qos_known && first_undefined != nullptr) {
      problems_.warning(*first_undefined,
                        fmt::format("named as a QOS but never defined: {}", abridged(undefined)),
                        "check the spelling, or give the output of `sacctmgr -P show qos`");
    }
    add_qos_of_partitions();
  }

  void add_qos_of_partitions() {
    std::set<std::string> known;
    for (const Qos& qos : result_.qos) known.insert(qos.name);
    const auto add = [&](const std::string& name, const Origin& origin) {
      if (name.empty() || !known.insert(name).second) return;
      result_.qos.push_back({.name = name, .origin = origin, .defined = false});
    };
    for (const Partition& partition : site_.partitions) {
      add(*partition.qos, partition.qos.origin);
      for (const auto* list : {&partition.allow_qos, &partition.deny_qos}) {
        for (const std::string& name : **list) add(name, list->origin);
      }
    }
  }

  // CMD-5. A QOS that nothing left preempts is on no cycle, so such ones are peeled off.
  void refuse_preempt_cycles() {
    std::map<std::string, std::set<std::string>> preemptors;
    for (const Qos& qos : result_.qos) {
      for (const std::string& victim : *qos.preempt) preemptors[victim].insert(qos.name);
    }
    NameList free;
    for (const QosEntry& entry : database_.qos) {
      if (!preemptors.contains(entry.qos.name)) free.push_back(entry.qos.name);
    }
    for (std::size_t next = 0; next < free.size(); ++next) {
      const Qos& qos = database_.qos_by_name[free[next]]->qos;
      for (const std::string& victim : *qos.preempt) {
        const auto found = preemptors.find(victim);
        if (found == preemptors.end() || found->second.erase(qos.name) == 0 ||
            !found->second.empty())
          continue;
        preemptors.erase(found);
        free.push_back(victim);
      }
    }
    if (preemptors.empty()) return;
    std::string name = preemptors.begin()->first;
    for (std::set<std::string> seen; seen.insert(name).second;) name = *preemptors[name].begin();
    const QosEntry& entry = *database_.qos_by_name[name];
    problems_.error(
        place_of(entry, entry.preempt.origin),
        fmt::format("the Preempt lists form a cycle through QOS {}, which sacctmgr refuses", name),
        fmt::format("take {} out of the list of {}", name, *preemptors[name].begin()));
  }

  Database& database_;
  Problems& problems_;
  Site& site_;
  Accounting& result_;
  std::map<std::string, std::vector<const AssociationEntry*>> children_;  // not yet written
  std::map<std::string, std::string> partitions_;
  Review review_{site_, problems_};
  int accounts_ = 0;
};

}  // namespace

void finish(Database& database, Site& site) { Finisher(database, site).run(); }

}  // namespace sverify::accounting

// From the database to the model: the tree in order, lists inherited, and what stays unknown.
#include <fmt/core.h>

#include "formats/accounting/database.h"

namespace sverify::accounting {
namespace {

using K = LimitKind;
using M = Meaning;

// What `sacctmgr show` prints unless told otherwise (SHO-2, SHO-3), and what it leaves out.
constexpr Slots kShownOfBoth = slot(K::GrpJobs) | slot(K::GrpSubmitJobs) | slot(K::GrpTres) |
                               slot(K::GrpTresMins) | slot(K::GrpTresRunMins) | slot(K::GrpWall) |
                               slot(K::MaxJobsPerUser) | slot(K::MaxSubmitJobsPerUser) |
                               slot(K::MaxTresPerJob) | slot(K::MaxTresPerNode) |
                               slot(K::MaxTresMinsPerJob) | slot(K::MaxWall);
constexpr Slots kShownOfQos = kShownOfBoth | slot(K::MaxTresPerUser) | slot(K::MaxTresPerAccount) |
                              slot(K::MaxJobsPerAccount) | slot(K::MaxSubmitJobsPerAccount) |
                              slot(K::MinTresPerJob) | slot(M::Priority) | slot(M::Preempt) |
                              slot(M::PreemptMode) | slot(M::GraceTime) | slot(M::Flags) |
                              slot(M::UsageFactor);
constexpr Slots kShownOfAssociation = kShownOfBoth | slot(M::Shares) | slot(M::QosList);
constexpr Slots kHiddenOfAssociation =
    slot(K::GrpJobsAccrue) | slot(K::MaxJobsAccruePerUser) | slot(K::MinPrioThreshold);
constexpr Slots kHiddenOfQos =
    kHiddenOfAssociation | slot(K::MaxJobsAccruePerAccount) | slot(M::LimitFactor);

std::string abridged(NameList names) {
  constexpr std::size_t kShown = 6;
  if (names.size() <= kShown) return joined(names, ", ");
  const std::size_t more = names.size() - kShown;
  names.resize(kShown);
  return fmt::format("{} and {} more", joined(names, ", "), more);
}

NameList spellings(Slots slots, Scope scope) {
  NameList names;
  for (Slots one = 1; one != 0; one <<= 1) {
    if ((slots & one) != 0) names.emplace_back(spelling(one, scope));
  }
  return names;
}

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
    report_gaps();
    const auto& unknown = problems_.unknown_values();
    result_.unknown_values.insert(result_.unknown_values.end(), unknown.begin(), unknown.end());
  }

 private:
  struct Gap {
    Place at;
    Slots missing = 0;
  };

  static const std::string& parent_of(const AssociationEntry& entry) {
    return entry.association.user.empty() ? *entry.parent : entry.association.account;
  }

  // The entry's place, moved to the line of one of its values.
  static Place place_of(const Entry& entry, const Origin& origin) {
    const bool same_file =
        origin && entry.at.file != nullptr && origin->file == entry.at.file->name;
    return same_file ? Place{entry.at.file, origin->line, origin->text} : entry.at;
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
    Slots expected = kShownOfAssociation;
    if (parent == kNone) expected &= ~slot(M::Shares);
    if (parent != kNone && association.user.empty() && ++accounts_ > 1) expected |= slot(M::Parent);
    review(entry, association.limits, kOfAssociation, expected | kHiddenOfAssociation);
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
      if (entry.qos.defined && !entry.deleted)
        review(entry, entry.qos.limits, kOfQos, kShownOfQos | kHiddenOfQos);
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

  // Notes what is unknown or not modelled about an entry.
  void review(const Entry& entry, const std::vector<Limit>& limits, Scope scope, Slots expected) {
    if (entry.at.file == nullptr) return;
    Slots missing = expected & ~entry.settled;
    for (const auto& [slots, cell] : entry.cut) {
      missing &= ~slots;
      result_.unknown_values.push_back(cell);
      problems_.warning(
          {entry.at.file, cell.line},
          scope == kOfQos
              ? "this table of QOS has cells that are cut short, whose values are unknown"
              : "this table has cells that are cut short, whose values are unknown",
          "export it again with sacctmgr -P");
    }
    if (missing != 0 && entry.listed) {
      gaps_.try_emplace({entry.at.file->name, scope}, Gap{entry.at}).first->second.missing |=
          missing;
    }
    for (const auto& [effect, setting] : entry.not_modelled) site_.not_modelled.push_back(setting);
    for (const Limit& limit : limits) check_tres(entry, limit);
  }

  // GRS-1
  void check_tres(const Entry& entry, const Limit& limit) {
    if (limit.tres.empty()) return;
    problems_.spend(site_.tres->size(), entry.at);
    if (site_.find_tres(limit.tres) != kNone) return;
    if (limit.tres.find('/') == std::string::npos || limit.tres == "fs/disk") {
      site_.not_modelled.push_back(
          {*limit.origin, fmt::format("a limit on {} can hold jobs back", limit.tres)});
    } else if (!site_.tres.is_set() && site_.cluster_name.empty() &&
               (site_.partitions.empty() || site_.node_count() == 0)) {
      site_.tres.value.push_back(limit.tres);  // there is no slurm.conf to say what is tracked
    } else {
      problems_.warning(
          place_of(entry, limit.origin),
          fmt::format(
              "{} is not tracked: sacctmgr refuses a new limit on it, and an old one has no effect",
              limit.tres),
          "add it to AccountingStorageTRES");
    }
  }

  void report_gaps() {
    for (const auto& [key, gap] : gaps_) {
      const Scope scope = key.second;
      const Slots hidden = scope == kOfQos ? kHiddenOfQos : kHiddenOfAssociation;
      const NameList unknown = spellings(gap.missing & ~hidden, scope);
      const NameList unshown = spellings(gap.missing & hidden, scope);
      const std::string_view whose = scope == kOfQos ? "a QOS" : "an association";
      if (!unknown.empty()) {
        problems_.unknown(
            {gap.at.file, gap.at.line, "not shown: " + abridged(unknown)}, unknown.front(),
            fmt::format("the data does not show the {} of {}", abridged(unknown), whose),
            scope == kOfQos ? "give the output of `sacctmgr -P show qos`"
                            : "give the output of `sacctmgr dump`");
      }
      if (!unshown.empty()) {
        site_.not_modelled.push_back(
            {{.file = key.first, .line = gap.at.line, .setting = unshown.front(), .absent = true},
             fmt::format("this listing does not show the {} of {}; taken as unset",
                         joined(unshown, ", "), whose)});
      }
    }
  }

  Database& database_;
  Problems& problems_;
  Site& site_;
  Accounting& result_;
  std::map<std::string, std::vector<const AssociationEntry*>> children_;  // not yet written
  std::map<std::string, std::string> partitions_;
  std::map<std::pair<std::string, Scope>, Gap> gaps_;
  int accounts_ = 0;
};

}  // namespace

void finish(Database& database, Site& site) { Finisher(database, site).run(); }

}  // namespace sverify::accounting

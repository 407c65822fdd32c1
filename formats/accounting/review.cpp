#include "formats/accounting/review.h"

#include <fmt/core.h>

#include <algorithm>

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

NameList spellings(Slots slots, Scope scope) {
  NameList names;
  for (Slots one = 1; one != 0; one <<= 1) {
    if ((slots & one) != 0) names.emplace_back(spelling(one, scope));
  }
  return names;
}

}  // namespace

void Review::add(const QosEntry& entry) {
  review(entry, entry.qos.limits, kOfQos, kShownOfQos | kHiddenOfQos);
}

void Review::add(const AssociationEntry& entry, bool needs_parent) {
  Slots expected =
      kShownOfAssociation | kHiddenOfAssociation | (needs_parent ? slot(M::Parent) : 0);
  if (entry.parent->empty()) expected &= ~slot(M::Shares);
  review(entry, entry.association.limits, kOfAssociation, expected);
}

void Review::finish() {
  report_gaps();
  std::vector<Location>& unknown = site_.accounting.unknown_values;
  unknown.insert(unknown.end(), problems_.unknown_values().begin(),
                 problems_.unknown_values().end());
  std::stable_sort(unknown.begin(), unknown.end(), [](const Location& a, const Location& b) {
    return std::tie(a.file, a.line) < std::tie(b.file, b.line);
  });
}

void Review::review(const Entry& entry, const std::vector<Limit>& limits, Scope scope,
                    Slots expected) {
  if (entry.at.file == nullptr) return;
  Slots missing = expected & ~entry.settled;
  for (const auto& [slots, cell] : entry.cut) {
    missing &= ~slots;
    site_.accounting.unknown_values.push_back(cell);
    problems_.warning(
        {entry.at.file, cell.line},
        scope == kOfQos ? "this table of QOS has cells that are cut short, whose values are unknown"
                        : "this table has cells that are cut short, whose values are unknown",
        "export it again with sacctmgr -P");
  }
  if (missing != 0 && entry.in_part) {
    gaps_.try_emplace({entry.at.file->name, scope}, Gap{entry.at}).first->second.missing |= missing;
  }
  for (const auto& [effect, setting] : entry.not_modelled) site_.not_modelled.push_back(setting);
  for (const Limit& limit : limits) check_tres(entry, limit);
}

// GRS-1
void Review::check_tres(const Entry& entry, const Limit& limit) {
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

void Review::report_gaps() {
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

}  // namespace sverify::accounting

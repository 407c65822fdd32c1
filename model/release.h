#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sverify {

// A major Slurm release: 22.05 is 2205.
struct Release {
  int number = 2605;

  auto operator<=>(const Release&) const = default;
};

// What differs between releases. No other file compares release numbers to decide a rule.
enum class Behaviour {
  FairTreeByDefault,          // PRI-9
  DistinctNodeLimits,         // LIM-8
  GraceCoversRequeue,         // PRE-8
  BackfillTests500Jobs,       // BF-8
  AccountListsCoverChildren,  // SUB-6
  DeferBatchIsItsOwnOption,   // SUB-13
  MultifactorAndConsTresByDefault,
  EveryLimitReasonCounts,       // LIM-11
  TopPriorityRespectsOrder,     // SUB-12
  ReservationEndRoundsUp,       // BF-6
  BuiltinAlwaysSorts,           // MAIN-12
  PlanIgnoresOtherNodes,        // BF-5
  BackfillExtendsTimeMin,       // BF-16
  LinearNeverPlansLicenses,     // BF-14
  OverdueJobsCountAsGone,       // BF-15
  SharingNeedsASharingJob,      // SEL-6
  BackfillPlansOnOwnedNodes,    // SEL-8
  ExemptTimeCoversSuspension,   // PRE-6
  GroupNodesAllowForVictims,    // PRE-13
  AccountListsNeedEnforcement,  // SUB-6
  GroupsObeyEnforcePartLimits,  // SUB-6
  AccountListReasonIsAWord,     // LIM-12
  AccrueLimitsApplyTogether,    // PRI-4
  RequestCountsCpusPerGpu,      // SUB-10
  MemoryCapRaisesCpusPerTask,   // DEM-6
  WillRunStaysInTrial,          // BF-5
};

bool has(Release release, Behaviour behaviour);

// The modelled releases, oldest first.
const std::vector<Release>& known_releases();
// "22.05" or "22.05.8". The result need not be a known release.
std::optional<Release> parse_release(std::string_view text);
std::string to_string(Release release);

}  // namespace sverify

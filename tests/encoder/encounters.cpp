// What preempting one job frees for another, for known demands.

#include <catch2/catch.hpp>

#include "encoder/preemption.h"
#include "encoder/support.h"

namespace sverify::testing {
namespace {

const Load kNode{.cores = 8, .memory = 8000, .gres = 2};
const Load kAllCores{.cores = 8};
const Load kOneCore{.cores = 1};

std::vector<Hindrance> hindrances(const Pairing& rules, const Load& own, const Load& held) {
  const Encounter result = encounter(rules, kNode, own, held);
  std::vector<Hindrance> found;
  for (int index = 0; index < kHindranceCount; ++index) {
    if (result.hindrances[index].is_true()) found.push_back(static_cast<Hindrance>(index));
  }
  return found;
}

const std::string kTiers =
    kCores + kNodes + kPartition + "PartitionName=top Nodes=ALL PriorityTier=5\n";

}  // namespace

TEST_CASE("a holder stays in the way as PRE-2, PRE-3, PRE-11 and PRE-12 say") {
  using enum Hindrance;
  using List = std::vector<Hindrance>;
  const Pairing cancel{.allowed = true, .mode = PreemptMode::Cancel};
  CHECK(hindrances({}, kOneCore, kAllCores) == List{Denied});
  CHECK(hindrances(cancel, kOneCore, kAllCores).empty());
  CHECK(hindrances(cancel, {.cores = 1, .owns = true}, kOneCore) == List{Owner});
  CHECK(hindrances(cancel, {.cores = 1, .owns = true}, {.cores = 8, .whole = true}).empty());

  Pairing suspend{.allowed = true, .mode = PreemptMode::Suspend};
  CHECK(hindrances(suspend, kOneCore, kAllCores) == List{NoGang});
  suspend.gang = true;
  CHECK(hindrances(suspend, kOneCore, kAllCores).empty());
  CHECK(hindrances(suspend, {.memory = 1}, {.memory = 8000}) == List{Memory});
  CHECK(hindrances(suspend, {.gres = 1}, {.gres = 2}) == List{Gres});
  CHECK(hindrances(suspend, {.cores = 1, .shared = true}, kAllCores) == List{Sharing});
  suspend.by_qos = true;
  CHECK(hindrances(suspend, kOneCore, kAllCores) == List{Sharing});
  suspend.same_partition = true;
  CHECK(hindrances(suspend, kOneCore, kAllCores) == List{Sharing});
  CHECK(hindrances(suspend, {.cores = 1, .shared = true}, {.cores = 8, .shared = true}).empty());
}

TEST_CASE("a pairing follows the site and its release") {
  const std::string gang =
      kTiers + "PreemptType=preempt/partition_prio\nPreemptMode=SUSPEND,GANG\n";
  for (const int release : {2205, 2605}) {
    const Cast cast(gang, "", release);
    const Credentials top = cast.who("ana", "-p top").credentials;
    const Credentials low = cast.who().credentials;
    CHECK(pairing(cast.site, top, low).allowed);
    CHECK(pairing(cast.site, top, low).overlapped);                          // PRE-11
    CHECK(pairing(cast.site, top, low).overlap_waits == (release == 2605));  // PRE-6
    CHECK_FALSE(pairing(cast.site, low, top).allowed);
    CHECK(may_head_candidates(cast.site, low, top));  // PRE-7
    CHECK_FALSE(may_head_candidates(cast.site, top, low));
    CHECK(keeps_bystander(cast.site, 3, false).is_true());
    CHECK(keeps_bystander(cast.site, 2, false).is_false());

    const std::string builtin = "SchedulerType=sched/builtin\nPriorityType=priority/basic\n";
    CHECK(tries_oldest_first(Cast(kCores + kNodes + kPartition + builtin, "", release).site) ==
          (release == 2205));  // MAIN-12
  }
}

}  // namespace sverify::testing

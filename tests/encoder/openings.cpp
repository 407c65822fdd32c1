// The proofs about overtaking and idling must fail on the branch that a setting opens, and only
// then.

#include <catch2/catch.hpp>

#include "encoder/idling.h"
#include "encoder/overtaking.h"
#include "encoder/support.h"

namespace sverify::testing {
namespace {

using List = std::vector<Gap>;

const std::string kSite = kCores + kNodes + kPartition;

struct Parties {
  std::string victim;
  std::string others;
};

List gaps(const Cast& cast, Horizon horizon, const Parties& flags = {},
          const Workload& workload = {}) {
  const Submitter victim = cast.who("ana", flags.victim);
  const Submitter other = cast.who("ben", flags.others);
  Solver solver;
  OvertakingProof proof(cast.site, workload, solver, horizon);
  const Openings& openings = proof.on_nodes({&victim, &other, &other, 0});
  CHECK_FALSE(openings.unexplained);
  return openings.gaps;
}

bool opens(const List& list, Gap gap) { return std::ranges::count(list, gap) > 0; }

}  // namespace

TEST_CASE("starvation's proof holds for a plain site, and fails where the plan does not reach") {
  CHECK(gaps(Cast(kSite), Horizon::ForEver).empty());
  CHECK(gaps(Cast(kSite + options("bf_window=60")), Horizon::ForEver) == List{Gap::Window});
  CHECK(gaps(Cast(kSite), Horizon::ForEver, {}, {.exact_estimates = false}) ==
        List{Gap::BatchedEstimate});
  CHECK(opens(gaps(Cast(kSite + "OverTimeLimit=UNLIMITED\n"), Horizon::ForEver), Gap::Overrun));
  CHECK(gaps(Cast(kSite + "PriorityType=priority/multifactor\n"), Horizon::ForEver) ==
        List{Gap::Interactive});
}

TEST_CASE("a one-node victim can be passed on a node that jobs share") {
  const std::string node =
      "NodeName=n1 CPUs=8 RealMemory=8000\n" + kPartition + options("bf_window=60");
  CHECK(gaps(Cast(kCores + node), Horizon::ForEver) == List{Gap::Window});
  CHECK(gaps(Cast(kLinear + node), Horizon::ForEver).empty());
}

TEST_CASE("age lifts a job over the reservation threshold unless an accrue limit stops it") {
  const std::string site = kSite + "PriorityType=priority/multifactor\nPriorityWeightAge=100\n" +
                           options("bf_min_prio_reserve=50,bf_interval=-1");
  CHECK(gaps(Cast(site), Horizon::ForEver).empty());
  CHECK(opens(gaps(Cast(site, "modify qos normal set GrpJobsAccrue=1\n"), Horizon::ForEver),
              Gap::PriorityThreshold));  // PRI-4
}

TEST_CASE("a job that the victim can preempt passes it only if the kill is slow") {
  const std::string site = kSite + "PreemptType=preempt/qos\nPreemptMode=CANCEL\n";
  const std::string lists = "modify qos high set Preempt=normal Flags=NoReserve\n";
  const Parties parties{.victim = "-q high"};
  CHECK(gaps(Cast(site, lists), Horizon::ForEver, parties).empty());
  CHECK(opens(
      gaps(Cast(site, lists + "modify qos normal set GraceTime=60\n"), Horizon::ForEver, parties),
      Gap::NoReserve));  // PRE-10
  CHECK(opens(gaps(Cast(site + "PreemptExemptTime=30\n", "modify qos high set Preempt=normal\n"),
                   Horizon::Once, parties),
              Gap::ExemptTime));  // PRE-6
}

TEST_CASE("fair share can close a gap in fixed priority") {
  const std::string site = kSite + "PriorityType=priority/multifactor\nPriorityWeightQOS=100\n";
  const std::string order = "modify qos high set Priority=1\n";
  const Parties parties{.victim = "-q high"};
  CHECK(gaps(Cast(site, order), Horizon::ForEver, parties).empty());
  CHECK(gaps(Cast(site + "PriorityWeightFairshare=100\n", order), Horizon::ForEver, parties) ==
        List{Gap::Interactive});  // PRI-9
}

TEST_CASE("idling's proof fails on rounding, whole-node plans, the main pass and sharing classes") {
  Solver solver;
  const auto holds_up = [&](const std::string& conf, const Blocker& blocker, Holdup holdup) {
    return std::ranges::count(find_holdups(Cast(conf).site, solver, blocker, 120), holdup) > 0;
  };
  const Blocker wide{.may_wait_beside_idle = true};
  CHECK_FALSE(holds_up(kSite, wide, Holdup::Rounding));
  CHECK(holds_up(kSite + options("bf_resolution=600"), wide, Holdup::Rounding));  // BF-6
  CHECK_FALSE(holds_up(kSite, wide, Holdup::WholeNodePlan));
  CHECK(
      holds_up(kSite, {.leaves_room = true, .may_wait_beside_idle = true}, Holdup::WholeNodePlan));
  CHECK(holds_up(kSite + options("bf_interval=-1"), wide, Holdup::NoBackfill));  // MAIN-5

  const std::string rows = kSite + "PartitionName=rows Nodes=ALL OverSubscribe=YES:2\n";
  CHECK(classes_may_clash(Cast(rows, "", 2605).site, solver, 0, 1));  // SEL-6
  CHECK_FALSE(classes_may_clash(Cast(rows, "", 2605).site, solver, 0, 0));
}

}  // namespace sverify::testing

// Skipping idle time and repeated passes must not change what happens.
#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <random>

#include "support.h"

using namespace sverify;

namespace {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}
  int below(int bound) { return static_cast<int>(engine_() % bound); }
  std::string one_of(const std::vector<std::string>& texts) { return texts[below(texts.size())]; }

 private:
  std::mt19937 engine_;
};

// The settings under which time alone changes an outcome.
Site random_site(Dice& dice) {
  std::string conf = dice.one_of({"SelectType=select/linear\n",
                                  "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\n"});
  conf += "AccountingStorageEnforce=limits\nNodeName=n[1-5] CPUs=4\n";
  conf += dice.one_of({"", "PriorityWeightAge=1000\nPriorityWeightQOS=300\n",
                       "PriorityWeightAge=1000\nPriorityWeightFairshare=2000\n",
                       "PriorityWeightAge=50\nPriorityWeightJobSize=20\n",
                       "PriorityWeightFairshare=5000\nPriorityFlags=NO_FAIR_TREE\n"});
  conf += dice.one_of({"", "PriorityType=priority/multifactor\nPriorityMaxAge=120\n",
                       "PriorityType=priority/multifactor\nPriorityDecayHalfLife=60\n"});
  conf += dice.one_of({"", "", "OverTimeLimit=20\n",
                       "PreemptType=preempt/qos\nPreemptMode=REQUEUE\nPreemptExemptTime=25\n"});
  conf += "SchedulerParameters=" + dice.one_of({"bf_window=30", "bf_window=90", "bf_window=600"});
  conf += dice.one_of({"", ",bf_resolution=300", ",bf_interval=47", ",sched_interval=100"});
  conf += dice.one_of({"", "", ",assoc_limit_stop", ",bf_min_age_reserve=1500",
                       ",bf_min_prio_reserve=400", ",defer"});
  conf += "\nPartitionName=all Nodes=ALL Default=YES\nPartitionName=few Nodes=n[1-2]\n";
  return site_of(
      conf, "add qos high Priority=10 Preempt=normal\nadd account lab " +
                dice.one_of({"", "GrpTRES=node=3", "GrpTRESRunMins=cpu=1500", "GrpJobs=2"}) +
                "\nadd account other\nadd user ann,bob Account=lab\nadd user cat Account=other\n");
}

Trace random_trace(Dice& dice) {
  Trace trace{.until = 8 * kHour};
  Seconds at = 0;
  for (int job = 0; job < 12; ++job) {
    at += dice.below(4) == 0 ? dice.below(3000) : dice.below(40);
    const int minutes = 5 + dice.below(150);
    std::string flags = fmt::format("-t {} ", minutes);
    flags +=
        dice.one_of({"-c1", "-c4", "-N2 -c4", "-N4 -c3", "-n10", "-p few -c4", "-p few,all -N2"});
    flags += dice.one_of({"", "", "", " --qos=high", " --begin=now+777"});
    const Seconds runtime = 1 + dice.below(minutes * 80);
    trace.jobs.push_back(
        job_of(fmt::format("j{}", job), at, dice.one_of({"ann", "bob", "cat"}), flags, runtime));
  }
  return trace;
}

std::vector<Seconds> starts_and_ends(const Timeline& timeline) {
  std::vector<Seconds> times;
  for (const JobRecord& job : timeline.jobs) {
    for (const Run& run : job.runs) times.insert(times.end(), {run.start, run.end});
  }
  return times;
}

}  // namespace

TEST_CASE("a run that skips gives, to a backfill cycle, the times of one that makes every pass") {
  const unsigned seed = GENERATE(range(0U, 150U));
  Dice dice(seed);
  const Site site = random_site(dice);
  const Trace trace = random_trace(dice);
  const Seconds phase = dice.below(60);
  INFO("seed " << seed);
  const auto expected = starts_and_ends(
      simulate(site, trace, {.phase = phase, .explain = false, .every_pass = true}));
  REQUIRE_FALSE(expected.empty());
  const auto times = starts_and_ends(simulate(site, trace, {.phase = phase, .explain = false}));
  CHECK(starts_and_ends(simulate(site, trace, {.phase = phase})) == times);
  REQUIRE(times.size() == expected.size());
  // A skipped pass can leave backfill's timer at another phase.
  for (std::size_t i = 0; i < times.size(); ++i) {
    CHECK(std::abs(times[i] - expected[i]) <= *site.scheduler.bf_interval);
  }
}

TEST_CASE("time slices that are taken in one step end jobs at the same times") {
  const Site site = site_of(
      "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\nPreemptMode=GANG\n"
      "NodeName=n1 CPUs=4\nPartitionName=p Nodes=ALL Default=YES OverSubscribe=FORCE:3\n");
  const Trace trace{
      .until = 3 * kDay,
      .jobs = {job_of("a", 0, "ann", "-c4 -t 900", 40'000), job_of("b", 7, "bob", "-c4 -t 500"),
               job_of("c", 9000, "cat", "-c2 -t 900", 12'345),
               job_of("d", 9100, "cat", "-c4 -t 900", 20'000)}};
  const Timeline skipping = simulate(site, trace, {.explain = false});
  const Timeline full = simulate(site, trace, {.explain = false, .every_pass = true});
  CHECK(starts_and_ends(skipping) == starts_and_ends(full));
  CHECK(skipping.jobs[0].preemptions.size() * 2 < full.jobs[0].preemptions.size());
}

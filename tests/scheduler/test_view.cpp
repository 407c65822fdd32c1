// What a run shows to monitors, and what it records.
#include <catch2/catch.hpp>
#include <functional>

#include "scheduler/observer.h"
#include "support.h"

using namespace sverify;

namespace {

using Ids = std::vector<JobId>;

const std::string kTwoNodes =
    "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=100\n"
    "NodeName=n[1-2] CPUs=4 RealMemory=4000\n";
const std::string kBatch = kTwoNodes + "PartitionName=batch Nodes=ALL Default=YES MaxTime=1-0\n";

// Looks at the one stretch that holds a given time.
void look_at(const Site& site, const Trace& trace, Seconds time,
             const std::function<void(const ClusterView&)>& look) {
  struct Looker : Observer {
    Seconds time = 0;
    const std::function<void(const ClusterView&)>* look = nullptr;
    bool looked = false;
    void settled(const ClusterView& view, Seconds next) override {
      if (view.now() > time || next <= time) return;
      (*look)(view);
      looked = true;
    }
    bool done() const override { return looked; }
  } looker;
  looker.time = time;
  looker.look = &look;
  simulate(site, trace, {.explain = false, .observer = &looker});
  REQUIRE(looker.looked);
}

struct Diary : Observer {
  std::vector<std::pair<Seconds, Seconds>> stretches;
  std::vector<std::string> events;
  void before_start(const ClusterView& view, JobId job, Pass) override {
    events.push_back("start " + view.record(job).name);
  }
  void before_preemption(const ClusterView& view, JobId job, const Ids& victims) override {
    events.push_back(view.record(job).name + " preempts " + view.record(victims.at(0)).name);
  }
  void settled(const ClusterView& view, Seconds next) override {
    stretches.emplace_back(view.now(), next);
  }
};

}  // namespace

TEST_CASE("the earliest start places higher jobs first, core by core") {
  const Trace trace{
      .until = kDay,
      .jobs = {job_of("a", 0, "ann", "-c4 -t 10"), job_of("b", 0, "ann", "-c2 -t 20"),
               job_of("wide", 10, "bob", "-N2 -c3 -t 30"), job_of("thin", 20, "cat", "-c1 -t 60"),
               job_of("thick", 30, "cat", "-c4 -t 60"), job_of("held", 40, "cat", "--hold")}};
  look_at(site_of(kBatch), trace, 100, [](const ClusterView& view) {
    CHECK(view.running() == Ids{0, 1});
    CHECK(view.pending() == Ids{2, 3, 4, 5});
    CHECK(view.outranks(2, 3));
    CHECK_FALSE(view.outranks(3, 2));
    CHECK_FALSE(view.eligible(5));
    CHECK(view.earliest_start(2) == 1200);
    CHECK(view.earliest_start(2, {.gone = {1}}) == 600);
    // It fits beside `wide`, which backfill's whole-node plan cannot see.
    CHECK(view.fits(3));
    CHECK(view.earliest_start(3) == view.now());
    CHECK(view.earliest_start(2, {.started = 3}) == 1200);
    CHECK_FALSE(view.fits(4));
    CHECK(view.fits(4, {.gone = {0}}));
    CHECK(view.earliest_start(4) == 3000);
    CHECK(view.earliest_start(4, {.gone = {2}}) == 600);
  });
}

TEST_CASE("limits are judged on the jobs that would still run") {
  const Site site = site_of(kBatch + "AccountingStorageEnforce=limits\n",
                            "add account lab GrpTRES=cpu=4\nadd user ann Account=lab\n");
  const Trace trace{.until = kDay,
                    .jobs = {job_of("a", 0, "ann", "-c3 -t 10"), job_of("b", 5, "ann", "-c2 -t 10"),
                             job_of("huge", 6, "ann", "-n5 -t 10")}};
  look_at(site, trace, 100, [](const ClusterView& view) {
    CHECK(view.fits(1));
    CHECK_FALSE(view.within_limits(1));
    CHECK(view.within_limits(1, {.gone = {0}}));
    CHECK(view.earliest_start(1) == 600);
    CHECK(view.eligible(1));
    CHECK_FALSE(view.eligible(2));
    CHECK(view.earliest_start(2) == kNever);
  });
  const JobRecord held = simulate(site, trace).jobs[1];
  CHECK(held.waits.back().reason == "AssocGrpCpuLimit");
  CHECK(held.waits.back().blockers == Ids{0});
  CHECK(held.waits.back().limit->file == "sacctmgr.txt");
  CHECK(held.plans.back().rule == "BF-12");
}

TEST_CASE("free resources are blind to a node's owner") {
  const Site site = site_of(kTwoNodes + "PartitionName=p Nodes=n1 Default=YES ExclusiveUser=YES\n");
  const Trace trace{.until = kDay,
                    .jobs = {job_of("a", 0, "ann", "-t 10"), job_of("b", 5, "bob", "-t 10")}};
  look_at(site, trace, 100, [](const ClusterView& view) {
    CHECK_FALSE(view.fits(1));
    CHECK(view.resources_free(1));
    CHECK(view.earliest_start(1) == 600);
  });
}

TEST_CASE("an observer sees preemptions first, and stretches that cover the trace") {
  const Site site =
      site_of(kTwoNodes +
              "PreemptType=preempt/partition_prio\nPreemptMode=CANCEL\nPreemptExemptTime=5\n"
              "PartitionName=low Nodes=n1 Default=YES\n"
              "PartitionName=high Nodes=n1 PriorityTier=2\n");
  const Trace trace{.until = kYear,
                    .jobs = {job_of("guest", 0, "ann", "-c4 -t 60"),
                             job_of("owner", 60, "bob", "-p high -c4 -t 10", 100)}};
  look_at(site, trace, 100, [](const ClusterView& view) { CHECK(view.earliest_start(1) == 300); });
  Diary diary;
  simulate(site, trace, {.observer = &diary});
  CHECK(diary.events ==
        std::vector<std::string>{"start guest", "owner preempts guest", "start owner"});
  CHECK(diary.stretches.size() < 10);
  Seconds reached = 0;
  for (const auto& [from, to] : diary.stretches) CHECK(std::exchange(reached, to) == from);
  CHECK(reached == kYear);
}

TEST_CASE("a job held back by a plan names the job that has reserved its nodes") {
  const Trace trace{
      .until = 300,
      .jobs = {job_of("a", 0, "ann", "-c4 -t 10"), job_of("wide", 10, "bob", "-N2 -t 5"),
               job_of("long", 20, "cat", "-t 60")}};
  const Timeline timeline = simulate(site_of(kBatch), trace);
  CHECK(timeline.jobs[1].waits.back().blockers == Ids{0});
  CHECK(timeline.jobs[1].plans.back().start == 600);
  CHECK(timeline.jobs[1].plans.back().nodes == std::vector<NodeId>{0, 1});
  const Wait& wait = timeline.jobs[2].waits.back();
  CHECK(wait.reason == "Priority");
  CHECK(wait.rule == "BF-4");
  CHECK(wait.blockers == Ids{1});
  CHECK(timeline.queues.back().jobs == Ids{1, 2});

  const Timeline brief = simulate(site_of(kBatch), trace, {.explain = false, .reasons = true});
  CHECK(brief.jobs[2].waits.back().reason == "Priority");
  CHECK(brief.jobs[1].plans.empty());
}

TEST_CASE("a snapshot's running jobs keep their nodes and their time") {
  const Trace trace{
      .until = kHour,
      .jobs = {job_of("old", -500, "ann", "-c4 -t 10"), job_of("new", -20, "bob", "-N2 -t 5")}};
  const Timeline timeline =
      simulate(site_of(kBatch), trace, {.running = {{0, -480, {{.node = 1}}}}});
  CHECK(timeline.jobs[0].runs.at(0).shares.at(0).node == 1);
  CHECK(timeline.jobs[0].runs.at(0).shares.at(0).cpus == 4);
  CHECK(timeline.jobs[1].start() == 120);
}

TEST_CASE("exact estimates do not batch job ends") {
  const Site site = site_of(
      "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core\nNodeName=n[1-4] CPUs=1\n"
      "PartitionName=p Nodes=ALL Default=YES MaxTime=60\n");
  const Trace trace{
      .until = 100,
      .jobs = {job_of("a", 0, "ann", "-t 2"), job_of("b", 0, "ann", "-t 11"),
               job_of("c", 0, "ann", "-t 18"), job_of("wide", 10, "bob", "-N3 -t 5")}};
  CHECK(simulate(site, trace).jobs[3].plans.back().start == 1080);
  CHECK(simulate(site, trace, {.exact_estimates = true}).jobs[3].plans.back().start == 660);
}

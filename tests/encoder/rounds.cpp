// One round for each rule of placement, limits and the passes. The encoder and the reference
// scheduler must both give the answer that the rule states.

#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "encoder/priority.h"
#include "encoder/round.h"
#include "encoder/support.h"
#include "scheduler/simulate.h"

namespace sverify::testing {
namespace {

struct Part {
  std::string user;
  std::string flags;  // with -t and -w
  Command command = Command::Sbatch;
};

struct Round {
  std::string conf;
  std::string sacctmgr;
  std::vector<Part> running;
  std::vector<Part> queue;  // in queue order; all but the last stay pending
  int release = 2205;
};

constexpr Seconds kGap = 61;
constexpr Seconds kLastArrives = 10 * kMinute;

// The jobs of a round, as waves with nothing left open.
class Pinned {
 public:
  Pinned(const Cast& cast, const std::vector<Part>& parts) {
    submitters_.reserve(parts.size());
    Slice slice{.focus = 0, .license = cast.site.licenses.empty() ? kNone : 0, .parts = 2};
    for (const Part& part : parts) {
      Request request = parse_flags(part.flags);
      std::string credentials = request.qos.empty() ? "" : "-q " + request.qos;
      if (!request.partitions.empty()) credentials += " -p " + request.partitions[0];
      submitters_.push_back(cast.who(part.user, credentials));
      request.nodelist = {};
      request.licenses = {};
      request.time = std::nullopt;
      const Shape shape = shape_of(cast.site, submitters_.back(), request).value();
      slice.roles.push_back({"job", &submitters_.back(), {shape}, 1, true});
    }
    scene.emplace(cast.site, Workload{}, solver, slice);
    for (std::size_t i = 0; i < parts.size(); ++i) pin(scene->waves[i], parts[i]);
  }

  Solver solver;
  std::optional<Scene> scene;

 private:
  void pin(const Wave& wave, const Part& part) {
    const Request request = parse_flags(part.flags);
    solver.require(wave.pinned && wave.time_limit == *request.time);
    solver.require(part.command == Command::Sbatch ? !wave.interactive : wave.interactive);
    solver.require(wave.licenses == (request.licenses.empty() ? 0 : request.licenses[0].count));
    for (int cell = 0; cell < 2; ++cell) {
      const bool named = std::ranges::count(request.nodelist, fmt::format("n{}", cell + 1)) > 0;
      solver.require(named ? wave.on[cell] : !wave.on[cell]);
    }
  }

  std::vector<Submitter> submitters_;
};

std::vector<Part> parts_of(const Round& round) {
  std::vector<Part> parts = round.running;
  parts.insert(parts.end(), round.queue.begin(), round.queue.end());
  return parts;
}

bool starts_in_formula(const Cast& cast, const Round& round) {
  Pinned pinned(cast, parts_of(round));
  Holdings running;
  std::vector<Queued> queue;
  for (const Wave& wave : pinned.scene->waves) {
    if (running.size() < round.running.size()) {
      running.push_back({.wave = &wave, .elapsed = kLastArrives});
    } else {
      queue.push_back({&wave});
    }
  }
  const Decision last = decide(*pinned.scene, running, queue).back();
  REQUIRE(pinned.solver.check("round") == Answer::Possible);
  CHECK(pinned.solver.holds(last.starts_here) == pinned.solver.holds(last.may_start));
  return pinned.solver.holds(last.may_start);
}

bool starts_in_run(const Cast& cast, const Round& round) {
  Trace trace{.until = kLastArrives + 3 * kMinute};
  for (const Part& part : parts_of(round)) {
    trace.jobs.push_back({.name = fmt::format("job{}", trace.jobs.size()),
                          .at = kGap * std::ssize(trace.jobs),
                          .user = part.user,
                          .request = parse_flags(part.flags)});
    trace.jobs.back().request.command = part.command;
  }
  trace.jobs.back().at = kLastArrives;
  const Timeline timeline = simulate(cast.site, trace, {.exact_estimates = true});
  for (std::size_t i = 0; i + 1 < timeline.jobs.size(); ++i)
    REQUIRE((timeline.jobs[i].start() != kNever) == (i < round.running.size()));
  return timeline.jobs.back().start() != kNever;
}

bool starts(const Round& round) {
  const Cast cast(round.conf, round.sacctmgr, round.release);
  const bool concrete = starts_in_run(cast, round);
  CHECK(starts_in_formula(cast, round) == concrete);
  return concrete;
}

const std::string kSite = kCores + kNodes + kPartition;

std::string with_partition(const std::string& settings) {
  return kCores + kNodes + "PartitionName=p Nodes=ALL Default=YES MaxTime=600 " + settings + "\n";
}

bool joins(const std::string& conf, const std::string& held, const std::string& asked,
           const std::string& sacctmgr = {}) {
  return starts({conf, sacctmgr, {{"ben", held + " -w n1 -t 60"}}, {{"ana", asked + " -t 60"}}});
}

}  // namespace

TEST_CASE("a job joins a node only with cores, memory, GPUs and the right to share") {
  CHECK(joins(kSite, "-c4 --mem=4000 --gres=gpu:1", "-w n1 -c4 --mem=4000 --gres=gpu:1"));
  CHECK_FALSE(joins(kSite, "-c5", "-w n1 -c4"));                              // SEL-4
  CHECK_FALSE(joins(kSite, "--mem=4001", "-w n1 --mem=4000"));                // SEL-2
  CHECK_FALSE(joins(kSite, "--gres=gpu:2", "-w n1 --gres=gpu:1"));            // DEM-10
  CHECK_FALSE(joins(with_partition("MaxCPUsPerNode=4"), "-c4", "-w n1"));     // SEL-7
  CHECK_FALSE(joins(with_partition("ExclusiveUser=YES"), "", "-w n1"));       // SEL-8
  CHECK(joins(with_partition("OverSubscribe=FORCE:2"), "-c8", "-w n1 -c8"));  // SEL-5
  // SEL-6
  const std::string mixed = kSite + "PartitionName=rows Nodes=ALL OverSubscribe=FORCE:2\n" +
                            "PartitionName=whole Nodes=ALL OverSubscribe=EXCLUSIVE\n";
  CHECK_FALSE(joins(mixed, "", "-w n1 -p rows"));
  CHECK_FALSE(joins(mixed, "-p rows", "-w n1"));
  CHECK_FALSE(joins(mixed, "-p whole", "-w n1 -p rows"));
}

TEST_CASE("a job starts only within its limits and licences") {
  const auto under = [](const std::string& limit, const std::string& asked) {
    return joins(kSite, "-c4", asked, "modify qos normal set " + limit + "\n");
  };
  CHECK(under("GrpJobs=2", "-w n2"));
  CHECK_FALSE(under("GrpJobs=1", "-w n2"));  // LIM-4
  CHECK(under("GrpTRES=cpu=6", "-w n2 -c2"));
  CHECK_FALSE(under("GrpTRES=cpu=6", "-w n2 -c3"));  // LIM-5
  CHECK_FALSE(under("MaxTRESPerJob=cpu=4", "-w n[1-2] -c3"));
  CHECK_FALSE(under("MaxTRESPerNode=cpu=4", "-w n2 -c5"));
  CHECK_FALSE(under("MinTRESPerJob=cpu=4", "-w n2 -c3"));
  CHECK_FALSE(under("GrpTRESRunMins=cpu=300", "-w n2 -c2"));  // LIM-6
  CHECK(under("GrpTRES=node=1", "-w n1"));                    // LIM-8
  CHECK_FALSE(under("GrpTRES=node=1", "-w n2"));
  CHECK(joins(kSite + "Licenses=cad:3\n", "-L cad:2", "-w n2 -L cad:1"));
  CHECK_FALSE(joins(kSite + "Licenses=cad:3\n", "-L cad:2", "-w n2 -L cad:2"));
}

TEST_CASE("a job preempts what PRE-3, PRE-6 and PRE-11 let it") {
  const std::string lists = "modify qos high set Preempt=normal\n";
  const std::string cancel = kSite + "PreemptType=preempt/qos\nPreemptMode=CANCEL\n";
  CHECK(joins(cancel, "-c8", "-w n1 -q high", lists));
  CHECK_FALSE(joins(cancel + "PreemptExemptTime=30\n", "-c8", "-w n1 -q high", lists));
  const std::string suspend = kSite + "PartitionName=top Nodes=ALL PriorityTier=5\n" +
                              "PreemptType=preempt/partition_prio\nPreemptMode=SUSPEND,GANG\n";
  CHECK(joins(suspend, "-c8", "-w n1 -p top"));
  CHECK_FALSE(joins(suspend, "-c8 --mem=8000", "-w n1 -p top"));
}

TEST_CASE("a later job passes a waiting one only as the passes allow") {
  const auto passes = [](const std::string& conf, const Part& last, const std::string& waiting,
                         const std::string& sacctmgr = {}, int release = 2205) {
    const std::string license = conf.find("cad") != std::string::npos ? " -L cad" : "";
    return starts({conf,
                   sacctmgr,
                   {{"ben", "-w n1 -c4 -t 60" + license}},
                   {{"ana", waiting + " -t 60"}, last},
                   release});
  };
  const std::string wide = "-w n[1-2] -c8";
  CHECK(passes(kSite, {"cy", "-w n2 -t 30"}, wide));  // BF-4
  CHECK_FALSE(passes(kSite, {"cy", "-w n2 -t 120"}, wide));
  const std::string main_only = kSite + options("bf_interval=-1");
  CHECK_FALSE(passes(main_only, {"cy", "-w n2 -t 30"}, wide));   // MAIN-5
  CHECK(passes(main_only, {"cy", "-w n2 -t 30"}, "-w n1 -c8"));  // MAIN-9
  const std::string equal = kSite + "PriorityType=priority/multifactor\n";
  CHECK(passes(equal, {"cy", "-w n2 -t 120", Command::Salloc}, wide));  // SUB-11

  const std::string licensed = kSite + "Licenses=cad:2\n";
  const Part taker{"cy", "-w n1 -t 120 -L cad"};
  CHECK(passes(licensed, taker, "-w n2 -L cad:2"));  // BF-14
  CHECK_FALSE(passes(licensed + options("bf_licenses"), {"cy", "-w n2 -t 120"}, "-w n2 -L cad:2"));
  CHECK(passes(licensed + options("bf_licenses"), {"cy", "-w n2 -t 30"}, "-w n2 -L cad:2"));
  CHECK_FALSE(passes(licensed + options("bf_licenses,bf_max_job_test=1"), {"cy", "-w n1 -t 30"},
                     "-w n2 -L cad:2"));  // MAIN-11

  const std::string owned = with_partition("ExclusiveUser=YES");
  CHECK(passes(owned, {"cy", "-w n2 -t 120"}, wide));  // SEL-8
  CHECK_FALSE(passes(owned, {"cy", "-w n2 -t 120"}, wide, "", 2605));

  const std::string capped = "modify qos normal set GrpTRES=cpu=8\n";
  const std::string stop = kSite + options("assoc_limit_stop");
  CHECK(passes(kSite, {"cy", "-w n2 -t 1"}, "-w n2 -c8", capped));       // BF-12
  CHECK_FALSE(passes(stop, {"cy", "-w n2 -t 1"}, "-w n2 -c8", capped));  // BF-13
}

TEST_CASE("a job's priority in a formula is the one that the reference scheduler gives it") {
  const std::string weights = GENERATE(
      as<std::string>{}, "PriorityWeightAge=1000\nPriorityMaxAge=5\n",
      "PriorityWeightJobSize=1000\n", "PriorityWeightJobSize=1000\nPriorityFavorSmall=YES\n",
      "PriorityWeightQOS=1000\n", "PriorityWeightTRES=CPU=1000,GRES/gpu=400\n");
  INFO(weights);
  const Cast cast(kSite + "PriorityType=priority/multifactor\nPriorityCalcPeriod=1\n" + weights,
                  "modify qos normal set Priority=3\nmodify qos high set Priority=4\n");
  const std::string flags = "-w n1 -c2 --gres=gpu:1 -t 60";
  const Trace trace{
      .until = kLastArrives,
      .jobs = {{.name = "full", .user = "ben", .request = parse_flags("-N2 -c8")},
               {.name = "waits", .at = 1, .user = "ana", .request = parse_flags(flags)},
               {.name = "refreshes", .at = 8 * kMinute, .user = "cy"}}};
  const Count concrete = simulate(cast.site, trace).jobs[1].priorities.back().priority;

  Pinned pinned(cast, {{"ana", flags}});
  const Term scaled = scaled_priority(*pinned.scene, pinned.scene->waves[0], kLastArrives);
  REQUIRE(pinned.solver.check("priority") == Answer::Possible);
  CHECK(std::abs(pinned.solver.value(scaled) / kPriorityScale - concrete) <= 1);
}

}  // namespace sverify::testing

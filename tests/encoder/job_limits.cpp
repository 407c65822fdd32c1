// Whether one job may run on an empty cluster: the formula against the reference scheduler.

#include "encoder/job_limits.h"

#include <catch2/catch.hpp>

#include "encoder/support.h"
#include "scheduler/simulate.h"

namespace sverify::testing {
namespace {

struct Setup {
  std::string conf;
  std::string qos;
};

const std::string kSite = kCores + kNodes + kPartition;
const std::string kLastPartition = "PartitionName=p Nodes=ALL Default=YES MaxTime=600 ";

bool runs(const Site& site, const Request& request) {
  const Trace trace{.until = 2 * kMinute,
                    .jobs = {{.name = "job", .user = "ana", .request = request}}};
  return simulate(site, trace).jobs[0].start() != kNever;
}

}  // namespace

TEST_CASE("a free job may run exactly if the reference scheduler starts it") {
  const Setup setup = GENERATE(values<Setup>({
      {kSite, "MaxTRESPerJob=cpu=4"},
      {kSite, "MaxTRESPerNode=cpu=4"},
      {kSite, "MinTRESPerJob=cpu=4"},
      {kSite, "MaxWall=30"},
      {kSite, "MaxJobsPerUser=0"},
      {kSite, "MaxTRESMinsPerJob=cpu=100"},
      {kSite + "AccountingStorageEnforce=safe,qos\n", "GrpTRESMins=cpu=100"},
      {kSite + "MaxMemPerNode=400\nEnforcePartLimits=ALL\n", "Priority=1"},
      {kCores + kNodes + kLastPartition + "MinNodes=2\n", "Priority=1"},
      {kCores + kNodes + kLastPartition + "MaxCPUsPerNode=4\n", "Priority=1"},
      {kCores + kNodes + kLastPartition + "TRESBillingWeights=CPU=2.0\n",
       "MaxTRESPerJob=billing=8"},
      {kLinear + kNodes + kPartition, "MinTRESPerJob=cpu=4 Flags=DenyOnLimit"},
  }));
  const Cast cast(setup.conf, "modify qos normal set " + setup.qos + "\n");
  const Submitter who = cast.who();
  Solver solver;
  int refused = 0;
  for (const Count nodes : {1, 2}) {
    solver.reset();
    const FreeJob job(cast.site, solver, 0, cast.site.node_classes[0], nodes);
    for (const Count cpus : {1, 3, 4, 5}) {
      for (const Minutes minutes : {20, 60}) {
        const Term allowed = may_run(job, who, minutes);
        REQUIRE(solver.check("job", {job.cpus_asked == nodes * cpus, job.memory_by_default,
                                     job.gpus_asked == 0, !job.as_tasks}) == Answer::Possible);
        const Request request =
            job.request({.time = minutes, .min_nodes = nodes, .max_nodes = nodes});
        INFO(setup.conf << setup.qos << "\n" << to_flags(request));
        CHECK(solver.holds(allowed && minutes <= *who.longest) == runs(cast.site, request));
        refused += solver.holds(allowed) ? 0 : 1;
      }
    }
  }
  CHECK(refused > 0);
}

TEST_CASE("a QOS flag lifts the partition's node limit") {
  const std::string narrow = kCores + kNodes + kLastPartition + "MaxNodes=1\n";
  const Cast held(narrow);
  const Cast lifted(narrow, "modify qos normal set Flags=PartitionMaxNodes\n");
  CHECK(most_nodes(held.site, held.who()) == 1);
  CHECK(most_nodes(lifted.site, lifted.who()) == 2);
  CHECK_FALSE(runs(held.site, parse_flags("-N2")));
  CHECK(runs(lifted.site, parse_flags("-N2")));
}

}  // namespace sverify::testing

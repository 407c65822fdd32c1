// Rules that no run on Slurm 22.05 can show, against their text in docs/rules.

#include <catch2/catch.hpp>

#include "scheduler/support.h"

using namespace sverify;

namespace {

const std::string kCores =
    "SelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=100\n";
const std::string kPair =
    "NodeName=n[1-2] CPUs=4 RealMemory=8000\nPartitionName=p Nodes=ALL Default=YES MaxTime=240\n";
const std::string kSite = kCores + kPair + "PriorityType=priority/basic\n";
const std::string kEnforced = "AccountingStorageEnforce=limits,qos\n";
const std::string kPreempts = kSite + kEnforced + "PreemptType=preempt/qos\nPreemptMode=CANCEL\n";

std::string accounting(const std::string& limits = {}) {
  return "add qos high Preempt=normal\nadd account lab QOS=normal,high DefaultQOS=normal " +
         limits + "\nadd user ann,ben,cy Account=lab\n";
}

JobRecord last_job(int release, const std::string& conf, const std::vector<TraceJob>& jobs,
                   const std::string& sacctmgr = {}) {
  const Site site = site_of(conf, sacctmgr, release);
  return simulate(site, {.until = 5 * kMinute, .jobs = jobs}).jobs.back();
}

bool starts(const JobRecord& job) { return job.start() != kNever; }

}  // namespace

TEST_CASE("from 24.11 a reservation's end is rounded up") {  // BF-6
  const std::string conf = kSite + "SchedulerParameters=bf_resolution=600\n";
  const std::vector jobs = {job_of("full", 0, "ann", "-N2 -c4 -t 60"),
                            job_of("first", 10, "ben", "-N2 -c4 -t 31"),
                            job_of("second", 20, "cy", "-N2 -c4 -t 30")};
  CHECK(last_job(2411, conf, jobs).plans.back().start ==
        last_job(2405, conf, jobs).plans.back().start + 600);
}

TEST_CASE("from 25.05 backfill extends --time-min up to the next reservation") {  // BF-16
  const std::vector jobs = {job_of("a", 0, "ann", "-c4 -t 60"),
                            job_of("wide", 10, "ben", "-N2 -c4 -t 30"),
                            job_of("elastic", 20, "cy", "-t 120 --time-min=10")};
  CHECK(last_job(2205, kSite, jobs).time_limit == 10);
  CHECK(last_job(2605, kSite, jobs).time_limit > 55);
}

TEST_CASE("from 24.11 an salloc of equal priority waits its turn") {  // SUB-12
  const std::string conf = kCores + kPair + "PriorityType=priority/multifactor\n";
  std::vector jobs = {job_of("a", 0, "ann", "-c4 -t 60"),
                      job_of("wide", 10, "ben", "-N2 -c4 -t 30"),
                      job_of("shell", 100, "cy", "-t 120")};
  jobs.back().request.command = Command::Salloc;
  CHECK(starts(last_job(2405, conf, jobs)));
  CHECK_FALSE(starts(last_job(2411, conf, jobs)));
}

TEST_CASE("from 24.11 sched/builtin heeds --nice") {  // MAIN-12
  const std::string conf = kSite + "SchedulerType=sched/builtin\n";
  const std::vector jobs = {job_of("full", 0, "ann", "-N2 -c4 -t 60", 100),
                            job_of("nice", 10, "ben", "-N2 -c4 -t 30 --nice=50"),
                            job_of("later", 20, "cy", "-N2 -c4 -t 30")};
  CHECK_FALSE(starts(last_job(2405, conf, jobs)));
  CHECK(starts(last_job(2411, conf, jobs)));
}

TEST_CASE("reclaim_licenses and min_exempt_priority change who is preempted") {  // PRE-5, PRE-13
  const std::string licensed = kPreempts + "Licenses=cad:1\n";
  const std::vector needs_license = {job_of("low", 0, "ann", "-L cad -t 60"),
                                     job_of("urgent", 100, "ben", "-q high -L cad -t 30")};
  CHECK_FALSE(starts(last_job(2302, licensed, needs_license, accounting())));
  CHECK(starts(last_job(2302, licensed + "PreemptParameters=reclaim_licenses\n", needs_license,
                        accounting())));

  const std::vector needs_nodes = {job_of("low", 0, "ann", "-N2 -c4 -t 60"),
                                   job_of("urgent", 100, "ben", "-q high -t 30")};
  CHECK(starts(last_job(2302, kPreempts, needs_nodes, accounting())));
  CHECK_FALSE(starts(last_job(2302, kPreempts + "PreemptParameters=min_exempt_priority=5\n",
                              needs_nodes, accounting())));
}

TEST_CASE("from 24.11 a group's node limit allows for the nodes to be preempted") {  // PRE-13
  const std::vector jobs = {job_of("low", 0, "ann", "-N2 -c4 -t 60"),
                            job_of("urgent", 100, "ben", "-q high -t 30")};
  CHECK_FALSE(starts(last_job(2405, kPreempts, jobs, accounting("GrpTRES=node=2"))));
  CHECK(starts(last_job(2411, kPreempts, jobs, accounting("GrpTRES=node=2"))));
}

TEST_CASE("MaxCPUsPerSocket and RestrictedCoresPerGPU keep cores from a job") {  // SEL-7, SEL-12
  const std::string node = kCores + "GresTypes=gpu\nNodeName=n1 Sockets=2 CoresPerSocket=4 " +
                           "RealMemory=8000 Gres=gpu:2";
  const std::string partition = "\nPartitionName=p Nodes=ALL Default=YES";
  const std::vector jobs = {job_of("a", 0, "ann", "-n4 -t 60"), job_of("b", 10, "ben", "-t 60")};
  CHECK(starts(last_job(2605, node + partition + "\n", jobs)));
  CHECK_FALSE(starts(last_job(2605, node + partition + " MaxCPUsPerSocket=2\n", jobs)));
  CHECK_FALSE(starts(last_job(2605, node + " RestrictedCoresPerGPU=2" + partition + "\n", jobs)));
}

// sbatch tries again for minutes, so this cannot be recorded.
TEST_CASE("a submission past MaxJobCount is refused") {  // SUB-10
  const std::vector jobs(3, job_of("job", 0, "ann", "-t 60"));
  CHECK(last_job(2205, kSite + "MaxJobCount=4\n", jobs).accepted);
  CHECK_FALSE(last_job(2205, kSite + "MaxJobCount=3\n", jobs).accepted);
}

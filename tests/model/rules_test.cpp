#include <catch2/catch.hpp>

#include "formats/site_reader.h"
#include "formats/trace_file.h"
#include "model/preemption.h"
#include "model/submission.h"

namespace sverify {
namespace {

using Names = std::vector<std::string>;

constexpr const char* kCluster =
    "ClusterName=c\nSelectType=select/cons_tres\nSelectTypeParameters=CR_Core_Memory\n"
    "AccountingStorageType=accounting_storage/slurmdbd\n"
    "NodeName=n[1-10] CPUs=8 RealMemory=8000 MemSpecLimit=500\n";

Site site_of(const std::string& conf, const std::string& commands = "", int release = 2205) {
  std::vector<TextFile> files{{"slurm.conf", "slurm.conf", kCluster + conf}};
  if (!commands.empty()) files.push_back({"sacctmgr.txt", "sacctmgr.txt", commands});
  return read_site(files, {.release = Release{release}});
}

Credentials credentials_of(const Site& site, const std::string& user,
                           const std::string& flags = "") {
  return submit(site, user, parse_flags(flags)).entries.at(0).credentials;
}

Names limits_of(const Site& site, const std::string& user, const std::string& flags = "") {
  Names names;
  for (const EffectiveLimit& limit : effective_limits(site, credentials_of(site, user, flags))) {
    names.push_back(
        limit_name(limit.kind, limit.qos != kNone) + "=" + std::to_string(limit.value) + " for " +
        describe(site, limit.pool) +
        (limit.overrides.empty() ? "" : " over " + std::to_string(limit.overrides.size())));
  }
  return names;
}

Names settings_of(const Obstacle& obstacle) {
  Names names;
  for (const Origin& origin : obstacle.settings) names.push_back(origin->setting);
  return names;
}

const std::string kLimited =
    "AccountingStorageEnforce=limits\nPartitionName=p Nodes=ALL Default=YES";

TEST_CASE("group limits bind at every level, and Max limits come from the nearest") {
  const Site site = site_of(kLimited + "\n",
                            "add account top GrpJobs=9 MaxJobs=2\nadd account sub Parent=top "
                            "GrpJobs=5 MaxJobs=3\nadd user ann Account=sub\n");
  CHECK(limits_of(site, "ann") == Names{"MaxJobs=3 for user ann in account sub over 1",
                                        "GrpJobs=5 for account sub", "GrpJobs=9 for account top"});
}

TEST_CASE("the first QOS that sets a limit replaces the rest, even if looser") {
  const Site site = site_of(kLimited + " QOS=part\n",
                            "add qos part GrpTRES=cpu=50\nadd qos job GrpTRES=cpu=4,node=2 "
                            "MaxJobsPerAccount=7\nadd qos over GrpTRES=cpu=6 Flags=OverPartQOS\n"
                            "add account a GrpTRES=cpu=1 MaxJobs=1\nadd user ann Account=a\n");
  CHECK(limits_of(site, "ann", "-q job") ==
        Names{"MaxJobsPerAccount=7 for account a in QOS job over 1",
              "GrpTRES=50 for QOS part over 2", "GrpTRES=2 for QOS job"});
  CHECK(limits_of(site, "ann", "-q over").back() == "GrpTRES=6 for QOS over over 2");
}

TEST_CASE("limits are inert unless enforced") {
  const Site site = site_of("PartitionName=p Nodes=ALL Default=YES\n",
                            "add account a GrpJobs=1\nadd user ann Account=a\n");
  CHECK(limits_of(site, "ann").empty());
  CHECK(configured_limits(site, credentials_of(site, "ann")).size() == 1);
}

TEST_CASE("only the first accrue limit applies, until two do") {
  const std::string commands =
      "add qos q MaxJobsAccruePerAccount=3 MaxJobsAccruePerUser=2\nadd account a "
      "GrpJobsAccrue=1\nadd user ann Account=a\n";
  CHECK(limits_of(site_of(kLimited + "\n", commands), "ann", "-q q") ==
        Names{"MaxJobsAccruePerAccount=3 for account a in QOS q over 2"});
  CHECK(limits_of(site_of(kLimited + "\n", commands, 2405), "ann", "-q q").size() == 2);
}

TEST_CASE("a Relative limit is a percentage") {
  const Site site = site_of(
      kLimited + "\n",
      "add qos q GrpTRES=cpu=25 Flags=Relative\nadd account a\nadd user ann Account=a\n", 2311);
  CHECK(limits_of(site, "ann", "-q q") == Names{"GrpTRES=20 for QOS q"});
}

TEST_CASE("account lists cover sub-accounts from 23.02") {
  const std::string commands =
      "add account top\nadd account sub Parent=top\nadd user ann Account=sub\n";
  const std::string conf = kLimited + " AllowAccounts=top\n";
  CHECK(settings_of(submit(site_of(conf, commands), "ann", {}).entries.at(0).barred.value()) ==
        Names{"AllowAccounts"});
  CHECK_FALSE(submit(site_of(conf, commands, 2302), "ann", {}).entries.at(0).barred);
}

TEST_CASE("without accounting data a job has QOS normal, or the one that it names") {
  const Site site = site_of(kLimited + " AllowAccounts=a AllowQos=normal,high\n");
  CHECK(credentials_of(site, "ann") == Credentials{0, 0, kNone});
  CHECK(credentials_of(site, "ann", "-q high").qos == site.accounting.find_qos("high"));
  CHECK_FALSE(submit(site, "ann", {}).entries.at(0).barred);
  CHECK(submit(site, "ann", parse_flags("-A b")).entries.at(0).barred);
}

TEST_CASE("an association that is added after the index is found") {
  Site site = site_of(kLimited + "\n", "add account a\nadd user ann Account=a\n");
  index_users(site.accounting);
  site.accounting.associations.push_back({.account = "root", .user = "new", .parent = 0});
  CHECK(find_association(site, "new", "", 0) ==
        static_cast<int>(site.accounting.associations.size()) - 1);
  CHECK(site.accounting.associations.at(find_association(site, "ann", "A", 0)).user == "ann");
}

TEST_CASE("a default that cannot fit names every setting behind it") {
  const Site site =
      site_of("DefMemPerCPU=1000\nPartitionName=p Nodes=ALL Default=YES OverSubscribe=EXCLUSIVE\n");
  CHECK(settings_of(submit(site, "ann", {}).refusal.value()) ==
        Names{"DefMemPerCPU", "RealMemory", "MemSpecLimit", "OverSubscribe"});
}

TEST_CASE("a default time limit above MaxTime names both") {
  const Site site = site_of("EnforcePartLimits=ALL\n" + kLimited + " MaxTime=60\n",
                            "add account a MaxWall=120\nadd user ann Account=a\n");
  CHECK(settings_of(submit(site, "ann", {}).refusal.value()) ==
        Names{"MaxTime", "MaxWall", "EnforcePartLimits"});
  CHECK(*longest_time_limit(site, credentials_of(site, "ann", "-t1")) == 60);
}

TEST_CASE("srun words a refusal in its own way") {
  const Site site = site_of("PartitionName=p Nodes=ALL Default=YES\n");
  Request request = parse_flags("-c9");
  request.command = Command::Srun;
  CHECK(submit(site, "ann", request).refusal.value().reason ==
        "CPU count per node can not be satisfied; Unable to allocate resources: Requested node "
        "configuration is not available");
}

TEST_CASE("under preempt/qos only the job QOS's list counts, and the victim's QOS sets the terms") {
  const Site site = site_of(
      "PreemptType=preempt/qos\nPreemptMode=CANCEL\nPreemptExemptTime=5\nPartitionName=p Nodes=ALL "
      "Default=YES GraceTime=99\n",
      "add qos low PreemptMode=requeue GraceTime=30 PreemptExemptTime=1\nadd qos mid "
      "Preempt=low\nadd qos high Preempt=mid\n");
  const auto in = [&](const char* qos) { return Credentials{0, site.accounting.find_qos(qos)}; };
  CHECK(may_preempt(site, in("mid"), in("low")) == MayPreempt::Yes);
  CHECK(may_preempt(site, in("high"), in("low")) == MayPreempt::No);
  CHECK(may_preempt(site, in("mid"), in("mid")) == MayPreempt::No);
  CHECK(*preempt_mode(site, in("low")) == PreemptMode::Requeue);
  CHECK(*preempt_mode(site, in("mid")) == PreemptMode::Cancel);
  CHECK(*grace_time(site, in("low")) == 30);
  CHECK(*grace_time(site, in("mid")) == 0);
  CHECK(*exempt_time(site, in("low")) == 60);
  CHECK(*exempt_time(site, in("mid")) == 300);
}

TEST_CASE("under preempt/partition_prio a lower tier is a victim unless it says OFF") {
  const std::string conf =
      "PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\nPartitionName=hi Nodes=ALL "
      "PriorityTier=2\n"
      "PartitionName=lo Nodes=ALL GraceTime=40\nPartitionName=safe Nodes=ALL PreemptMode=OFF\n";
  const Site site = site_of(conf);
  CHECK(may_preempt(site, {0}, {1}) == MayPreempt::Yes);
  CHECK(may_preempt(site, {0}, {2}) == MayPreempt::No);
  CHECK(may_preempt(site, {2}, {1}) == MayPreempt::No);
  CHECK(*grace_time(site, {1}) == 40);
  CHECK(*grace_time(site_of(conf, "", 1905), {1}) == 0);
}

}  // namespace
}  // namespace sverify

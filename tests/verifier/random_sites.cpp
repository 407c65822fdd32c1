#include "verifier/random_sites.h"

#include <fmt/core.h>

#include "encoder/script.h"
#include "formats/site_reader.h"

namespace sverify::testing {
namespace {

// Most sites have none of these, so that many are proved.
std::string rarely(Dice& dice, const std::vector<std::string>& options) {
  return dice.one_in(4) ? dice.pick(options) : "";
}

std::string partition_line(Dice& dice, const std::string& name, Count first, Count last) {
  const std::string max_time = dice.pick({"10", "30", "60"});
  const std::string tier = rarely(dice, {"PriorityTier=2"});
  const std::string other = rarely(
      dice, {"OverSubscribe=EXCLUSIVE", "ExclusiveUser=YES", "MaxNodes=1", "MaxNodes=2",
             "OverTimeLimit=5", "OverSubscribe=FORCE:2", "MaxCPUsPerNode=2", "GraceTime=120"});
  return fmt::format("PartitionName={} Nodes=n[{}-{}] DefaultTime=5 MaxTime={} {} {}\n", name,
                     first, last, max_time, tier, other);
}

std::string other_user(Dice& dice) { return dice.pick({"ben", "cy", "di"}); }

}  // namespace

Site SiteText::read() const {
  return read_site(
      {{"slurm.conf", "slurm.conf", slurm_conf}, {"sacctmgr.txt", "sacctmgr.txt", sacctmgr}},
      {.release = release});
}

SiteText random_site(Dice& dice) {
  SiteText site{.release = {dice.one_in(2) ? 2205 : 2605}};
  const Count nodes = dice.between(1, 4);
  const bool shared = !dice.one_in(3);
  const bool gpus = shared && dice.one_in(3);
  std::string& conf = site.slurm_conf;
  conf =
      "ClusterName=c\nSlurmctldHost=h\nEnforcePartLimits=ALL\nAccountingStorageType=accounting_"
      "storage/slurmdbd\n"
      "AccountingStorageEnforce=associations,limits,qos\n";
  conf += shared ? "SelectType=select/cons_tres\nDefMemPerCPU=1000\nSelectTypeParameters=" +
                       dice.pick({"CR_Core\n", "CR_Core_Memory\n"})
                 : "SelectType=select/linear\n";
  conf += dice.pick(
      {"PriorityType=priority/basic\n",
       "PriorityType=priority/multifactor\nPriorityWeightAge=100000\nPriorityWeightQOS=100000\n"});
  conf += "SchedulerParameters=defer" +
          rarely(dice, {",bf_window=10", ",bf_window=30", ",bf_window=60", ",assoc_limit_stop",
                        ",bf_max_job_user=1", ",bf_min_age_reserve=300", ",bf_resolution=300",
                        ",bf_licenses", ",bf_job_part_count_reserve=1"}) +
          "\n";
  conf += rarely(dice, {"SchedulerType=sched/builtin\n", "Licenses=x:2\n", "KillWait=0\n"});
  const std::string preempt = rarely(dice, {"partition_prio", "qos"});
  if (!preempt.empty()) {
    conf +=
        "PreemptType=preempt/" + preempt + "\nPreemptMode=" + dice.pick({"CANCEL\n", "REQUEUE\n"});
    conf += rarely(dice, {"PreemptExemptTime=5\n"});
  }
  if (gpus) conf += "GresTypes=gpu\nAccountingStorageTRES=gres/gpu\n";
  conf += fmt::format("NodeName=n[1-{}] CPUs={} RealMemory=4000 {}\n", nodes,
                      dice.pick({"1", "2", "4"}), gpus ? "Gres=gpu:2" : "");
  conf += partition_line(dice, "a Default=YES", 1, nodes);
  if (dice.one_in(2)) conf += partition_line(dice, "b", dice.between(1, nodes), nodes);

  std::string& accounts = site.sacctmgr;
  accounts = "modify qos normal set Flags=DenyOnLimit\n";
  accounts += "add qos high Priority=1 Flags=DenyOnLimit" +
              rarely(dice, {",NoReserve", " GrpJobs=1", " MaxWall=10", " MaxTRESPerUser=cpu=2",
                            " GrpTRES=cpu=8"});
  accounts += preempt == "qos" ? " Preempt=normal\n" : "\n";
  accounts += "add account ga QOS=normal,high DefaultQOS=normal " +
              rarely(dice, {"GrpTRES=node=2", "GrpTRES=cpu=3", "MaxJobs=1", "GrpTRES=node=8"});
  accounts +=
      "\nadd account gb QOS=normal,high DefaultQOS=normal\nadd user ana,ben account=ga\nadd user "
      "cy,di account=gb\n";
  return site;
}

TraceJob random_job(Dice& dice, const Site& site, const std::string& name, const std::string& user,
                    Seconds at) {
  TraceJob job{.name = name, .at = at, .user = user};
  Request& request = job.request;
  const Partition& partition = site.partitions[dice.between(0, std::ssize(site.partitions) - 1)];
  const NodeClass& node = site.node_classes[partition.classes->front()];
  request.partitions = {partition.name};
  if (dice.one_in(4)) request.qos = "high";
  request.time = dice.one_in(2) ? *partition.max_time : dice.between(1, *partition.max_time);
  request.min_nodes = request.max_nodes = dice.one_in(2) ? 1 : dice.between(1, site.node_count());
  if (*request.min_nodes == 1 && dice.one_in(4))
    request.nodelist = {site.nodes->names[node.nodes.front()]};
  if (dice.one_in(2)) request.cpus_per_task = dice.between(1, *node.cpus);
  if (dice.one_in(5)) request.mem = 1000 * dice.between(1, 4);
  if (!node.gres.empty() && dice.one_in(2)) request.gres = {{"gpu", "", dice.between(1, 2)}};
  if (!site.licenses.empty() && dice.one_in(2)) request.licenses = {{"x", dice.between(1, 2)}};
  job.runtime =
      dice.one_in(2) ? *request.time * kMinute : dice.between(30, (*request.time + 5) * kMinute);
  return job;
}

Trace random_queue(Dice& dice, const Site& site) {
  Trace trace{.until = 3 * kHour, .victim = "victim"};
  const Count before = dice.between(1, 3);
  Seconds at = 0;
  for (Count index = 0, jobs = before + dice.between(2, 6); index < jobs; ++index) {
    trace.jobs.push_back(
        index == before ? random_job(dice, site, "victim", "ana", at)
                        : random_job(dice, site, fmt::format("j{}", index), other_user(dice), at));
    at += dice.between(10, 240);
  }
  return trace;
}

Trace random_loop(Dice& dice, const Site& site) {
  const Count streams = dice.between(2, 3);
  const Seconds stagger = dice.between(2, 4) * kMinute;
  const Seconds period = streams * stagger;
  Trace trace{.until = 7 * period, .victim = "victim"};
  trace.loop = {.start = 2 * period, .period = period};
  for (Count stream = 0; stream < streams; ++stream) {
    TraceJob job = random_job(dice, site, "", other_user(dice), stream * stagger);
    job.runtime = period - 45;
    for (; job.at < trace.until; job.at += period) {
      job.name = fmt::format("s{}-{}", stream, job.at);
      add_jobs(trace, {job}, job.at >= period);
    }
  }
  add_jobs(trace, {random_job(dice, site, "victim", "ana", period - stagger + 30)});
  return trace;
}

}  // namespace sverify::testing

// Random Slurm sites. Each setting that opens a fault is rare, so that many sites are proved and
// most of the rest are one or two settings away from a proof.

#include <fmt/core.h>

#include "soundness/family.h"

namespace sverify::testing {
namespace {

class SiteWriter {
 public:
  explicit SiteWriter(Dice& dice)
      : dice_(dice),
        nodes_(dice.between(1, 4)),
        partitions_(dice.pick<Count>({1, 1, 2, 2, 3})),
        linear_(dice.one_in(4)),
        gpus_(dice.one_in(linear_ ? 8 : 3)),
        preempt_(dice.pick({"", "", "", "partition_prio", "qos"})),
        licensed_(dice.one_in(10)) {}

  SiteText write() {
    const Release release{dice_.pick<int>({2011, 2205, 2205, 2205, 2311, 2411, 2505, 2605, 2605})};
    enforcement();
    selection(release);
    priority();
    scheduling();
    preemption();
    nodes();
    for (Count index = 0; index < partitions_; ++index) partition(index);
    SiteText site{
        {{"slurm.conf", "slurm.conf", conf_}, {"sacctmgr.txt", "sacctmgr.txt", accounts()}},
        release};
    if (!gres_.empty()) site.files.push_back({"gres.conf", "gres.conf", gres_});
    site.strict = dice_.one_in(12);
    return site;
  }

 private:
  void line(const std::string& text) { conf_ += text.empty() ? "" : text + "\n"; }

  void enforcement() {
    line("ClusterName=c\nSlurmctldHost=h\nAccountingStorageType=accounting_storage/slurmdbd");
    line("AccountingStorageEnforce=" +
         (dice_.one_in(8) ? dice_.pick({"associations", "limits", "safe,qos"}) : "limits,qos"));
    line("EnforcePartLimits=" + (dice_.one_in(8) ? dice_.pick({"NO", "ANY"}) : "ALL"));
    if (licensed_) line("Licenses=x:" + dice_.pick({"1", "2"}));
    if (!gpus_) return;
    line("GresTypes=gpu");
    line(dice_.pick({"AccountingStorageTRES=gres/gpu,gres/gpu:a100",
                     "AccountingStorageTRES=gres/gpu,gres/gpu:a100",
                     "AccountingStorageTRES=gres/gpu", ""}));
  }

  void selection(Release release) {
    if (linear_) {
      line("SelectType=select/linear");
      line(dice_.rarely(6, {"SelectTypeParameters=CR_Memory"}));
      return;
    }
    const bool old_plugin = release.number < 2311 && dice_.one_in(5);
    line(old_plugin ? "SelectType=select/cons_res" : "SelectType=select/cons_tres");
    const std::string unit = dice_.pick({"CR_Core", "CR_Core", "CR_Core_Memory", "CR_Core_Memory",
                                         "CR_Core_Memory", "CR_CPU_Memory", "CR_Socket_Memory"});
    // Slurm refuses CR_ONE_TASK_PER_CORE with CR_CPU.
    const std::string per_core = unit == "CR_CPU_Memory" ? "" : ",CR_ONE_TASK_PER_CORE";
    line("SelectTypeParameters=" + unit + dice_.rarely(8, {per_core, ",CR_LLN"}));
    line(dice_.one_in(5) ? dice_.pick({"", "DefMemPerCPU=1500", "DefMemPerNode=2000"})
                         : dice_.pick({"DefMemPerCPU=500", "DefMemPerCPU=1000"}));
    line(dice_.rarely(8, {"MaxMemPerCPU=1500", "MaxMemPerCPU=2000", "MaxMemPerNode=4000"}));
    if (!gpus_ || old_plugin) return;
    line(dice_.rarely(4, {"DefCpuPerGPU=1", "DefCpuPerGPU=2", "DefCpuPerGPU=3"}));
    line(dice_.rarely(5, {"DefMemPerGPU=2000", "DefMemPerGPU=5000"}));
  }

  void priority() {
    ranks_qos_ = dice_.one_in(2);
    if (dice_.one_in(3)) {
      line("PriorityType=priority/basic");
      ranks_qos_ = dice_.one_in(8);
      return;
    }
    line("PriorityType=priority/multifactor");
    line(dice_.pick({"PriorityWeightAge=100000", "PriorityWeightAge=1000", ""}));
    if (ranks_qos_) line("PriorityWeightQOS=" + dice_.pick({"100000", "100000", "1000", "1", "0"}));
    line(dice_.rarely(3, {"PriorityWeightFairshare=10000", "PriorityWeightJobSize=5000",
                          "PriorityWeightJobSize=5000\nPriorityFavorSmall=YES",
                          "PriorityWeightTRES=CPU=2000", "PriorityWeightPartition=10000"}));
    line(dice_.rarely(5, {"PriorityMaxAge=5", "PriorityMaxAge=30", "PriorityCalcPeriod=1"}));
  }

  void scheduling() {
    std::string options = dice_.one_in(5) ? "batch_sched_delay=3" : "defer";
    options += dice_.rarely(6, {",bf_window=10", ",bf_window=30", ",bf_window=60"});
    options += dice_.rarely(
        4, {",bf_resolution=300", ",bf_resolution=1", ",bf_interval=10", ",bf_interval=120",
            ",sched_interval=10", ",bf_window_linear=30", ",bf_busy_nodes", ",bf_continue"});
    options += dice_.rarely(
        5, {",bf_max_job_user=1", ",bf_max_job_part=2", ",bf_max_job_assoc=1", ",bf_max_job_test=2",
            ",bf_max_job_user_part=1", ",bf_max_job_start=1", ",bf_job_part_count_reserve=1",
            ",bf_min_age_reserve=300", ",bf_min_prio_reserve=500", ",partition_job_depth=1",
            ",default_queue_depth=1", ",sched_max_job_start=1", ",bf_one_resv_per_job"});
    options += dice_.rarely(8, {",assoc_limit_stop"});
    if (licensed_) options += dice_.rarely(2, {",bf_licenses"});
    if (!preempt_.empty()) {
      options += dice_.rarely(2, {",preempt_strict_order,preempt_reorder_count=13"});
      options += dice_.rarely(8, {",preempt_youngest_first"});
    }
    line("SchedulerParameters=" + options);
    line(dice_.rarely(10, {"SchedulerType=sched/builtin"}));
    line(dice_.rarely(3, {"KillWait=0", "KillWait=0", "KillWait=0", "KillWait=300"}));
    line(dice_.rarely(20, {"OverTimeLimit=5", "OverTimeLimit=UNLIMITED"}));
    line(dice_.rarely(4, {"MaxJobCount=100"}));
  }

  void preemption() {
    if (preempt_.empty()) return;
    line("PreemptType=preempt/" + preempt_);
    line("PreemptMode=" + dice_.pick({"CANCEL", "CANCEL", "REQUEUE", "REQUEUE", "SUSPEND,GANG"}));
    line(dice_.rarely(8, {"PreemptExemptTime=5", "PreemptExemptTime=00:00:20"}));
  }

  void nodes() {
    const std::string cores =
        dice_.pick({"CPUs=1", "CPUs=2", "CPUs=4", "Sockets=2 CoresPerSocket=2",
                    "Sockets=2 CoresPerSocket=2 ThreadsPerCore=2"});
    const std::string gres = gpus_ ? dice_.pick({" Gres=gpu:a100:2", " Gres=gpu:a100:1"}) : "";
    const Count alike = nodes_ > 1 && dice_.one_in(4) ? dice_.between(1, nodes_ - 1) : nodes_;
    line(fmt::format("NodeName=n[1-{}] {} RealMemory=8000{}", alike, cores, gres));
    if (alike < nodes_) {
      line(fmt::format("NodeName=n[{}-{}] {}", alike + 1, nodes_,
                       dice_.pick({"CPUs=2 RealMemory=4000", "CPUs=8 RealMemory=16000",
                                   "CPUs=4 RealMemory=8000 Weight=5"})));
    }
    if (gres.ends_with(":2") && cores.starts_with("Sockets") && dice_.one_in(2)) {
      gres_ = fmt::format(
          "NodeName=n[1-{0}] Name=gpu Type=a100 File=/dev/nvidia0 Cores=0-1\n"
          "NodeName=n[1-{0}] Name=gpu Type=a100 File=/dev/nvidia1 Cores=2-3\n",
          alike);
    }
  }

  void partition(Count index) {
    const Count first = index == 0 ? 1 : dice_.between(1, nodes_);
    const Count last = index == 0 && dice_.one_in(4) ? dice_.between(1, nodes_) : nodes_;
    std::string text =
        fmt::format("PartitionName={} Nodes=n[{}-{}] MaxTime={}", static_cast<char>('a' + index),
                    first, last, dice_.one_in(25) ? "UNLIMITED" : dice_.pick({"10", "30", "60"}));
    text += index == 0 ? " Default=YES" : "";
    text += dice_.one_in(6) ? "" : " DefaultTime=5";
    const bool tiered = preempt_ == "partition_prio" ? !dice_.one_in(6) : dice_.one_in(5);
    if (tiered) text += fmt::format(" PriorityTier={}", 1 + index);
    text += dice_.rarely(6, {" OverSubscribe=EXCLUSIVE", " OverSubscribe=EXCLUSIVE",
                             " OverSubscribe=FORCE:1", " OverSubscribe=FORCE:2",
                             " OverSubscribe=YES", " ExclusiveUser=YES", " MaxCPUsPerNode=2"});
    text += dice_.rarely(5, {" MaxNodes=1", " MaxNodes=1", " MaxNodes=2", " MinNodes=2",
                             " OverTimeLimit=5", " PriorityJobFactor=5", " AllowAccounts=ga",
                             " AllowQos=high", " DenyQos=high", " LLN=YES"});
    text += dice_.rarely(gpus_ ? 2 : 6, {" QOS=part"});
    if (!preempt_.empty()) {
      text += dice_.rarely(8, {" PreemptMode=OFF", " PreemptMode=SUSPEND", " PreemptMode=CANCEL"});
      text += dice_.rarely(preempt_ == "qos" ? 20 : 8, {" GraceTime=120"});
    }
    line(text);
  }

  std::string qos_limit(Count odds) {
    if (gpus_ && dice_.one_in(odds)) {
      return dice_.pick({" MaxTRESPerUser=gres/gpu=2", " MaxTRESPerUser=gres/gpu:a100=1",
                         " GrpTRES=gres/gpu=2",
                         " MinTRESPerJob=gres/gpu=1 MaxTRESPerNode=cpu=2,mem=2000",
                         " MinTRESPerJob=gres/gpu=1 MaxTRESPerNode=cpu=1,mem=2000"});
    }
    return dice_.rarely(odds, {" MaxWall=10",
                               " MaxWall=20",
                               " MaxTRESPerJob=cpu=2",
                               " MaxTRESPerJob=cpu=3",
                               " MaxTRESPerUser=cpu=2",
                               " MaxTRESPerUser=node=1",
                               " MaxTRESPerAccount=cpu=4",
                               " MaxJobsPerUser=1",
                               " MaxJobsPerUser=3",
                               " MaxJobsPerAccount=2",
                               " MaxSubmitJobsPerUser=2",
                               " MaxTRESMinsPerJob=cpu=100",
                               " GrpJobs=1",
                               " GrpJobs=40",
                               " GrpTRES=cpu=4",
                               " GrpTRES=cpu=64",
                               " GrpTRES=mem=6000",
                               " GrpTRES=node=1",
                               " GrpTRESRunMins=cpu=120",
                               " MaxTRESPerNode=cpu=2,mem=2000"});
  }

  std::string qos_settings(bool denies) {
    std::string flags = denies ? ",DenyOnLimit" : "";
    flags += dice_.rarely(12, {",NoReserve", ",NoReserve", ",OverPartQOS", ",PartitionTimeLimit"});
    std::string text = flags.empty() ? " UsageFactor=1" : " Flags=" + flags.substr(1);
    text += qos_limit(7);
    if (preempt_ == "qos")
      text += dice_.rarely(6, {" GraceTime=120", " PreemptMode=suspend", " PreemptMode=cancel"});
    return text;
  }

  std::string accounts() {
    const bool denies = !dice_.one_in(6);
    const bool by_qos = preempt_ == "qos";
    const bool has_top = dice_.one_in(by_qos ? 2 : 10);
    const bool has_high = has_top || by_qos || dice_.one_in(2);
    std::string text = "modify qos normal set" + qos_settings(denies) + "\n";
    text += "add qos high" + qos_settings(denies);
    text +=
        fmt::format("{}{}\n", ranks_qos_ ? " Priority=10" : "", by_qos ? " Preempt=normal" : "");
    text += "add qos top" + qos_settings(denies);
    if (ranks_qos_) text += dice_.pick({" Priority=100", " Priority=100", " Priority=5"});
    if (by_qos)
      text += dice_.pick({" Preempt=normal,high", " Preempt=normal,high", " Preempt=high"});
    text += fmt::format("\nadd qos part {}{}\n", denies ? "Flags=DenyOnLimit" : "UsageFactor=1",
                        qos_limit(2));
    text += "add account all" + dice_.rarely(20, {" GrpTRES=cpu=4", " GrpJobs=2"});
    const std::string list =
        fmt::format("normal{}{}", has_high ? ",high" : "", has_top ? ",top" : "");
    text += fmt::format("\nadd account ga Parent=all QOS={} DefaultQOS=normal", list);
    text += dice_.rarely(5, {" GrpTRES=node=2", " GrpTRES=node=8", " GrpTRES=cpu=3", " MaxJobs=1",
                             " MaxJobs=2", " MaxWall=20", " MaxTRES=cpu=2", " MaxSubmitJobs=3"});
    text += fmt::format("\nadd account gb Parent=all QOS={} DefaultQOS=normal",
                        dice_.one_in(4) ? "normal" : list);
    text += dice_.rarely(10, {" Fairshare=10", " GrpJobs=1"});
    text += "\nadd user ana,ben,eve,fay Account=ga\nadd user cy,di,gus,hal Account=gb\n";
    return text + dice_.rarely(
                      12, {"modify user ben set MaxJobs=1\n", "modify user ben set GrpTRES=cpu=2\n",
                           "modify user di set MaxWall=5\n"});
  }

  Dice& dice_;
  const Count nodes_;
  const Count partitions_;
  const bool linear_;
  const bool gpus_;
  const std::string preempt_;
  const bool licensed_;
  bool ranks_qos_ = false;
  std::string conf_;
  std::string gres_;
};

void ask_for_resources(Dice& dice, const Site& site, const NodeClass& node, Request& request) {
  if (!dice.one_in(3)) {
    const Count cpus = dice.one_in(2) ? node.usable_cpus() : dice.between(1, node.usable_cpus());
    (dice.one_in(4) ? request.tasks_per_node : request.cpus_per_task) = cpus;
  }
  if (!node.gres.empty() && !dice.one_in(3)) {
    const std::string type = dice.rarely(3, {"a100"});
    request.gres = {{"gpu", type, dice.between(1, node.gres_count("gpu"))}};
  }
  const Count memory = dice.between(1, 10);
  if (memory <= 2) request.mem = node.usable_memory() * dice.between(1, 8) / 8;
  if (memory == 3) request.mem_per_cpu = 250 * dice.between(1, 12);
  if (memory == 4 && !request.gres.empty()) request.mem_per_gpu = 1000 * dice.between(1, 5);
  if (!site.licenses.empty() && dice.one_in(2))
    request.licenses = {{"x", dice.between(1, site.licenses.front().count)}};
}

Request random_request(Dice& dice, const Site& site) {
  Request request;
  const auto id = static_cast<PartitionId>(dice.between(0, std::ssize(site.partitions) - 1));
  const Partition& partition = site.partitions[id];
  request.partitions = {partition.name};
  if (dice.one_in(12)) return request;

  request.qos = dice.rarely(2, {"high", "high", "top"});
  const Minutes longest = std::min<Minutes>(*partition.max_time, 2000);
  request.time = dice.pick<Minutes>({longest, longest, 2, dice.between(1, longest + 1)});
  const Count nodes = site.node_count(id);
  const Count width = dice.pick<Count>({1, 1, nodes, dice.between(1, nodes)});
  if (width > 1) request.min_nodes = request.max_nodes = width;
  const NodeClass& node = site.node_classes[dice.pick(*partition.classes)];
  if (width == 1 && dice.one_in(5)) request.nodelist = {site.nodes->names[dice.pick(node.nodes)]};
  ask_for_resources(dice, site, node, request);

  const Count flag = dice.between(1, 30);
  if (flag <= 3) request.exclusive = Exclusive::Node;
  if (flag == 4) request.exclusive = Exclusive::User;
  if (flag == 5 || flag == 6) request.oversubscribe = true;
  if (flag == 7 || flag == 8 || flag == 9) request.command = Command::Salloc;
  return request;
}

}  // namespace

Family slurm_family() {
  return {.name = "slurm",
          .site = [](Dice& dice) { return SiteWriter(dice).write(); },
          .request = random_request,
          .users = {{"ana", "ben", "eve", "fay"}, {"cy", "di", "gus", "hal"}}};
}

}  // namespace sverify::testing

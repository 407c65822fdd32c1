#pragma once

#include <fmt/core.h>

#include <initializer_list>
#include <random>
#include <string>
#include <vector>

#include "formats/site_reader.h"
#include "model/trace.h"

// Small random sites that vary in what a job is given and in the limits on it, and requests for
// them.
namespace sverify::test {

class RandomDemand {
 public:
  explicit RandomDemand(unsigned seed) : random_(seed) {}

  int below(int bound) { return static_cast<int>(random_() % bound); }
  bool one_in(int odds) { return below(odds) == 0; }
  std::string pick(std::initializer_list<const char*> options) {
    return options.begin()[below(static_cast<int>(options.size()))];
  }

  Site site() {
    gpus_ = one_in(3) ? 0 : 2 << below(2);
    files = {{"slurm.conf", "slurm.conf", slurm_conf()},
             {"sacctmgr.txt", "sacctmgr.txt", accounting()}};
    return read_site(files, {.release = Release{2205}});
  }

  // For one node, without --exclusive.
  Request shape() {
    Request request;
    if (one_in(2)) (one_in(2) ? request.cpus_per_task : request.tasks_per_node) = 1 + below(8);
    if (gpus_ > 0 && !one_in(3))
      request.gres = {{"gpu", one_in(3) ? "a100" : "", 1 + below(gpus_)}};
    const int memory = below(6);
    if (memory == 0) request.mem = 500 * (1 + below(16));
    if (memory == 1) request.mem_per_cpu = 250 * (1 + below(12));
    if (memory == 2 && !request.gres.empty()) request.mem_per_gpu = 1000 * (1 + below(5));
    return request;
  }

  Trace trace() {
    Trace trace{.until = 1500};
    for (int job = 0; job < 8; ++job) {
      Request request = one_in(6) ? Request() : shape();
      if (one_in(3)) request.partitions = {"other"};
      if (one_in(4)) request.qos = "extra";
      if (one_in(4)) request.min_nodes = request.max_nodes = 2;
      if (!one_in(3)) request.time = 10 * (1 + below(8));
      trace.jobs.push_back({fmt::format("job{}", job), 70 * job, pick({"ann", "ben", "cy"}), 900,
                            std::nullopt, request});
    }
    return trace;
  }

  std::string text() const { return files[0].bytes + files[1].bytes; }

  std::vector<TextFile> files;

 private:
  std::string slurm_conf() {
    std::string text =
        "ClusterName=c\nSlurmctldHost=h\nGresTypes=gpu\n"
        "AccountingStorageType=accounting_storage/slurmdbd\n";
    text += pick({"AccountingStorageTRES=gres/gpu,gres/gpu:a100\n",
                  "AccountingStorageTRES=gres/gpu,gres/gpu:a100\n",
                  "AccountingStorageTRES=gres/gpu\n"});
    text += "AccountingStorageEnforce=";
    text += pick({"limits,qos\n", "limits,qos\n", "limits,qos\n", "safe,qos\n", "limits\n",
                  "associations\n"});
    text += one_in(6) ? "" : "EnforcePartLimits=ALL\n";
    text += one_in(8)
                ? "SelectType=select/linear\n"
                : "SelectType=select/cons_tres\nSelectTypeParameters=" +
                      pick({"CR_Core_Memory\n", "CR_Core_Memory\n", "CR_CPU_Memory\n", "CR_Core\n",
                            "CR_Socket_Memory\n", "CR_Core_Memory,CR_ONE_TASK_PER_CORE\n"});
    text += pick({"", "DefMemPerCPU=500\n", "DefMemPerCPU=500\n", "DefMemPerCPU=1000\n",
                  "DefMemPerCPU=1500\n", "DefMemPerNode=2000\n"});
    text += pick({"", "", "", "MaxMemPerCPU=1500\n", "MaxMemPerNode=4000\n"});
    text += pick({"", "", "", "DefCpuPerGPU=2\n", "DefCpuPerGPU=3\n"});
    text += pick({"", "", "", "DefMemPerGPU=2000\n", "DefMemPerGPU=3000\n"});
    text += fmt::format("NodeName=n[1-2] Sockets=2 CoresPerSocket={} RealMemory=8000",
                        pick({"4 ThreadsPerCore=1", "2 ThreadsPerCore=2", "3 ThreadsPerCore=2"}));
    text += gpus_ > 0 ? fmt::format(" Gres=gpu:a100:{}\n", gpus_) : "\n";
    for (const char* name : {"main Default=YES", "other"}) {
      text += fmt::format("PartitionName={} Nodes=n[1-2] MaxTime=60 ", name);
      text += pick({"", "DefaultTime=10 ", "DefaultTime=10 ", "DefaultTime=45 "});
      text +=
          pick({"", "", "", "", "OverSubscribe=EXCLUSIVE ", "MaxCPUsPerNode=4 ", "MaxNodes=1 "});
      text += pick({"\n", "QOS=part\n", "QOS=part\n"});
    }
    return text;
  }

  std::string qos_limit() {
    return pick({"", "", "MaxWall=30", "MaxWall=50", "MaxTRESPerJob=cpu=4", "MaxTRESPerJob=cpu=5",
                 "MaxTRESPerUser=gres/gpu=2", "MaxTRESPerUser=gres/gpu:a100=1", "GrpTRES=mem=6000",
                 "GrpTRES=node=1", "MaxJobsPerUser=1", "MaxJobsPerUser=3", "MaxSubmitJobsPerUser=2",
                 "MaxTRESMinsPerJob=cpu=100", "MaxTRESPerNode=cpu=2,mem=2000",
                 "MinTRESPerJob=gres/gpu=1 MaxTRESPerNode=cpu=2,mem=2000"});
  }

  std::string accounting() {
    const std::string flags = one_in(5) ? "Priority=0" : "Flags=DenyOnLimit";
    std::string text;
    for (const char* command : {"modify qos normal set", "add qos extra", "add qos part"})
      text += fmt::format("{} {} {}\n", command, flags, qos_limit());
    text += "add account lab DefaultQOS=normal " + pick({"QOS=normal ", "QOS=normal,extra "});
    text += pick({"", "", "GrpTRES=node=1", "MaxJobs=2", "MaxWall=40", "MaxTRES=cpu=2"});
    return text + "\nadd user ann,ben,cy account=lab\n";
  }

  std::mt19937 random_;
  int gpus_ = 0;
};

}  // namespace sverify::test

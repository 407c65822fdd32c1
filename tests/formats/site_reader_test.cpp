#include <catch2/catch.hpp>
#include <cstdlib>

#include "formats/conf/keys.h"
#include "formats/conf/scontrol_records.h"
#include "formats/site_text.h"
#include "model/duration.h"
#include "model/hostlist.h"

using namespace sverify;
using namespace sverify::testing;
using Catch::Contains;

namespace {

constexpr Release k2205{2205};

NodeClass node_of(const std::string& keys) {
  return site_of("GresTypes=gpu,bw\nNodeName=n " + keys + "\nPartitionName=p Nodes=n\n")
      .node_classes.at(0);
}

NameList not_modelled(const Site& site) {
  NameList names;
  for (const NotModelled& entry : site.not_modelled) names.push_back(entry.at.setting);
  return names;
}

}  // namespace

TEST_CASE("docs/keys.md is the table of keys", "[keys]") {
  if (std::getenv("SVERIFY_UPDATE_DOCS") != nullptr)
    write_text_file("docs/keys.md", conf::key_reference());
  CHECK(read_text_file("docs/keys.md").bytes == conf::key_reference());
}

TEST_CASE("host lists (SYN-8)") {
  CHECK(expand_hostlist("a[8-010]").names == NameList{"a8", "a9", "a10"});
  CHECK(expand_hostlist("r[1-2]n[08-09], x,").names ==
        NameList{"r1n08", "r1n09", "r2n08", "r2n09", "x"});
  CHECK(expand_hostlist("n[1-2]-ib").names == NameList{"n1-ib", "n2-ib"});
  CHECK(compress_hostlist({"n1", "n2", "n3", "n07", "gpu07", "x"}) == "n[1-3,07],gpu07,x");
  const char* bad = GENERATE("n[", "n]", "n[]", "n[2-1]", "n[a]", "n[[1]]", "n[1-]",
                             "n[1-99999999999]", "a[1-9999]b[1-9999]", "n[0-99999999999999999999]");
  CHECK_FALSE(expand_hostlist(bad).problem.empty());
}

TEST_CASE("times (SYN-7)") {
  CHECK(parse_slurm_time("90") == 5400);
  CHECK(parse_slurm_time("1:30") == 90);
  CHECK(parse_slurm_time("72:00:00") == 3 * kDay);
  CHECK(parse_slurm_time("1-2") == 26 * kHour);
  CHECK(parse_slurm_time("1-2:3") == 26 * kHour + 180);
  CHECK(parse_slurm_time("Infinite") == kUnlimited);
  CHECK(parse_duration("4h") == 4 * kHour);
  CHECK(slurm_time(26 * kHour + 5) == "1-02:00:05");
  CHECK(spoken_time(90 * kMinute) == "90 minutes");
  CHECK(spoken_time(52 * kHour) == "2 days 4 hours");
  CHECK_FALSE(
      parse_slurm_time(GENERATE("", "1h", "1:", "-5", "1:2:3:4", "1--2", "99999999999999999999")));
}

TEST_CASE("comments, continuations and quotes (SYN-1, SYN-2)") {
  const Site site = site_of(
      "SchedulerParameters = bf_continue,\\ # why\n"
      "bf_window=20#defer\n"
      "NodeName=n Features=\"a\\#b,c d\" \\\n  RealMemory=010 # a comment \\\n"
      "PartitionName=p Nodes=n\n");
  CHECK(*site.scheduler.bf_window == 20);
  CHECK(*site.scheduler.bf_window.origin == Location{"slurm.conf", 4, "bf_window", "bf_window=20"});
  CHECK_FALSE(*site.scheduler.defer);
  CHECK(*site.node_classes[0].features == NameList{"a#b", "c d"});
  CHECK(*site.node_classes[0].real_memory == 8);
  CHECK(site.node_classes[0].real_memory.origin->line == 6);
  CHECK_THAT(warnings_of(site), Contains("octal"));
}

TEST_CASE("an origin spells the setting as the file does, and keeps it in view") {
  const Site site = site_of("priorityflags=no_fair_tree\nNodeName=n\nPartitionName=p AllowGroups=" +
                            std::string(300, 'g') + " MAXTIME=5 Nodes=n\n");
  CHECK(site.priority.fair_tree.origin->setting == "priorityflags");
  CHECK(site.partitions[0].max_time.origin->text == "PartitionName=p ... MAXTIME=5");
}

TEST_CASE("every error is reported in one run, with a remedy") {
  const std::string errors = errors_of([] {
    site_of(
        "SelectTyp=select/linear\nKillWait=1 MaxJobCount=2\nNodeName=n RealMemory=4G\n"
        "PartitionName=p Nodes=n,m MaxTime=2h State=UPP\nbf_window=5\n");
  });
  CHECK_THAT(
      errors,
      Contains(
          "slurm.conf:3: error: SelectTyp is not a key of slurm.conf; did you mean SelectType?"));
  CHECK_THAT(errors, Contains(":4: error: MaxJobCount follows KillWait"));
  CHECK_THAT(errors, Contains(":5: error: RealMemory=4G") && Contains("write megabytes"));
  CHECK_THAT(errors, Contains(":6: error: MaxTime=2h") && Contains(":6: error: 'UPP'"));
  CHECK_THAT(errors, Contains(":6: error: Nodes names m,"));
  CHECK_THAT(errors,
             Contains(":7: error: bf_window") && Contains("belongs in SchedulerParameters"));
}

TEST_CASE("errors in the accounting come in the same run") {
  const Files files = {{"slurm.conf", kHeader + kCluster + "KillWait=x\n"},
                       {"sacctmgr.txt", "add qos a MaxWall=soon\n"}};
  CHECK_THAT(errors_of([&] { site_of(files); }),
             Contains("slurm.conf:5: error") && Contains("sacctmgr.txt:1: error"));
}

TEST_CASE("what cannot be modelled is an error") {
  const auto [lines, message] = GENERATE(table<std::string, std::string>({
      {"PreemptMode=REQUEUE", "without a PreemptType"},
      {"PreemptType=preempt/qos", "PreemptMode is OFF"},
      {"PreemptType=preempt/qos\nPreemptMode=SUSPEND", "without GANG"},
      {"SelectTypeParameters=CR_Core,CR_CPU", "one allocation unit"},
      {"SelectType=select/cons_tre", "did you mean select/cons_tres?"},
      {"PriorityCalcPeriod=0", "cannot be 0"},
      {"NodeName=n3", "already defined"},
      {"PartitionName=p", "already defined"},
      {"PartitionName=q MaxNodes=-1", "not a whole number"},
      {"KillWait=", "has no value"},
      {"NodeName=m\u00A0Weight=2", "no-break space"},
      {"NodeName=\"m Weight=2\"", "takes another key"},
      {"PartitionName=q Nodes= Default=YES", "takes another key"},
      {"Include", "takes one path"},
      {"KillWait=70000", "from 0 to 65535"},
      {"GresTypes=gpu, mps", "space after the comma"},
      {"NodeName=m[1-99999999999]", "more than 2000000 nodes"},
      {"NodeName=a[1-1500000]\nNodeName=b[1-1500000]", "more than 2000000 nodes"},
      {"Include slurm.conf", "cycle"},
      {"Include conf.d/*.conf", "does not expand *"},
      {"Include /no/such.conf", "put a copy beside slurm.conf"},
      {"KillWait={{ wait }}", "Jinja template"},
      {"KillWait=<%= @wait %>", "ERB template"},
  }));
  CHECK_THAT(errors_of([text = lines] { site_of(kCluster + text + "\n"); }), Contains(message));
}

TEST_CASE("what Slurm silently ignores is a warning") {
  const auto [lines, message] = GENERATE(table<std::string, std::string>({
      {"SchedulerParameters=bf_windw=5", "did you mean bf_window?"},
      {"SchedulerParameters=bf_window=50000", "out of range, so Slurm uses 1440"},
      {"SchedulerParameters=bf_window=2d", "as bf_window=2"},
      {"SchedulerParameters=bf_window=5,bf_window=6", "takes the first"},
      {"SchedulerParameters=bf_continue=0", "turns it on"},
      {"SchedulerParameters=bf_max_job_user=1,bf_max_job_assoc=2", "ignores bf_max_job_user"},
      {"KillWait=1\nKillWait=2", "drops the value at slurm.conf:5"},
      {"PriorityType=priority/basic\nPriorityWeightAge=5", "no effect under priority/basic"},
      {"PriorityWeightQOS=5", "no effect without an accounting database"},
      {"PriorityUsageResetPeriod=HOURLY", "Slurm refuses"},
      {"AccountingStorageEnforce=limit", "did you mean limits?"},
      {"PartitionName=q MaxTime=5 DefaultTime=6", "drops DefaultTime=6"},
      {"PartitionName=DEFAULT ExclusiveUser=YES", "do not inherit"},
      {"NodeName=a Gres=fpga:1\nNodeName=b Gres=fpga:2", "(2 lines in all)"},
  }));
  CHECK_THAT(warnings_of(site_of(kCluster + lines + "\n")), Contains(message));
  CHECK(site_of(kCluster).warnings.empty());
}

TEST_CASE("Includes (SYN-5)") {
  const Site site =
      site_of({{"slurm.conf", kHeader + "include /etc/slurm/d/%c.conf\nInclude p.conf\n"},
               {"d/c.conf", "Include more.conf\n"},
               {"d/more.conf", "NodeName=n[1-2]\n"},
               {"p.conf", "PartitionName=p Nodes=ALL\n"}});
  CHECK(site.files == NameList{"slurm.conf", "d/c.conf", "d/more.conf", "p.conf"});
  CHECK(site.node_classes[0].origin->file == "d/more.conf");

  const auto nested = [](int depth, int copies) {
    Files files = {{"slurm.conf", kHeader + kCluster + "Include 1\n"}, {std::to_string(depth), ""}};
    for (int level = 1; level < depth; ++level) {
      files.emplace_back(std::to_string(level), "");
      for (int copy = 0; copy < copies; ++copy)
        files.back().second += "Include " + std::to_string(level + 1) + "\n";
    }
    return errors_of([&] { site_of(files); });
  };
  CHECK(nested(32, 1).empty());
  CHECK_THAT(nested(33, 1), Contains("more than 32 deep"));
  CHECK_THAT(nested(30, 10), Contains("more than 10000 Includes"));
}

TEST_CASE("node shapes (SYN-10, SEL-12)") {
  CHECK(node_of("CPUs=8").sockets == 8);
  CHECK(node_of("CPUs=8 ThreadsPerCore=2 CoresPerSocket=2").sockets == 2);
  CHECK(*node_of("Boards=2 SocketsPerBoard=2 CoresPerSocket=3").cpus == 12);
  CHECK(*node_of("CPUs=5 Sockets=2 CoresPerSocket=4").cpus == 8);
  CHECK(*node_of("Procs=4 CPUs=2").cpus == 2);
  CHECK(node_of("CPUs=8 CoreSpecCount=8").usable_cpus() == 7);
  CHECK(node_of("CoresPerSocket=4 ThreadsPerCore=2 CpuSpecList=0-2").usable_cpus() == 4);
  CHECK(node_of("RealMemory=2k MemSpecLimit=48").usable_memory() == 2000);
  CHECK_FALSE(*node_of("State=drain").available);
  CHECK(node_of("State=FUTURE").future);
}

TEST_CASE("nodes are in slurmctld's order, and equal nodes share a class") {
  const Site site =
      site_of("NodeName=n10,n9,N2,n01,a\nNodeName=n1 Weight=1\nPartitionName=p Nodes=ALL\n");
  CHECK(site.nodes->names == NameList{"N2", "a", "n01", "n1", "n9", "n10"});
  CHECK(site.node_classes.size() == 1);
}

TEST_CASE("DEFAULT lines and their traps (SYN-9, SYN-11)") {
  const Site site = site_of(
      "NodeName=a\nNodeName=DEFAULT CPUs=4 Feature=x\nNodeName=default RealMemory=9\nNodeName=b "
      "Features=y\n"
      "PartitionName=DEFAULT Nodes=b Priority=7 DefMemPerNode=5 AllowQos=Hi ExclusiveUser=YES\n"
      "PartitionName=p PriorityTier=2 DefMemPerCPU=1 DenyQos=lo Default=YES Shared=YES:1 "
      "MaxTime=1:30\n"
      "PartitionName=q Default=YES OverSubscribe=FORCE AllowQos=ALL DenyQos=lo\n");
  CHECK(*site.class_of(0).cpus == 1);
  CHECK(*site.class_of(1).cpus == 4);
  CHECK(*site.class_of(1).features == NameList{"y"});
  const Partition& p = site.partitions[0];
  CHECK(*p.priority_tier == 7);
  CHECK(p.priority_tier.origin->setting == "Priority");
  CHECK(*p.defaults.def_mem_per_node == 5);
  CHECK_FALSE(p.defaults.def_mem_per_cpu.is_set());
  CHECK(*p.allow_qos == NameList{"hi"});
  CHECK(p.deny_qos->empty());
  CHECK_FALSE(*p.exclusive_user);
  CHECK(p.over_subscribe->mode == OverSubscribe::Mode::No);
  CHECK(*p.max_time == 2);
  CHECK(site.default_partition() == 1);
  CHECK(site.partitions[1].over_subscribe->rows == 4);
  CHECK(*site.partitions[1].deny_qos == NameList{"lo"});
}

TEST_CASE("NodeSets, DownNodes and a case's state files (SYN-12)") {
  const Site site = site_of(
      {{"slurm.conf",
        kHeader + "PartitionName=p Nodes=fast,n1, AllowGroups=Lab\nPartitionName=e Nodes=\"\"\n"
                  "NodeSet=fast Feature=f Nodes=n2\nNodeName=n[1-3]\nNodeName=m[1-2] Features=f\n"
                  "DownNodes=m1,n3 Reason=\"bad disk\"\n"},
       {"scontrol.txt",
        "update NodeName=n2 State=DRAIN Reason='a b'\nupdate nodename=n3 state=resume\n"
        "create reservation ReservationName=r StartTime=2026-01-05T09:00:00 Duration=2:00:00 "
        "Accounts=Lab Flags=daily Nodes=m2\nupdate PartitionName=p State=DOWN\n"},
       {"groups.txt", "Lab ann bob # two\n"}});
  CHECK(site.node_count(0) == 4);
  CHECK(site.node_count(1) == 0);
  for (const std::string name : {"m1", "m2", "n1", "n2", "n3"}) {
    CHECK(*site.class_of(site.find_node(name)).available == (name != "m1" && name != "n2"));
  }
  const Reservation& reservation = site.reservations.at(0);
  CHECK(std::pair(reservation.start, reservation.end) == std::pair(9 * kHour, 11 * kHour));
  CHECK(reservation.flags == NameList{"DAILY"});
  CHECK(site.groups.at(0).users == NameList{"ann", "bob"});
  CHECK(not_modelled(site) == NameList{"update"});
}

TEST_CASE("GRES (GRS-2 to GRS-5)") {
  const NodeClass node = node_of("Gres=gpu:2080ti:2(S:0,1),gpu:2080ti:1,bw:no_consume:4K");
  CHECK(node.gres_count("gpu", "2080ti") == 3);
  CHECK(node.gres.at(1).count == 4096);
  CHECK(node.gres.at(1).no_consume);

  const Site site = site_of(
      {{"slurm.conf",
        kHeader + "GresTypes=gpu\nNodeName=n[1-2] CPUs=8 Gres=gpu:4\nPartitionName=p Nodes=ALL\n"},
       {"gres.conf",
        "NodeName=n1 Name=gpu File=/dev/g[0-1] Cores=0-3\n"
        "NodeName=n1 Name=gpu File=/dev/g[2-5] Cores=4,5\n"
        "NodeName=n2,other Name=gpu File=/dev/g0\n"}});
  CHECK(*site.class_of(0).gres.at(1).cores == std::vector{4, 5});
  CHECK(site.class_of(0).gres_count("gpu") == 4);
  CHECK(site.class_of(1).gres_count("gpu") == 4);
  CHECK_THAT(warnings_of(site), Contains("gres.conf:3: warning: this file gives 3 fewer gpu"));
}

TEST_CASE("option lists are searched for substrings (SYN-13)") {
  const std::string lines = kCluster +
                            "SchedulerParameters=defer_batch,bf_licenses;bf_max_job_test="
                            "7\nPriorityFlags=MAX_TRES_GRES\n";
  const Site old = site_of(lines, k2205);
  CHECK((*old.scheduler.defer && !*old.scheduler.defer_batch && *old.priority.billing_max_tres));
  CHECK(*old.scheduler.bf_running_job_reserve);
  CHECK(*old.scheduler.bf_node_space_size == 7);
  const Site current = site_of(lines);
  CHECK((!*current.scheduler.defer && *current.scheduler.defer_batch &&
         !*current.priority.billing_max_tres));
}

TEST_CASE("weights, licences and enforcement") {
  const Site site = site_of(
      kCluster +
      "AccountingStorageTRES=GRES/gpu\nPriorityWeightTRES=CPU=2,Mem=.25G,gres/GPU=8\n"
      "Licenses=a*2,b,a:3\nAccountingStorageEnforce=Safe\nAuthInfo=secret,cred_expire=30\n");
  CHECK(site.priority.weight_tres->at(1).weight == 0.25 / 1024);
  CHECK(site.priority.weight_tres->at(2).tres == "gres/gpu");
  CHECK(site.licenses.at(0).count == 5);
  CHECK((*site.enforce.limits && *site.enforce.associations && !*site.enforce.qos));
  CHECK(*site.preempt.requeue_delay == 30);
  CHECK_THAT(site.preempt.requeue_delay.origin->text, !Contains("secret"));
}

TEST_CASE("the release is the newest that accepts every setting") {
  CHECK(site_of(kCluster).release == known_releases().back());
  CHECK(site_of(kCluster + "SelectType=select/cons_res\n").release == Release{2302});
  CHECK(site_of(kCluster + "FastSchedule=2\n").release == Release{1905});
  CHECK(site_of(kCluster + "# sverify: slurm-version 22.05\n").release == k2205);
  CHECK_THAT(site_of(kCluster + "SchedulerPort=7\n").release_reason,
             Contains("SchedulerPort at slurm.conf:5"));

  const Site ancient = site_of(
      Files{{"slurm.conf", "ClusterName=c\nControlMachine=h\nDynAllocPort=1\n" + kCluster}});
  CHECK(ancient.release == Release{1711});
  CHECK_THAT(warnings_of(ancient), Contains("before Slurm 17.11"));

  const Site mixed = site_of(kCluster + "SchedulerPort=7\nPreemptParameters=strict_order\n");
  CHECK(mixed.warnings.at(0).stops_slurmctld);
  CHECK(mixed.warnings.at(0).level == Diagnostic::Level::Warning);
}

TEST_CASE("a chosen release gives its defaults, and names what it refuses") {
  const Site site = site_of(kCluster + "SchedulerPort=7\n", k2205);
  CHECK((*site.select.type == SelectType::Linear && !*site.priority.multifactor));
  CHECK(site.warnings.at(0).stops_slurmctld);
  CHECK_THAT(warnings_of(site), Contains("slurm.conf:5: error: Slurm 22.05 refuses SchedulerPort"));
  CHECK(*site_of(kCluster, Release{2011}).scheduler.bf_max_job_test == 100);
  CHECK_FALSE(*site_of(kCluster, Release{1808}).priority.fair_tree);
}

TEST_CASE("only settings that change something are listed as not modelled") {
  const Site site =
      site_of(kCluster +
              "JobSubmitPlugins=lua\nTopologyPlugin=topology/none\nCompleteWait=0\nMailProg=x\n"
              "SchedulerParameters=max_rpc_cnt=9,bf_window=5\nPartitionName=q AllowGroups=g "
              "AllocNodes=ALL\n");
  CHECK(not_modelled(site) == NameList{"JobSubmitPlugins", "max_rpc_cnt", "AllowGroups"});
  CHECK(site.not_modelled[0].rewrites_requests);
  CHECK_FALSE(site.not_modelled[1].rewrites_requests);
}

TEST_CASE("scontrol records (SHO-5)") {
  const TextFile file{
      "f", "f",
      "$ scontrol show job\nJobId=1 JobName=a b\n\n   TRES=cpu=2,mem=1G CPUs/Task=2\n"
      "   Comment=x JobState=FAKE\nNodeName=n Foo=1\nJobId=2 Account=(null)\n"};
  const auto jobs = conf::scontrol_records(file, "JobId");
  REQUIRE(jobs.size() == 2);
  CHECK(jobs[0].find("JobName")->value == "a b");
  CHECK(jobs[0].find("tres")->value == "cpu=2,mem=1G");
  CHECK(jobs[0].find("CPUs/Task")->line == 4);
  CHECK(jobs[0].find("JobState") == nullptr);
  CHECK(jobs[0].find("Foo") == nullptr);
  CHECK(jobs[1].find("Account") == nullptr);
}

TEST_CASE("part of a snapshot is read, and says what it assumes") {
  const std::string partitions =
      "PartitionName=p Nodes=n[1-4] DefaultTime=NONE ResumeTimeout=GLOBAL TotalCPUs=32 "
      "TotalNodes=4 "
      "JobDefaults=DefCpuPerGPU=2 DefMemPerNode=UNLIMITED TRES=cpu=32,mem=2G,gres/gpu=8\n";
  const std::string nodes =
      "NodeName=n1 CPUTot=4 State=IDLE+POWERED_DOWN Version=23.02.1 Partitions=a,b\n"
      "NodeName=n2 CPUTot=4 State=MIXED+DRAIN Partitions=a Reason=now Weight=9\n";

  const Site averaged = site_of(Files{{"scontrol-p.txt", partitions}});
  CHECK(*averaged.class_of(3).real_memory == 512);
  CHECK(averaged.class_of(3).gres_count("gpu") == 2);
  CHECK(*averaged.partitions[0].defaults.def_cpu_per_gpu == 2);
  CHECK(averaged.not_modelled.size() == 2);

  const Site inferred = site_of(Files{{"pasted.txt", nodes}});
  CHECK(inferred.release == Release{2302});
  CHECK(inferred.node_count(inferred.find_partition("b")) == 1);
  CHECK((*inferred.class_of(0).available && !*inferred.class_of(1).available));
  CHECK(*inferred.class_of(1).weight == 1);

  const Site cut = site_of(Files{{"scontrol.out", partitions + nodes}});
  CHECK(cut.node_count(0) == 2);
  CHECK_THAT(warnings_of(cut), Contains("left out"));
  CHECK_THAT(errors_of([] {
               site_of(Files{{"scontrol-c.txt", "SLURM_VERSION = 22.05.8\n"}});
             }),
             Contains("no nodes and no partitions"));
}

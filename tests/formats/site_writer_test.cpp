#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <random>

#include "formats/case_writer.h"
#include "formats/conf/fields.h"
#include "formats/edit.h"
#include "formats/process.h"
#include "formats/site_sources.h"
#include "formats/site_text.h"
#include "model/duration.h"
#include "model/hostlist.h"

using namespace sverify;
using namespace sverify::testing;
using Catch::Contains;
namespace fs = std::filesystem;

namespace {

// Every value of the model but the accounting, without origins.
class Description {
 public:
  explicit Description(const Site& site) {
    const auto field = [this](std::string_view key, const auto& setting, auto...) {
      add(key, setting);
    };
    add("release", site.release.number);
    conf::each_global_number(site, field);
    conf::each_scheduler_number(site, field);
    conf::each_scheduler_flag(site, field);
    conf::each_priority_weight(site.priority, field);
    conf::each_priority_period(site.priority, field);
    conf::each_priority_flag(site.priority, field);
    conf::each_select_flag(site.select, field);
    conf::each_enforce_flag(site.enforce, field);
    conf::each_job_default(site.defaults, field);
    const PreemptSettings& preempt = site.preempt;
    add("plugins", site.scheduler.backfill, site.select.type, site.select.unit,
        site.select.tracks_memory, site.priority.multifactor, site.priority.fair_tree,
        site.priority.weight_tres, site.enforce.uses_database, site.enforce.partition_limits,
        site.tres, site.gres_types, site.licenses);
    add("preempt", preempt.type, preempt.mode, preempt.gang, preempt.within, preempt.by_priority,
        preempt.exempt_time, preempt.reclaim_licenses, preempt.min_exempt_priority,
        preempt.requeue_delay);
    add("nodes", site.nodes->names, site.nodes->class_of);
    for (const NodeClass& node : site.node_classes) {
      add("class", node.cpus, node.sockets, node.cores_per_socket, node.threads_per_core,
          node.real_memory, node.withheld_cores, node.withheld_memory,
          node.restricted_cores_per_gpu, node.tmp_disk, node.weight, node.features, node.gres,
          node.available, node.future, node.partitions);
    }
    for (const Partition& entry : site.partitions) {
      add(entry.name, entry.classes, entry.state, entry.alternate, entry.max_time,
          entry.default_time, entry.over_time_limit, entry.qos, entry.preempt_mode,
          entry.over_subscribe->mode, entry.over_subscribe->rows, entry.unit, entry.tracks_memory,
          entry.billing_weights);
      conf::each_partition_number(entry, field);
      conf::each_partition_list(entry, field);
      conf::each_job_default(entry.defaults, field);
    }
    for (const Reservation& entry : site.reservations) {
      add(entry.name, entry.start, entry.end, entry.nodes, entry.users, entry.accounts,
          entry.flags);
    }
  }

  std::string text;

 private:
  template <class... Values>
  void add(std::string_view name, const Values&... values) {
    text += name;
    (put(values), ...);
    text += '\n';
  }
  template <class T>
  void put(const T& value) {
    if constexpr (std::is_enum_v<T>) {
      put(static_cast<int>(value));
    } else {
      text += fmt::format(" {}", value);
    }
  }
  template <class T>
  void put(const Setting<T>& setting) {
    put(*setting);
  }
  template <class T>
  void put(const std::optional<T>& value) {
    value ? put(*value) : put("none");
  }
  template <class T>
  void put(const std::vector<T>& items) {
    for (const T& item : items) put(item);
    text += ';';
  }
  void put(const TresWeight& entry) { add(entry.tres, entry.weight); }
  void put(const License& entry) { add(entry.name, entry.count); }
  void put(const Gres& gres) {
    add(gres.name, gres.type, gres.count, gres.no_consume, gres.is_explicit, gres.cores);
  }
};

void check_round_trip(const Site& site) {
  const Site again = read_site(case_files(site, {}));
  CHECK(Description(again).text == Description(site).text);
}

class Dice {
 public:
  explicit Dice(int seed) : engine_(seed) {}
  int below(int limit) { return static_cast<int>(engine_() % limit); }
  std::string one_of(const NameList& words) { return words[below(static_cast<int>(words.size()))]; }
  std::string some_of(const NameList& words, const std::string& after) {
    std::string text;
    for (const std::string& word : words) text += below(2) == 0 ? "" : word + after;
    return text;
  }

 private:
  std::mt19937 engine_;
};

std::string random_conf(Dice& dice) {
  std::string text = kHeader + "GresTypes=gpu\nAccountingStorageTRES=gres/gpu\n";
  text += dice.some_of(
      {"SelectType=select/cons_res\nSelectTypeParameters=CR_Socket,CR_LLN # a note",
       "PriorityWeightAge=7k", "PreemptType=preempt/qos\nPreemptMode=suspend,gang", "JobRequeue=0",
       "PriorityMaxAge=1:30", "PriorityFlags=DEPTH_OBLIVIOUS,NO_NORMAL_ALL", "Licenses=a:2,b",
       "DefMemPerCPU=5", "OverTimeLimit=UNLIMITED", "EnforcePartLimits=yes",
       "AuthInfo=cred_expire=9", "CacheGroups=0"},
      "\n");
  text += "SchedulerParameters=" +
          dice.some_of({"bf_interval=-1", "defer", "bf_max_job_test=500", "bf_licenses",
                        "preempt_reorder_count=0"},
                       dice.one_of({",", ",\\\n"})) +
          "bf_window=9\n";
  for (const std::string names : {"DEFAULT", "n[08-11]", "r[1-2]x[1-2]", "n7"}) {
    text += "NodeName=" + names +
            dice.some_of(
                {" Sockets=2", " CoresPerSocket=3", " ThreadsPerCore=2", " Features=b,a\\#",
                 " RealMemory=99 MemSpecLimit=3", " Gres=gpu:A1:2", " State=DOWN", " Weight=4"},
                dice.one_of({"", "\t", " \\\n"})) +
            " TmpDisk=1\n";
  }
  for (const std::string name : {"DEFAULT", "p", "q"}) {
    text += "PartitionName=" + name +
            dice.some_of({" MaxTime=2-0", " DefaultTime=0", " Shared=FORCE:1", " Priority=0",
                          " AllowQos=a,b", " DenyAccounts=c", " OverTimeLimit=0",
                          " PreemptMode=off", " MaxMemPerCPU=3", " State=drain", " Default=YES",
                          " TRESBillingWeights=\"CPU=0.1,Mem=1T,GRES/gpu=3\""},
                         "") +
            " Nodes=" + dice.one_of({"ALL", "n[08-09],r1x2", "n7", "\"\""}) + "\n";
  }
  return text;
}

std::string text_of(const Site& site, const std::string& name = "slurm.conf") {
  for (const TextFile& file : site.sources->folder.loaded()) {
    if (file.name == name) return file.bytes;
  }
  return {};
}

EditedSite with(const Site& site, const NameList& settings) {
  std::vector<Edit> edits;
  for (const std::string& setting : settings) {
    for (const Edit& edit : parse_setting(site, setting)) edits.push_back(edit);
  }
  return apply_edits(site, edits);
}

struct Scratch {
  fs::path path =
      fs::temp_directory_path() / fmt::format("sverify-test-{}", std::random_device()());
  Scratch() { fs::create_directory(path); }
  ~Scratch() {
    std::error_code error;
    fs::remove_all(path, error);
  }
};

std::string patched(const std::string& before, const std::string& patch) {
  const Scratch scratch;
  write_text_file(scratch.path / "slurm.conf", before);
  const ProcessResult result =
      run_process({"patch", "-p1", "--binary", "--fuzz=0", "-d", scratch.path}, patch);
  CHECK(result.status == 0);
  CHECK_THAT(result.output, !Contains("offset"));
  return read_text_file(scratch.path / "slurm.conf").bytes;
}

}  // namespace

TEST_CASE("host lists and times read back as they are written") {
  Dice dice(1);
  for (int round = 0; round < 2000; ++round) {
    NameList names(dice.below(8));
    for (std::string& name : names)
      name = dice.one_of({"n", "n0", "n00", "r1n", ""}) +
             dice.one_of({"8", "9", "10", "11", "0", "x"});
    REQUIRE(expand_hostlist(compress_hostlist(names)).names == names);
    const Seconds time = dice.below(40 * kDay);
    REQUIRE(parse_slurm_time(slurm_time(time)) == time);
  }
}

TEST_CASE("a random site reads back as it is written") {
  Dice dice(2);
  for (int round = 0; round < 300; ++round) {
    const std::string text = random_conf(dice);
    INFO(text);
    const Release release = known_releases()[dice.below(static_cast<int>(known_releases().size()))];
    check_round_trip(
        site_of({{"slurm.conf", text},
                 {"gres.conf", dice.some_of({"Name=gpu Type=A1 File=/dev/g0 Cores=0"}, "\n")}},
                release));
  }
}

TEST_CASE("every case, sample and site reads back as it is written") {
  int sites = 0;
  for (const char* root :
       {"tests/cases", "tests/samples", "../shared/samples", "../shared/sites"}) {
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(root, absent)) {
      INFO(entry.path());
      Site site;
      const std::string errors = errors_of([&] { site = read_site(entry.path()); });
      if (entry.is_directory() && root == std::string("tests/cases")) REQUIRE(errors.empty());
      if (!errors.empty()) continue;
      check_round_trip(site);
      ++sites;
    }
  }
  CHECK(sites > 100);
}

TEST_CASE("a case holds the edited model, and nothing of the site's plumbing") {
  Site site = site_of(kCluster +
                      "AccountingStoragePass=secret\nPartitionName=g Nodes=n1 AllowGroups=lab\n");
  site.partitions[0].max_time.value = 90;
  const Scratch scratch;
  write_text_file(scratch.path / "gres.conf", "of an earlier case");
  write_case(scratch.path, site, {.until = 9, .jobs = {{.name = "j", .user = "ann"}}});
  const Site saved = read_site(scratch.path);
  CHECK(*saved.partitions[0].max_time == 90);
  CHECK(saved.groups.at(0).users == NameList{"ann"});
  CHECK_THAT(text_of(saved), !Contains("secret") && Contains("SelectType=select/cons_tres\n"));
  CHECK_THAT(errors_of([&] { write_case(scratch.path, saved, {}); }),
             Contains("the site's own files"));
}

TEST_CASE("a case keeps the site's node lines, in their order") {
  const std::string lines = "NodeName=x[3-4] CPUs=2\nNodeName=x[1-2] CPUs=4\n";
  const Site site = site_of(kCluster + lines + "PartitionName=odd Nodes=x1,x3\n");
  const Scratch scratch;
  write_case(scratch.path, site, {});
  CHECK_THAT(text_of(read_site(scratch.path)), Contains(lines));
}

TEST_CASE("a case has the accounts and users that its reservations name") {
  const Site site =
      site_of({{"slurm.conf", kHeader + kCluster + "AccountingStorageEnforce=associations\n"},
               {"sacctmgr.txt", "add account lab,empty,other\nadd user ann Account=lab\n"},
               {"scontrol.txt",
                "create res StartTime=now Duration=5 Nodes=n1 Accounts=lab,empty Users=bob\n"}});
  CHECK_THAT(text_of(read_site(case_files(site, {})), "sacctmgr.txt"),
             Contains("add account lab") && Contains("add account empty") &&
                 Contains("add user bob") && !Contains("other"));
}

TEST_CASE("an edit changes only what it is about") {
  const auto [before, setting, after] = GENERATE(table<std::string, std::string, std::string>({
      {"killwait = 5 # slow\n", "KillWait=9", "killwait = 9 # slow\n"},
      {"KillWait=5\nKillWait=6\n", "KillWait=", ""},
      {"PriorityMaxAge=5\nKillWait=5\n", "PriorityWeightAge=2",
       "PriorityMaxAge=5\nPriorityWeightAge=2\nKillWait=5\n"},
      {"DefMemPerNode=5\n", "DefMemPerCPU=2", "DefMemPerCPU=2\n"},
      {"", "defer", "SchedulerParameters=defer\n"},
      {"SchedulerParameters=defer,\\\nbf_window=5 #x\n", "bf_window=20",
       "SchedulerParameters=defer,\\\nbf_window=20 #x\n"},
      {"SchedulerParameters=\"defer\"\n", "bf_continue",
       "SchedulerParameters=\"defer,bf_continue\"\n"},
      {"SchedulerParameters=defer,bf_window=5\n", "defer=", "SchedulerParameters=bf_window=5\n"},
      {"SchedulerParameters=defer\n", "defer=", ""},
      {"PartitionName=q  State=UP # x\n", "q.MaxTime=60",
       "PartitionName=q  State=UP MaxTime=60 # x\n"},
      {"PartitionName=q Shared=NO\n", "q.OverSubscribe=YES", "PartitionName=q OverSubscribe=YES\n"},
      {"PartitionName=q Priority=3\n", "q.PriorityTier=5",
       "PartitionName=q PriorityJobFactor=3 PriorityTier=5\n"},
      {"PartitionName=DEFAULT MaxNodes=1\nPartitionName=q MaxNodes=2\n",
       "q.MaxNodes=", "PartitionName=DEFAULT MaxNodes=1\nPartitionName=q MaxNodes=UNLIMITED\n"},
      {"NodeName=m[1-3] NodeAddr=a[4-6] Weight=2\n", "node.m2.Weight=7",
       "NodeName=m[1,3] NodeAddr=a[4,6] Weight=2\nNodeName=m2 NodeAddr=a5 Weight=7\n"},
  }));
  const std::string rest = "NodeName=z\nPartitionName=y Nodes=z\n";
  CHECK(text_of(with(site_of(before + rest), {setting}).site) == kHeader + after + rest);
}

TEST_CASE("edits make partitions, and are refused where Slurm would refuse them") {
  const Site site = site_of(kCluster, Release{2205});
  const EditedSite edited = apply_edits(site, {{Edit::Scope::Partition, "new", "Nodes", "n[1-2]"},
                                               {Edit::Scope::Partition, "new", "MaxTime", "5"}});
  CHECK(edited.site.node_count(1) == 2);
  CHECK_THAT(edited.patch, Contains("+PartitionName=new Nodes=n[1-2] MaxTime=5\n"));
  CHECK_THAT(errors_of([&] { with(site, {"reclaim_licenses"}); }), Contains("22.05 refuses"));
  CHECK_THAT(errors_of([&] { with(site, {"MaxTime=soon"}); }), Contains("not a time"));
  CHECK_THAT(errors_of([&] { with(site, {"bf_windo=5"}); }), Contains("did you mean bf_window?"));
  CHECK_THAT(errors_of([&] { with(site, {"x.MaxTime=5"}); }), Contains("no partition x"));
  CHECK_THAT(errors_of([&] { with(site, {"qos.a;rm.MaxWall=5"}); }), Contains("cannot be written"));
}

TEST_CASE("accounting edits give commands, and patch a command list") {
  const std::string conf = kHeader + kCluster + "PartitionName=q QOS=unseen\n";
  const Site site = site_of(
      {{"slurm.conf", conf}, {"sacctmgr.txt", "add qos unseen\r\nadd account lab GrpNodes=2"}});
  const EditedSite edited =
      with(site, {"account.lab.GrpTRES=node=-1", "qos.hi.Priority=5", "qos.hi.Flags+=DenyOnLimit"});
  CHECK(edited.commands == NameList{"sacctmgr modify account lab set GrpTRES=node=-1",
                                    "sacctmgr add qos hi Priority=5",
                                    "sacctmgr modify qos hi set Flags+=DenyOnLimit"});
  CHECK_THAT(edited.patch, Contains("+modify account lab set GrpTRES=node=-1\r\n"));
  const Accounting& accounting = edited.site.accounting;
  CHECK(*accounting.qos.at(accounting.find_qos("hi")).deny_on_limit);
  for (const Association& row : accounting.associations) CHECK(row.limits.empty());

  const EditedSite blind = with(site_of(Files{{"slurm.conf", conf}}), {"qos.unseen.MaxWall=5"});
  CHECK(blind.patch.empty());
  CHECK(blind.commands == NameList{"sacctmgr modify qos unseen set MaxWall=5"});
  CHECK_FALSE(blind.site.accounting.qos_known);
  CHECK(blind.site.accounting.qos.at(1).limits.at(0).value == 5);
}

TEST_CASE("a snapshot is edited through its model") {
  const Site site =
      site_of(Files{{"scontrol-p.txt", "PartitionName=p Nodes=n[1-4] TotalCPUs=4 TotalNodes=4\n"}});
  const EditedSite edited = with(with(site, {"MaxTime=5"}).site, {"defer"});
  CHECK(*edited.site.partitions[0].max_time == 5);
  CHECK(edited.patch.empty());
  CHECK(edited.site.not_modelled.size() == site.not_modelled.size());
}

TEST_CASE("a random edit takes effect, and its patch gives the text that was read") {
  Dice dice(3);
  for (int round = 0; round < 60; ++round) {
    std::string text;
    const std::string line_end = dice.one_of({"\n", "\r\n"});
    for (const char letter : random_conf(dice))
      text += letter == '\n' ? line_end : std::string(1, letter);
    if (dice.below(2) == 0) text.resize(text.size() - line_end.size());
    INFO(text);
    const EditedSite edited = with(site_of(Files{{"slurm.conf", text}}),
                                   {"bf_window=77", "defer=", "KillWait=3", "q.PriorityTier=9",
                                    "MaxTime=3-0", "node.n09.Weight=8", "p.Default=YES"});
    const Site& site = edited.site;
    CHECK((*site.scheduler.bf_window == 77 && !*site.scheduler.defer && *site.kill_wait == 3));
    CHECK((*site.partitions[1].priority_tier == 9 && *site.partitions[0].max_time == 4320 &&
           site.default_partition() == 0));
    CHECK(*site.class_of(site.find_node("n09")).weight == 8);
    CHECK(*site.class_of(site.find_node("n10")).weight != 8);
    CHECK(patched(text, edited.patch) == text_of(site));
  }
}

#include "model/moab.h"

#include <catch2/catch.hpp>
#include <random>

#include "formats/case_writer.h"
#include "formats/edit.h"
#include "formats/site_difference.h"
#include "formats/site_reader.h"
#include "formats/trace_file.h"

namespace sverify {
namespace {

using Catch::Contains;
using enum CredentialKind;

constexpr const char* kSample = "tests/samples/moab";

Site site_of(const std::string& configuration, const std::string& nodes = "n[1-4] np=8\n",
             const std::string& queues = "", const char* name = "moab.cfg") {
  return read_site({{name, name, configuration}, {"nodes", "", nodes}, {"qmgr.txt", "", queues}});
}

Request qsub(const std::string& flags) { return parse_flags(Command::Qsub, flags, "t.yaml", 3); }

NameList left_out(const Site& site) {
  NameList places;
  for (const NotModelled& entry : site.not_modelled)
    places.push_back(entry.at.setting + " " + entry.at.file + ":" + std::to_string(entry.at.line));
  return places;
}

NameList changes(const Site& before, const Site& after) {
  NameList messages;
  for (const SettingDifference& each : differences(before, after)) messages.push_back(each.message);
  return messages;
}

TEST_CASE("moab: the keys of the cluster") {
  const Site site = read_site(kSample);
  const MoabSettings& moab = *site.moab;
  CHECK(site.files == NameList{"moab.cfg", "limits.cfg", "pbsnodes.txt", "qmgr.txt"});
  CHECK(*moab.poll_interval == 45);
  CHECK(*moab.backfill == BackfillPolicy::BestFit);
  CHECK(moab.backfill.origin->line == 7);
  CHECK(*moab.reservation_depth == 2);
  REQUIRE(moab.buckets.size() == 1);
  CHECK(*moab.buckets[0].depth == 4);
  CHECK(*moab.availability == NodeAvailability::Dedicated);
  CHECK(*moab.memory_availability == NodeAvailability::Utilized);
  CHECK(*moab.defer_time == kDay + 2 * kHour + 3 * kMinute + 4);
  CHECK(moab.defer_count.origin->file == "limits.cfg");
  CHECK(*moab.job_retry_time == 90);
  CHECK(left_out(site) == NameList{"SRCFG[night] moab.cfg:22", "MAXPE limits.cfg:3",
                                   "max_user_queuable qmgr.txt:12"});
  CHECK(site.warnings.empty());
}

TEST_CASE("moab: a credential has what DEFAULT gives it, unless it sets its own") {
  const Site site = read_site(kSample);
  const MoabCredential& ann = site.moab->credential(User, "ann");
  REQUIRE(ann.throttles.size() == 2);
  CHECK(ann.throttles[0].soft == 20);
  CHECK(ann.throttles[1].idle);
  CHECK(*ann.fairshare_side == 1);
  CHECK(site.moab->credential(User, "Ann").throttles[0].soft == 4);
  CHECK(site.moab->credential(User, "Ann").throttles[0].hard == 8);
  CHECK(site.moab->credential(Class, "batch").throttles.at(0).per_user);
  CHECK(site.moab->credential(Class, "debug").throttles.at(0).hard == 6);
  CHECK(*site.moab->credential(CredentialKind::Qos, "high").reserve_always);
  CHECK(site.accounting.find_qos("low") != kNone);
}

TEST_CASE("moab: Torque's nodes and queues") {
  const Site site = read_site(kSample);
  CHECK(site.node_count() == 4);
  CHECK(*site.class_of(site.find_node("g01")).real_memory == 65536);
  CHECK(site.class_of(site.find_node("g01")).gres_count("gpu") == 2);
  CHECK_FALSE(*site.class_of(site.find_node("n03")).available);
  REQUIRE(site.partitions.size() == 3);
  CHECK(site.default_partition() == 0);
  CHECK(*site.partitions[0].max_time == 12 * 60);
  CHECK(*site.partitions[0].default_time == 10);
  CHECK(*site.partitions[0].max_nodes == 3);
  CHECK(site.node_count(1) == 2);
  CHECK(site.node_count(2) == 1);
  CHECK(*site.partitions[2].allow_groups == NameList{"lab", "vision"});
  CHECK(*site.partitions[2].state == PartitionState::Down);
}

TEST_CASE("moab: a default that is not published stays unknown") {
  CHECK_FALSE(site_of("").moab->reservation_retry_time->has_value());
  CHECK(*site_of("", "n1\n", "", "maui.cfg").moab->reservation_retry_time == 0);
  CHECK(left_out(site_of("USERCFG[a] PRIORITY=5\n")).empty());
  CHECK_THAT(changes(site_of(""), site_of("USERWEIGHT 0\n")).at(0), Contains("unknown -> 0"));
}

TEST_CASE("moab: a queue or a QOS that is named default is not DEFAULT") {
  const Site site = site_of(
      "CLASSCFG[default] MAXJOB=2\nQOSCFG[default] PRIORITY=3\nUSERCFG[default] QDEF=default\n",
      "n1\n", "create queue default\ncreate queue other\n");
  CHECK(site.moab->credential(Class, "default").throttles.size() == 1);
  CHECK(site.moab->credential(Class, "other").throttles.empty());
  CHECK(*site.moab->defaults[CredentialKind::Qos].priority == 0);
  CHECK(*site.moab->defaults[User].default_qos == "default");
  CHECK(left_out(site) == NameList{"USERCFG[default] moab.cfg:3"});
  CHECK_THAT(apply_edits(site, parse_setting(site, "default.MAXJOB=3")).patch,
             Contains("\n+CLASSCFG[default] MAXJOB=3\n"));
  CHECK_THAT(apply_edits(site, parse_setting(site, "CLASSCFG[DEFAULT].MAXJOB=3")).patch,
             Contains("\n CLASSCFG[default] MAXJOB=2\n"));
}

TEST_CASE("moab: a value in lower case is read, and named in every proof") {
  const Site site = site_of("RESERVATIONPOLICY never\nQOSCFG[a] QFLAGS=preemptor\n");
  CHECK(*site.moab->reservation_policy == ReservationPolicy::Never);
  CHECK(left_out(site) == NameList{"RESERVATIONPOLICY moab.cfg:1", "QFLAGS moab.cfg:2"});
}

TEST_CASE("moab: a stray backslash swallows no setting") {
  CHECK(*site_of("ADMIN1 root \\\n\nDEFERTIME 5\n").moab->defer_time == 5);
  CHECK(*site_of("SRCFG[a] PERIOD=DAY \\\n# DEPTH=2\nDEFERTIME 5\n").moab->defer_time == 5);
  const Site site = site_of("USERCFG[a] \\\n# MAXJOB=1\n  MAXJOB=2\n");
  CHECK(site.moab->credential(User, "a").throttles.at(0).hard == 2);
}

TEST_CASE("moab: what is not recognised is not modelled") {
  const Site site = site_of("LOGLEVEL 3\nFROBNICATE 1\nRESERVATIONDEPHT 3\nDISKWEIGHT 0\n");
  CHECK(left_out(site) == NameList{"FROBNICATE moab.cfg:2", "RESERVATIONDEPHT moab.cfg:3"});
  REQUIRE(site.warnings.size() == 1);
  CHECK(site.warnings[0].remedy == "did you mean RESERVATIONDEPTH?");
}

TEST_CASE("moab: files as they are saved and typed read as clean ones") {
  const std::string queue =
      "create queue a\nset queue a enabled = True\nset queue a started = True\n";
  const Site clean = site_of("DEFERTIME 60\nUSERCFG[a] MAXJOB=2\n", "n1 np=8 ib\n", queue);
  const Site typed = site_of(
      "\xEF\xBB\xBF[root@head ~]# cat moab.cfg\r\n  defertime=1:00\r\n\r\nusercfg[ a ]\t\\\r\n "
      "maxjob=\"2\" # x\r\n",
      "[root@head ~]# pbsnodes -a\r\nn1\r\n  np = 8\r\n  properties = ib\r\n[root@head ~]#\r\n",
      "$ qmgr -c 'p s'\n" + queue + "$ \n");
  CHECK(changes(clean, typed).empty());
}

TEST_CASE("moab: bad input names its line") {
  const std::pair<const char*, const char*> lines[] = {
      {"BACKFILLPOLICY SOMETIMES", "one of FIRSTFIT, BESTFIT, GREEDY, NONE"},
      {"RESERVATIONDEPTH -1", "a whole number"},
      {"RESERVATIONDEPTH", "has no value"},
      {"DEFERTIME 1h", "[[[DD:]HH:]MM:]SS"},
      {"USERWEIGHT 99999999999999999999", "a whole number"},
      {"QUEUETIMEWEIGHT 2000000000\nSERVICEWEIGHT 2000000000", "too large"},
      {"USERWEIGHT 2000000000\nUSERCFG[a] PRIORITY=2000000000", "too large"},
      {"USERCFG[ann MAXJOB=1", "index"},
      {"USERCFG MAXJOB=1", "needs a name"},
      {"USERCFG[a] MAXJOB 1", "ATTR=VALUE"},
      {"USERCFG[a] MAXJOB=4,2", "soft limit above"},
      {"NODEAVAILABILITYPOLICY DEDICATED:CORES", "PROCS"},
      {"#INCLUDE gone.cfg", "cannot find"},
      {"#INCLUDE moab.cfg", "read twice"},
      {"<<<<<<< HEAD", "cannot read"}};
  for (const auto& [line, words] : lines)
    CHECK_THROWS_WITH(site_of(std::string("\n") + line), Contains("moab.cfg:2") && Contains(words));
  CHECK_THROWS_WITH(site_of("", "n1\nn2 np=many\n"), Contains("nodes:2"));
  CHECK_THROWS_WITH(site_of("", "n1\nn1\n"), Contains("nodes:2") && Contains("twice"));
  CHECK_THROWS_WITH(site_of("", "n[1-999999]\n"), Contains("more than 200000"));
  CHECK_THROWS_WITH(site_of("", "n1\n", "create queue a\nset queue a enabled\n"),
                    Contains("qmgr.txt:2"));
  CHECK_THROWS_WITH(read_site({{"maui.cfg", "", ""}}), Contains("pbsnodes -a"));
}

TEST_CASE("moab: a saved case has the site's modelled settings") {
  Site site = read_site(kSample);
  const Site saved = read_site(case_files(site, {}));
  site.not_modelled.clear();
  CHECK(changes(site, saved) == NameList{});
}

TEST_CASE("moab: an edit changes only its own characters") {
  const std::string before =
      "DEFERTIME  60  # short\r\nGROUPCFG[lab] MAXPROC=8 \\\r\n  MAXJOB=2\r\n";
  const Site site = site_of(before);
  const auto patch = [&](const std::string& setting) {
    return apply_edits(site, parse_setting(site, setting)).patch;
  };
  CHECK_THAT(patch("defertime=5"), Contains("\n+DEFERTIME  5  # short\r\n"));
  CHECK_THAT(patch("DEFERTIME="), Contains("\n+# short\r\n"));
  CHECK_THAT(patch("GROUPCFG[lab].MAXPROC="), Contains("\n+GROUPCFG[lab] \\\r\n"));
  CHECK_THAT(patch("GROUPCFG[lab] MAXNODE=3"), Contains("\n+  MAXJOB=2 MAXNODE=3\r\n"));
  CHECK_THAT(patch("batch.MAXJOB[USER]=1"),
             Contains("\n+CLASSCFG[batch]         MAXJOB[USER]=1\r\n"));
  CHECK_THAT(patch("RESERVATIONDEPTH[a]=2"), Contains("\n+RESERVATIONDEPTH[a]     2\r\n"));
  CHECK_THROWS_WITH(patch("DEFERTIM=5"), Contains("did you mean DEFERTIME?"));
  CHECK_THROWS_WITH(patch("batch.MaxTime=5"), Contains("not a setting of Moab's"));
  CHECK_THROWS_WITH(patch("DEFERTIME=soon"), Contains("cannot be 'soon'"));
}

TEST_CASE("moab: an edit goes to the file that holds the setting, and is a difference") {
  const Site site = read_site(kSample);
  const EditedSite edited =
      apply_edits(site, {{Edit::Scope::Global, "", "DEFERCOUNT", "9"},
                         {Edit::Scope::Partition, "debug", "resources_max.walltime", "1:00:00"}});
  CHECK_THAT(edited.patch, Contains("limits.cfg") && Contains("qmgr.txt") && !Contains("moab.cfg"));
  CHECK(edited.commands == NameList{"qmgr -c 'set queue debug resources_max.walltime = 1:00:00'"});
  CHECK(changes(site, edited.site) ==
        NameList{"DEFERCOUNT 3 -> 9", "class debug: MAX.WCLIMIT 0:30:00 -> 1:00:00"});
  CHECK(changes(site_of(""), site_of("RESERVATIONDEPTH 1 # the default\n")).empty());
}

TEST_CASE("moab: qsub's flags") {
  const Request request = qsub(
      "-N x -l nodes=4:ppn=8:ib:gpus=2,walltime=90,mem=64gb -qbatch@head -A p -W x=QOS:hi -r n -h");
  CHECK(request.min_nodes == 4);
  CHECK(request.time == 2);
  CHECK(to_flags(request) ==
        "-q batch -A p -l nodes=4:ppn=8:gpus=2:ib,pmem=2gb,walltime=0:02:00,qos=hi -r n -h");
  CHECK(qsub("-l nodes=n1:ppn=2+n2:ppn=2").nodelist == NameList{"n1", "n2"});
  for (const char* flags :
       {"-l nodes=0", "-l nodes=1:ppn=2+1:ppn=4", "-l nodes=1,procs=2", "-t 1-4", "-l walltime=1h",
        "-l mem=lots", "-l vmem=1gb", "-q", "job.sh", "-l nodes="})
    CHECK_THROWS_WITH(qsub(flags), Contains("t.yaml:3"));
}

TEST_CASE("moab: a trace reads back as it was written") {
  std::mt19937 random(7);
  const auto one_of = [&](const NameList& texts) { return texts[random() % texts.size()] + " "; };
  Trace trace{.until = 100, .spikes = {{"n1", 5, 30}}};
  for (int index = 0; index < 200; ++index) {
    std::string flags = one_of({"", "-l procs=5,feature=a:b", "-l nodes=2", "-l nodes=3:ppn=1:a",
                                "-l nodes=n1:gpus=1+2:gpus=1"});
    flags += one_of({"", "-l walltime=2:01:00:00", "-l pmem=100mb", "-l qos=a"});
    flags += one_of({"", "-n", "-W group_list=lab -r y", "-q a -h"});
    trace.jobs.push_back({.name = std::to_string(index), .user = "ann", .request = qsub(flags)});
  }
  const Trace again = read_trace({"t.yaml", "t.yaml", write_trace(trace)});
  REQUIRE(again.spikes.size() == 1);
  CHECK(again.spikes[0].duration == 30);
  for (std::size_t index = 0; index < trace.jobs.size(); ++index)
    CHECK(again.jobs.at(index).request == trace.jobs[index].request);
  CHECK_THROWS_WITH(read_trace({"t.yaml", "", "until: 1\nspikes:\n- {node: n1, at: 0}\n"}),
                    Contains("t.yaml:3") && Contains("duration"));
}

}  // namespace
}  // namespace sverify

#include <fmt/core.h>

#include "soundness/family.h"

namespace sverify::testing {
namespace {

// Some of the attributes, each once in `odds` times.
std::string entry(Dice& dice, const std::string& name, Count odds,
                  const std::vector<NameList>& attributes) {
  std::string line;
  for (const NameList& values : attributes) {
    if (dice.one_in(odds)) line += " " + dice.pick(values);
  }
  return line.empty() ? "" : name + line + "\n";
}

std::string policy(Dice& dice) {
  const std::pair<Count, NameList> choices[] = {
      {1, {"RMPOLLINTERVAL 10", "RMPOLLINTERVAL 30"}},
      {1,
       {"NODEAVAILABILITYPOLICY DEDICATED", "NODEAVAILABILITYPOLICY DEDICATED", "DEFERTIME 0",
        "DEFERTIME 300", ""}},
      {2,
       {"BACKFILLPOLICY NONE", "BACKFILLPOLICY NONE", "BACKFILLPOLICY BESTFIT",
        "BACKFILLPOLICY GREEDY"}},
      {6, {"BACKFILLDEPTH 1"}},
      {3, {"RESERVATIONPOLICY NEVER", "RESERVATIONPOLICY HIGHEST"}},
      {3, {"RESERVATIONDEPTH 0", "RESERVATIONDEPTH 2", "RESERVATIONDEPTH 5"}},
      {8, {"RESERVATIONQOSLIST[1] low\nRESERVATIONDEPTH[1] 1"}},
      {6, {"NODEACCESSPOLICY SINGLEJOB", "NODEACCESSPOLICY SINGLEUSER"}},
      {4, {"QUEUETIMEWEIGHT 0", "QUEUETIMEWEIGHT 10", "QUEUETIMECAP 5"}},
      {4,
       {"PROCWEIGHT 5", "XFACTORWEIGHT 10", "BYPASSWEIGHT 3",
        "FSPOLICY DEDICATEDPS\nFSUSERWEIGHT 1\nUSERCFG[DEFAULT] FSTARGET=20"}},
      {6, {"DEFERSTARTCOUNT 3", "DEFERCOUNT 2", "RESERVATIONRETRYTIME 60"}},
      {6, {"PREEMPTPOLICY CANCEL"}}};
  std::string text = "QOSWEIGHT 1\nGROUPWEIGHT 1\nCLASSWEIGHT 1\n";
  for (const auto& [odds, lines] : choices) text += dice.rarely(odds, lines) + "\n";
  return text;
}

std::string credentials(Dice& dice) {
  const std::vector<NameList> throttles = {
      {"MAXJOB=1", "MAXJOB=2", "MAXJOB=1,3"},
      {"MAXPROC=4", "MAXPROC=8", "MAXPROC=4,12", "MAXPROC=100"},
      {"MAXNODE=2", "MAXNODE=3"},
      {"MAXIJOB=1", "PRIORITY=10"}};
  std::string text = "USERCFG[DEFAULT] QLIST=high,low\n";
  text += entry(dice, "USERCFG[DEFAULT]", 8, throttles);
  for (const char* name : {"GROUPCFG[lab]", "CLASSCFG[batch]", "QOSCFG[low]"})
    text += entry(dice, name, 14, throttles);
  text += entry(dice, "GROUPCFG[lab]", 8, {{"JOBFLAGS=PREEMPTEE", "JOBFLAGS=PREEMPTOR"}});
  text +=
      entry(dice, "QOSCFG[high]", 2,
            {{"PRIORITY=20", "PRIORITY=1000"},
             {"QFLAGS=PREEMPTOR", "QFLAGS=PREEMPTOR", "QFLAGS=PREEMPTOR", "QFLAGS=RESERVEALWAYS"}});
  text += entry(
      dice, "QOSCFG[low]", 2,
      {{"QFLAGS=PREEMPTEE", "QFLAGS=PREEMPTEE", "QFLAGS=PREEMPTEE:NOBF", "QFLAGS=NORESERVATION"}});
  return text;
}

std::string queue(Dice& dice, const std::string& name) {
  std::string text = "create queue " + name + "\n";
  const auto set = [&](const std::string& setting) {
    if (!setting.empty()) text += fmt::format("set queue {} {}\n", name, setting);
  };
  for (const char* setting : {"queue_type = Execution", "enabled = True", "started = True"})
    set(setting);
  set(dice.rarely(2, {"resources_max.walltime = 0:30:00", "resources_max.walltime = 2:00:00"}));
  set(dice.rarely(
      4, {"resources_default.walltime = 0:20:00", "resources_default.walltime = 1:00:00"}));
  set(dice.rarely(8, {"resources_max.nodect = 2"}));
  if (name != "batch") set(dice.rarely(2, {"resources_default.neednodes = fat"}));
  return text;
}

SiteText moab_site(Dice& dice) {
  std::string nodes;
  const Count cpus = dice.pick<Count>({1, 4, 4});
  const Count count = dice.between(2, 5);
  for (Count node = 1; node < count; ++node) nodes += fmt::format("n{} np={}\n", node, cpus);
  nodes += fmt::format("n{} np={} fat\n", count, dice.one_in(4) ? 2 * cpus : cpus);
  std::string queues = queue(dice, "batch");
  if (dice.one_in(3)) queues += queue(dice, "other");
  std::string settings = policy(dice);
  settings += credentials(dice);
  const bool is_maui = dice.one_in(2) && settings.find("CANCEL") == std::string::npos;
  const auto file = [](const char* name, const std::string& text) {
    return TextFile{name, name, text};
  };
  return {
      {is_maui ? file("maui.cfg", settings) : file("moab.cfg", settings + "RSVSEARCHALGO WIDE\n"),
       file("nodes", nodes), file("qmgr.txt", queues + "set server default_queue = batch\n")}};
}

Request moab_request(Dice& dice, const Site& site) {
  Request request{.command = Command::Qsub};
  if (dice.one_in(3)) request.partitions = {dice.pick(site.partitions).name};
  request.qos = dice.rarely(2, {"high", "low"});
  request.group = dice.rarely(2, {"lab"});
  if (!dice.one_in(8)) request.time = dice.pick<Minutes>({6, 10, 15, 30, 60});
  if (dice.one_in(8)) {
    request.tasks = dice.between(1, 8);
  } else if (!dice.one_in(10)) {
    const Count cpus = site.node_classes.front().usable_cpus();
    request.min_nodes = request.max_nodes = dice.one_in(2) ? 1 : dice.between(1, site.node_count());
    request.tasks_per_node = dice.one_in(3) ? dice.between(1, cpus) : cpus;
  }
  return request;
}

}  // namespace

Family moab_family() {
  return {"moab", moab_site, moab_request, {{"ann", "ben", "cat", "dan"}}, 4};
}

}  // namespace sverify::testing

// On small random sites, no random trace may trip the monitor of a property that was proved.
#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <cstdlib>
#include <random>

#include "formats/site_reader.h"
#include "formats/trace_file.h"
#include "policies/properties.h"
#include "policies/watch.h"

using namespace sverify;

namespace {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  int below(int count) { return static_cast<int>(engine_() % count); }
  std::string pick(std::initializer_list<const char*> choices) {
    return choices.begin()[below(static_cast<int>(choices.size()))];
  }
  // One of the choices once in `odds` times, else nothing.
  std::string rarely(int odds, std::initializer_list<const char*> choices) {
    return below(odds) == 0 ? pick(choices) : "";
  }

 private:
  std::mt19937 engine_;
};

std::string random_conf(Dice& dice, bool by_qos) {
  std::string text =
      "ClusterName=lab\nSlurmctldHost=head\nGresTypes=gpu\n"
      "AccountingStorageType=accounting_storage/slurmdbd\n"
      "AccountingStorageEnforce=associations,limits,qos\nEnforcePartLimits=ALL\n";
  text += by_qos ? "PreemptType=preempt/qos\n" : "PreemptType=preempt/partition_prio\n";
  text += "PreemptMode=" + dice.pick({"CANCEL", "REQUEUE", "CANCEL", "SUSPEND,GANG"}) + "\n";
  const std::string cons = "SelectType=select/cons_tres\nSelectTypeParameters=";
  text += dice.below(6) == 0 ? "SelectType=select/linear\n"
                             : cons + dice.pick({"CR_Core\n", "CR_Core_Memory\n"});
  text += dice.pick({"DefMemPerCPU=500\n", "DefMemPerCPU=100\nMaxMemPerCPU=200\n", ""});
  text += "PriorityType=priority/multifactor\nPriorityWeightAge=1000\n";
  text += dice.pick({"PriorityWeightQOS=100000\n", "PriorityWeightQOS=100000\n", ""});
  text += dice.rarely(8, {"PreemptExemptTime=10\n", "PreemptExemptTime=00:00:20\n"});
  text += dice.rarely(10, {"Licenses=x:1\n"});
  text += dice.rarely(8, {"SchedulerType=sched/builtin\n"});
  text += "SchedulerParameters=bf_interval=30" + dice.rarely(2, {",defer"}) +
          dice.rarely(2, {",preempt_strict_order,preempt_reorder_count=13"}) +
          dice.rarely(5, {",preempt_youngest_first", ",bf_min_age_reserve=900"}) + "\n";
  const int nodes = 1 + dice.below(3);
  text += fmt::format("NodeName=n[1-{}] CPUs={} RealMemory=8000{}\n", nodes,
                      dice.pick({"2", "4", "8"}), dice.rarely(4, {" Gres=gpu:2"}));
  for (int index = 0; index < 3; ++index) {
    text += fmt::format("PartitionName=p{} Nodes=n[1-{}] MaxTime=240 PriorityTier={}", index,
                        index == 0 ? nodes : 1 + dice.below(nodes),
                        by_qos && dice.below(6) > 0 ? 1 : 1 + index);
    text += dice.rarely(8, {" OverSubscribe=EXCLUSIVE", " OverSubscribe=FORCE:1",
                            " OverSubscribe=YES", " ExclusiveUser=YES", " MaxCPUsPerNode=2"});
    text += dice.rarely(8, {" PreemptMode=OFF", " PreemptMode=SUSPEND", " PreemptMode=CANCEL"});
    text += dice.rarely(by_qos ? 20 : 5, {" GraceTime=300"}) + "\n";
  }
  return text;
}

std::string random_accounting(Dice& dice, bool by_qos) {
  std::string text = "add qos q0 Priority=10";
  if (by_qos) {
    text += dice.rarely(5, {" GraceTime=300"});
    text += dice.rarely(8, {" PreemptMode=suspend", " PreemptMode=cancel"});
  }
  text += dice.rarely(6, {" Flags=NoReserve"}) + "\nadd qos q1 Priority=50";
  text += by_qos ? dice.pick({" Preempt=q0", ""}) : "";
  text += "\nadd qos q2 Priority=" + dice.pick({"100", "100", "30"});
  text += by_qos ? dice.pick({" Preempt=q0,q1", " Preempt=q0,q1", " Preempt=q0"}) : "";
  text += "\nadd account top" + dice.rarely(10, {" GrpTRES=cpu=4", " GrpJobs=2"}) + "\n";
  for (int index = 0; index < 3; ++index) {
    text += fmt::format(
        "add account a{0} Parent=top QOS=q{0} DefaultQOS=q{0}\n"
        "add user u{0} account=a{0}\n",
        index);
  }
  return text;
}

// Many small jobs of low standing, then a mix.
Trace random_trace(Dice& dice, const Site& site) {
  Trace trace{.until = 2 * kHour};
  Seconds at = 0;
  const int count = 3 + dice.below(12);
  for (int index = 0; index < count; ++index) {
    const int standing = index < count / 2 ? dice.below(4) / 3 : dice.below(3);
    const int partition = dice.below(4) == 0 ? dice.below(3) : standing;
    std::string flags = fmt::format("-p p{} -t {}", partition, dice.pick({"20", "60", "200"}));
    flags += standing == 0 ? dice.pick({" -c1", " -c1", " -c2", " -c4"})
                           : dice.pick({" -c1", " -c2", " -c3", " -c4", " -c7"});
    flags += dice.rarely(3, {" -N2", " -N3", " -w n1"});
    flags += dice.rarely(4, {" --mem=100", " --mem=2600", " --mem=7800"});
    flags += dice.rarely(5, {" --exclusive", " --oversubscribe", " --gres=gpu:2"});
    if (!site.licenses.empty()) flags += dice.rarely(3, {" -L x"});
    trace.jobs.push_back({.name = fmt::format("j{}", index),
                          .at = at,
                          .user = fmt::format("u{}", standing),
                          .runtime = dice.below(3) == 0 ? 200 + 100 * dice.below(9) : kHour,
                          .request = parse_flags(flags)});
    if (dice.below(10) == 0) trace.jobs.back().request.command = Command::Salloc;
    at += dice.below(3) == 0 ? 200 : 10;
  }
  return trace;
}

}  // namespace

TEST_CASE("no random trace breaks a proof of preemption or protection") {
  const char* const wanted = std::getenv("SVERIFY_RANDOM_SITES");
  const unsigned sites = wanted != nullptr ? std::stoul(wanted) : 50;
  int proofs = 0;
  int harms = 0;
  for (unsigned seed = 0; seed < sites; ++seed) {
    Dice dice(seed);
    const bool by_qos = dice.below(2) == 0;
    const std::string conf = random_conf(dice, by_qos);
    const std::string accounting = random_accounting(dice, by_qos);
    const Site given = read_site(
        {{"slurm.conf", "slurm.conf", conf}, {"sacctmgr.txt", "sacctmgr.txt", accounting}},
        {.release = Release{seed % 4 == 3 ? 2605 : 2205}});
    const Population population = populate(given, {});
    const Inquiry inquiry{*population.site, given, population};
    for (const auto& property : {preemption_property(), protection_property()}) {
      Solver solver;
      const Proof proof = property->prove(inquiry, solver);
      const bool proved = proof.suspects.empty() && proof.gap.empty() && proof.missing.empty();
      proofs += proved ? 1 : 0;
      for (int turn = 0; turn < (proved ? 30 : 3); ++turn) {
        const Trace trace = random_trace(dice, given);
        const std::optional<Harm> harm = watch(*property, given, trace).harm;
        if (!harm) continue;
        ++harms;
        if (!proved) continue;
        FAIL_CHECK(fmt::format("{} of j{} at {}, seed {}\n{}\n{}\n{}", property->id(), harm->victim,
                               harm->at, seed, conf, accounting, write_trace(trace)));
        break;
      }
    }
  }
  // Both sides of the claim are exercised.
  CHECK(proofs > 10);
  CHECK(harms > 0);
}

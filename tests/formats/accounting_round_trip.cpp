#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <random>
#include <set>

#include "formats/accounting_reader.h"

namespace sverify {
namespace {

Site read(const std::string& commands) {
  Site site;
  std::vector<Diagnostic> diagnostics;
  read_accounting({{"sacctmgr.txt", "sacctmgr.txt", commands}}, site, diagnostics);
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.level == Diagnostic::Level::Error) FAIL(to_string(diagnostic));
  }
  return site;
}

// Every value of the model, in no order, without the writer's help.
std::set<std::string> facts_of(const Accounting& accounting) {
  std::set<std::string> facts;
  const auto add_lists = [&](const std::string& owner, const std::vector<Limit>& limits,
                             const NameList& names) {
    for (const Limit& limit : limits) {
      facts.insert(fmt::format("{} limit {} {} {}", owner, static_cast<int>(limit.kind), limit.tres,
                               limit.value));
    }
    for (const std::string& name : names) facts.insert(fmt::format("{} lists {}", owner, name));
  };
  for (const Qos& qos : accounting.qos) {
    facts.insert(fmt::format("qos {} {} {} {} {} {} {} {} {} {}", qos.name, *qos.priority,
                             static_cast<int>(*qos.preempt_mode), *qos.grace_time,
                             qos.preempt_exempt_time->value_or(-1), *qos.usage_factor,
                             qos.limit_factor->value_or(-1), *qos.deny_on_limit, *qos.no_reserve,
                             *qos.over_part_qos));
    add_lists("qos " + qos.name, qos.limits, *qos.preempt);
  }
  for (const Association& row : accounting.associations) {
    const std::string name = fmt::format("{}/{}/{}", row.account, row.user, row.partition);
    facts.insert(fmt::format("{} under {} {} {} {} {} {}", name,
                             row.parent == kNone ? "" : accounting.associations[row.parent].account,
                             *row.shares, row.shares_from_parent, row.priority->value_or(-1),
                             *row.default_qos, row.is_default));
    add_lists(name, row.limits, *row.qos);
  }
  return facts;
}

class RandomCommands {
 public:
  explicit RandomCommands(unsigned seed) : random_(seed) {}

  std::string text() {
    std::string text = "add qos q0,q1,q2\n";
    for (int qos = 0; qos < 3; ++qos) {
      text += fmt::format("modify qos q{} set {}{}\n", qos, some(kOfQos),
                          qos > 0 && below(2) == 0 ? "Preempt+=q0" : "");
    }
    text += fmt::format("modify account root set {}\nadd account a0 {}\n", some(kOfAssociations),
                        some(kOfAssociations));
    for (int account = 1; account < 4; ++account) {
      text += fmt::format("add account a{} Parent=a{} {}\n", account, below(account),
                          some(kOfAssociations));
    }
    for (int row = 0; row < 6; ++row) {
      const std::string& user = kUsers[below(kUsers.size())];
      text += fmt::format("add user Name=\"{}\" Account=a{} {} {}\n", user, below(4),
                          below(3) == 0 ? "Partition=gpu" : "", some(kOfAssociations));
      text += fmt::format("modify user Name=\"{}\" set {}\n", user, some(kOfAssociations));
    }
    return text;
  }

  static inline const NameList kUsers = {"ann", "o'neil", "set", "-x", "a b;$(c) #d", "root"};

 private:
  static inline const NameList kOfQos = {"Priority=%",
                                         "GraceTime=%",
                                         "PreemptExemptTime=0:%",
                                         "PreemptMode=requeue",
                                         "UsageFactor=0.%",
                                         "LimitFactor=1.%",
                                         "Flags+=DenyOnLimit,NoReserve",
                                         "Flags=OverPartQOS",
                                         "GrpWall=%",
                                         "MaxJobs=%",
                                         "MaxJobsPA=%",
                                         "MaxSubmitJobsPA=%",
                                         "MaxJobsAccruePU=%",
                                         "MaxTRESPU=gres/gpu:a100=%,mem=%G",
                                         "MaxTRESPA=node=%",
                                         "MinTRES=cpu=%",
                                         "MaxTRESRunMinsPU=cpu=%",
                                         "MaxTRESMins=cpu=%",
                                         "MinPrioThresh=%"};
  static inline const NameList kOfAssociations = {"Fairshare=%",
                                                  "Fairshare=parent",
                                                  "Priority=%",
                                                  "QOS=q0,q1",
                                                  "QOS+=q2",
                                                  "QOS-=normal",
                                                  "QOS-=q0",
                                                  "DefaultQOS=q0",
                                                  "GrpJobs=%",
                                                  "GrpNodes=%",
                                                  "GrpTRES=cpu=%,node=-1",
                                                  "GrpTRESRunMins=cpu=%",
                                                  "GrpSubmit=%",
                                                  "MaxJobs=%",
                                                  "MaxJobs=-1",
                                                  "MaxJobsAccrue=%",
                                                  "MaxSubmit=%",
                                                  "MaxWall=%-0",
                                                  "MaxTRESPerNode=mem=%"};

  std::size_t below(std::size_t bound) { return random_() % bound; }

  // One to four of the pairs, with a number for each %.
  std::string some(const NameList& pairs) {
    std::string text;
    for (std::size_t count = below(4) + 1; count > 0; --count) {
      for (const char letter : pairs[below(pairs.size())] + " ") {
        text += letter == '%' ? std::to_string(below(50)) : std::string(1, letter);
      }
    }
    return text;
  }

  std::mt19937 random_;
};

TEST_CASE("written accounting reads back to the same model") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    const std::string commands = RandomCommands(seed).text();
    const Site site = read(commands);
    const std::string written = write_accounting(site, RandomCommands::kUsers);
    CAPTURE(seed, commands, written);
    // Accounts without users are not written.
    std::set<std::string> expected = facts_of(site.accounting);
    for (const char* account : {"a3", "a2", "a1", "a0"}) {
      const auto mentions = [&](const std::string& fact) {
        return fact.find(fmt::format(" under {} ", account)) != std::string::npos;
      };
      if (std::any_of(expected.begin(), expected.end(), mentions)) continue;
      std::erase_if(expected, [&](const std::string& fact) { return fact.starts_with(account); });
    }
    REQUIRE(facts_of(read(written).accounting) == expected);
  }
}

TEST_CASE("what a reservation names is written, and so is a mode of off") {
  Site site = read("add qos q PreemptMode=off\nadd account a,b,c\nadd user bob Account=b\n");
  site.reservations.push_back({.users = {"-bob"}, .accounts = {"c"}});
  CHECK(write_accounting(site, {}) ==
        "add qos q PreemptMode=off\nadd account b\nadd account c\nadd user bob Account=b\n");
}

TEST_CASE("only the named users are written, with what was invented for them") {
  Site site = read("add account a,b\nadd user ann Account=a\nadd user bob Account=b\n");
  site.accounting.qos.push_back({.name = "named", .defined = false});
  site.accounting.associations.push_back(
      {.account = "root", .user = "new", .parent = 0, .invented = true, .qos = {{"named"}}});
  CHECK(write_accounting(site, {"ann", "new"}) ==
        "add qos named\nadd account a\nadd user ann Account=a\nadd user new Account=root "
        "QOS=named\n");
}

}  // namespace
}  // namespace sverify

// No random trace may break a promise that was proved.

#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <map>

#include "formats/trace_file.h"
#include "policies/promises.h"
#include "policies/watch.h"
#include "soundness/traces.h"
#include "verifier/sites_wanted.h"

namespace sverify::testing {
namespace {

constexpr int kTracesPerPromise = 40;

std::string random_jobs(Dice& dice) {
  return dice.pick({"all", "{partition: a}", "{partition: b}", "{qos: high}", "{qos: high}",
                    "{qos: normal}", "{account: ga}", "{user: ben}", "{qos: high, nodes: 1}"});
}

std::string random_amount(Dice& dice, const std::vector<std::string>& resources) {
  const std::string resource = dice.pick(resources);
  return fmt::format("{{{}: {}}}", resource, dice.between(1, 4));
}

// By the promise's name.
std::map<std::string, std::string> random_terms(Dice& dice) {
  const std::string held = random_amount(dice, {"cpu", "node", "jobs", "gres/gpu"});
  const std::string preemptors =
      dice.pick({"nobody", "{qos: high}", "all, after: 4m", "all, notice: 1m"});
  return {
      {"start", "starts_within: 2h"},
      {"rank", "outranks: " + random_jobs(dice)},
      {"hold", "holds_at_most: " + held + ", per: " + dice.pick({"all", "user", "account", "job"})},
      {"free", "keeps_free: " + random_amount(dice, {"cpu", "node"})},
      {"safe", "preempted_only_by: " + preemptors},
      {"run", "can_run: true"}};
}

// For `starts_within`, the best bound becomes the promise.
bool prove(PolicyFile& policy, const Site& site) {
  const Population population = populate(site, policy.workload, policy.named());
  Solver solver;
  const Proof proof = promised_properties(policy, site)
                          .front()
                          ->prove({*population.site, site, population, policy.workload}, solver);
  if (policy.promises.front().name == "start")
    policy.promises.front().time = proof.best_bound.value_or(30 * kMinute);
  return proof.best_bound || (proof.suspects.empty() && proof.gap.empty() &&
                              proof.missing.empty() && !solver.gave_up());
}

std::optional<Trace> breaking_trace(Dice& dice, const PolicyFile& policy, const Site& site) {
  const auto property = promised_properties(policy, site).front();
  const Family family = slurm_family();
  Traces traces(family, site, dice, false);
  for (int round = 0; round < kTracesPerPromise; ++round) {
    Trace trace = round % 4 == 0 ? traces.random_loop() : traces.random_queue();
    trace.victim.clear();
    if (watch(*property, site, trace, {.exact_estimates = true}).harm) return trace;
  }
  return std::nullopt;
}

bool fits(const PolicyFile& policy, const Site& site) {
  try {
    return !promised_properties(policy, site).empty();
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

TEST_CASE("no random trace breaks a promise that was proved") {
  std::map<std::string, int> proved;
  std::map<std::string, int> broken;
  for (unsigned seed = 1; seed <= sites_wanted(40); ++seed) {
    Dice dice(seed);
    const SiteText text = slurm_family().site(dice);
    const Site site = text.read();
    for (const auto& [name, terms] : random_terms(dice)) {
      const std::string file = fmt::format("version: 1\npromises: [{{name: {}, jobs: {}, {}}}]\n",
                                           name, random_jobs(dice), terms);
      PolicyFile policy = read_policy({"policy", "policy", file});
      if (!fits(policy, site)) continue;
      const bool safe = prove(policy, site);
      proved[name] += safe ? 1 : 0;
      // Where it is not proved, one break shows that these traces could catch a false proof.
      if (!safe && broken[name] > 0) continue;
      const std::optional<Trace> trace = breaking_trace(dice, policy, site);
      if (!trace) continue;
      ++broken[name];
      INFO("seed " << seed << ", Slurm " << to_string(*text.release) << "\n"
                   << file << text.files[0].bytes << text.files[1].bytes << write_trace(*trace));
      CHECK_FALSE(safe);
    }
  }
  for (const char* name : {"start", "rank", "hold", "free", "safe"}) {
    INFO(name);
    CHECK(proved[name] > 0);
    CHECK(broken[name] > 0);
  }
}

}  // namespace sverify::testing

#include "verifier/check.h"

#include <algorithm>
#include <filesystem>

#include "policies/products.h"
#include "verifier/acceptance.h"
#include "verifier/finding.h"
#include "verifier/parallel.h"
#include "verifier/repair.h"

namespace sverify {
namespace {

bool is_chosen(const CheckOptions& options, const std::string& id) {
  return options.properties.empty() || std::ranges::count(options.properties, id) > 0;
}

void check_choice(const Properties& properties, const CheckOptions& options) {
  NameList ids;
  const auto add = [&](const std::string& id) {
    if (std::ranges::count(ids, id) == 0) ids.push_back(id);
  };
  for (const auto& property : properties) add(property->id());
  if (options.policy != nullptr) {
    for (const Promise& promise : options.policy->promises) add(promise.name);
  }
  for (const std::string& wanted : options.properties) {
    if (std::ranges::count(ids, wanted) > 0) continue;
    std::string known;
    for (const std::string& id : ids) known += (known.empty() ? "" : ", ") + id;
    throw InputError({}, 0, "there is no property '" + wanted + "'", "choose from " + known);
  }
}

// Matching promises to a large site takes time, so the budget may end before there are any.
Properties chosen_properties(const Site& site, const CheckOptions& options, const Budget& budget) {
  Properties properties = properties_for(site.product);
  check_choice(properties, options);
  Properties promised;
  if (options.policy != nullptr)
    budget.within([&] { promised = promises_for(*options.policy, site); });
  properties.insert(properties.end(), promised.begin(), promised.end());
  std::erase_if(properties, [&](const auto& each) { return !is_chosen(options, each->id()); });
  return properties;
}

void add_unchecked_promises(const CheckOptions& options, std::vector<PropertyResult>& results) {
  for (const Promise& promise : options.policy->promises) {
    if (is_chosen(options, promise.name) &&
        std::ranges::count(results, promise.name, &PropertyResult::property) == 0)
      results.push_back(
          {.property = promise.name, .detail = "the budget ran out", .out_of_budget = true});
  }
}

LadderOptions ladder_options(const CheckOptions& options) {
  LadderOptions ladder;
  if (options.policy != nullptr) {
    ladder.workload = options.policy->workload;
    ladder.named = options.policy->named();
  }
  if (options.strict) ladder.workload.exact_estimates = ladder.workload.no_owner_flags = false;
  ladder.depth = options.depth;
  ladder.sweep = options.sweep;
  ladder.every_subject = options.every_subject;
  ladder.threads =
      options.jobs > 0 ? options.jobs : static_cast<int>(std::thread::hardware_concurrency());
  return ladder;
}

void make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error)
    throw InputError(path, 0, "cannot make this folder: " + error.message(), "choose another");
}

}  // namespace

CheckResult check(const Site& site, const CheckOptions& options) {
  const Stopwatch clock;
  Budget budget(options);
  const Properties properties = chosen_properties(site, options, budget);
  if (!options.emit_smt.empty()) make_folder(options.emit_smt);
  const Ladder ladder(site, properties, budget, ladder_options(options));

  CheckResult result{.site = std::make_shared<Site>(site), .results = make_results(ladder)};
  result.findings.resize(ladder.violations.size());
  for_each_in_parallel(ladder.violations.size(), ladder.options.threads, [&](std::size_t index) {
    Finding& finding = result.findings[index];
    finding = make_finding(ladder, ladder.violations[index]);
    budget.say("verifying fixes for " + finding.id);
    if (options.fixes && (!options.needs_fix || options.needs_fix(finding)))
      budget.within([&] { finding.fixes = repair(ladder, ladder.violations[index], budget); });
  });
  for (Finding& caution : make_cautions(ladder)) result.findings.push_back(std::move(caution));
  result.interrupted = budget.spent();
  std::stable_sort(
      result.findings.begin(), result.findings.end(),
      [](const Finding& first, const Finding& second) { return first.severity > second.severity; });
  if (options.policy != nullptr) {
    if (result.interrupted) add_unchecked_promises(options, result.results);
    result.policy_file = options.policy->name;
    accept_findings(*options.policy, options.properties.empty() && !result.interrupted, result);
  }
  result.seconds = clock.seconds();
  return result;
}

}  // namespace sverify

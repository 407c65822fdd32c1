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

Properties chosen_properties(const Site& site, const CheckOptions& options) {
  Properties properties = properties_for(site.product);
  if (options.policy != nullptr) {
    const Properties promised = promises_for(*options.policy, site);
    properties.insert(properties.end(), promised.begin(), promised.end());
  }
  if (options.properties.empty()) return properties;
  NameList ids;
  for (const auto& property : properties) {
    if (ids.empty() || ids.back() != property->id()) ids.push_back(property->id());
  }
  for (const std::string& wanted : options.properties) {
    if (std::find(ids.begin(), ids.end(), wanted) != ids.end()) continue;
    std::string known;
    for (const std::string& id : ids) known += (known.empty() ? "" : ", ") + id;
    throw InputError({}, 0, "there is no property '" + wanted + "'", "choose from " + known);
  }
  std::erase_if(properties, [&](const auto& property) {
    return std::count(options.properties.begin(), options.properties.end(), property->id()) == 0;
  });
  return properties;
}

LadderOptions ladder_options(const CheckOptions& options) {
  LadderOptions ladder;
  if (options.policy != nullptr) {
    ladder.workload = options.policy->workload;
    ladder.named = options.policy->named();
  }
  if (options.strict) ladder.workload.exact_estimates = ladder.workload.no_owner_flags = false;
  ladder.depth = options.depth;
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
  const Properties properties = chosen_properties(site, options);
  if (!options.emit_smt.empty()) make_folder(options.emit_smt);
  Budget budget(options);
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
    result.policy_file = options.policy->name;
    accept_findings(*options.policy, options.properties.empty() && !result.interrupted, result);
  }
  result.seconds = clock.seconds();
  return result;
}

}  // namespace sverify

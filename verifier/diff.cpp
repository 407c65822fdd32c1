#include "verifier/diff.h"

#include <algorithm>

#include "formats/site_difference.h"
#include "policies/products.h"
#include "policies/watch.h"

namespace sverify {
namespace {

const Finding* with_id(const std::vector<Finding>& findings, const std::string& id) {
  const auto found = std::find_if(findings.begin(), findings.end(),
                                  [&](const Finding& each) { return each.id == id; });
  return found == findings.end() ? nullptr : &*found;
}

// Whether the finding's trace does its harm on another site too.
bool violates_on(const Site& site, const Finding& finding) {
  const Properties properties = properties_for(site.product);
  return std::any_of(properties.begin(), properties.end(), [&](const auto& property) {
    return property->id() == finding.property &&
           watch(*property, *finding.site, finding.trace).harm &&
           watch(*property, site, finding.trace).harm;
  });
}

// Graver than it was, or spread to a partition that was free of it.
bool is_worse(const Finding& now, const Finding& then, const Site& before) {
  return now.severity > then.severity ||
         std::any_of(now.partitions.begin(), now.partitions.end(), [&](const std::string& name) {
           return before.find_partition(name) != kNone &&
                  std::count(then.partitions.begin(), then.partitions.end(), name) == 0;
         });
}

void sort_findings(DiffResult& result) {
  const Population before = populate(*result.before.site, {});
  const Population after = populate(*result.after.site, {});
  for (const Finding& finding : result.after.findings) {
    const Finding* old = with_id(result.before.findings, finding.id);
    const bool is_new = old != nullptr ? is_worse(finding, *old, *result.before.site)
                                       : !violates_on(*before.site, finding);
    (is_new ? result.added : result.kept).push_back(finding);
  }
  for (const Finding& finding : result.before.findings) {
    if (with_id(result.after.findings, finding.id) == nullptr)
      (violates_on(*after.site, finding) ? result.kept : result.removed).push_back(finding);
  }
}

// A promise may name what only the new side has.
PolicyFile as_far_as_it_fits(const PolicyFile& policy, const Site& site) {
  PolicyFile fitting = policy;
  std::erase_if(fitting.promises, [&](const Promise& promise) {
    try {
      promises_for({.workload = policy.workload, .promises = {promise}}, site);
      return false;
    } catch (const InputError&) {
      return true;
    }
  });
  return fitting;
}

}  // namespace

DiffResult diff(const Site& before, const Site& after, const CheckOptions& given) {
  CheckOptions options = given;
  options.every_subject = true;
  DiffResult result{.after = check(after, options)};
  const std::vector<SettingDifference> settings = differences(before, after);
  if (settings.empty()) {
    result.before = result.after;
    result.kept = result.after.findings;
    return result;
  }

  options.fixes = false;
  if (!options.emit_smt.empty()) options.emit_smt += "/old";
  if (options.timeout > 0) options.timeout = std::max(options.timeout - result.after.seconds, 1e-6);
  std::optional<PolicyFile> old_policy;
  if (options.policy != nullptr)
    options.policy = &old_policy.emplace(as_far_as_it_fits(*options.policy, before));
  result.before = check(before, options);
  result.after.interrupted |= result.before.interrupted;
  result.after.seconds += result.before.seconds;
  sort_findings(result);
  if (!result.after.interrupted) result.changes = changes_for_users(before, after);
  for (const SettingDifference& setting : settings)
    result.changes.push_back({setting.message, setting.locations});
  return result;
}

}  // namespace sverify

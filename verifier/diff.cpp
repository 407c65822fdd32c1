#include "verifier/diff.h"

#include <algorithm>

#include "formats/site_difference.h"
#include "model/named.h"
#include "policies/products.h"
#include "policies/watch.h"
#include "verifier/budget.h"

namespace sverify {
namespace {

const Finding* with_id(const std::vector<Finding>& findings, const std::string& id) {
  const auto found = std::find_if(findings.begin(), findings.end(),
                                  [&](const Finding& each) { return each.id == id; });
  return found == findings.end() ? nullptr : &*found;
}

// Each side invents its own users, so a trace takes along those that the other side lacks, or has
// in another account. A refused job would pass for one that is not harmed.
Site with_users_of(const Finding& finding, Site site) {
  std::vector<Association>& rows = site.accounting.associations;
  for (Association user : finding.site->accounting.associations) {
    const auto submits = [&](const TraceJob& job) { return job.user == user.user; };
    const auto is_alike = [&](const Association& row) {
      return row.user == user.user && row.account == user.account;
    };
    if (!user.invented || !site.accounting.associations_known ||
        std::ranges::none_of(finding.trace.jobs, submits) || std::ranges::any_of(rows, is_alike))
      continue;
    const auto account = std::ranges::find_if(rows, [&](const Association& row) {
      return row.user.empty() && row.account == user.account;
    });
    if (account == rows.end()) continue;
    user.parent = static_cast<AssociationId>(account - rows.begin());
    for (Association& row : rows) row.is_default &= row.user != user.user;
    rows.push_back(std::move(user));
  }
  return site;
}

// One side of the change, for running the other side's traces.
class Stage {
 public:
  Stage(const Site& site, const PolicyFile* policy)
      : properties_(properties_for(site.product)),
        site_(populate(site, {}, policy != nullptr ? policy->named() : Named{}).site) {
    if (policy == nullptr) return;
    const Properties promised = promises_for(*policy, site);
    properties_.insert(properties_.end(), promised.begin(), promised.end());
  }

  // Whether the finding's trace does its harm here too.
  bool suffers(const Finding& finding) const {
    const Site site = with_users_of(finding, *site_);
    return std::ranges::any_of(properties_, [&](const auto& property) {
      return property->id() == finding.property &&
             watch(*property, *finding.site, finding.trace).harm &&
             watch(*property, site, finding.trace).harm;
    });
  }

 private:
  Properties properties_;
  std::shared_ptr<const Site> site_;
};

// Graver than it was, or spread to a partition that was free of it.
bool is_worse(const Finding& now, const Finding& then, const Site& before) {
  return now.severity > then.severity ||
         std::any_of(now.partitions.begin(), now.partitions.end(), [&](const std::string& name) {
           return before.find_partition(name) != kNone &&
                  std::count(then.partitions.begin(), then.partitions.end(), name) == 0;
         });
}

// The traces are run only while the budget lasts; a finding that was not tried counts against the
// change.
void sort_findings(DiffResult& result, const PolicyFile* old_policy, const PolicyFile* new_policy,
                   const Budget& budget) {
  std::optional<Stage> stages[2];
  const auto suffers = [&](bool is_new, const Finding& finding) {
    bool harmed = is_new;
    budget.within([&] {
      std::optional<Stage>& stage = stages[is_new ? 1 : 0];
      if (!stage)
        stage.emplace(*(is_new ? result.after : result.before).site,
                      is_new ? new_policy : old_policy);
      harmed = stage->suffers(finding);
    });
    return harmed;
  };
  for (const Finding& finding : result.after.findings) {
    const Finding* old = with_id(result.before.findings, finding.id);
    const bool is_new =
        old != nullptr ? is_worse(finding, *old, *result.before.site) : !suffers(false, finding);
    (is_new ? result.added : result.kept).push_back(finding);
  }
  for (const Finding& finding : result.before.findings) {
    if (with_id(result.after.findings, finding.id) == nullptr)
      (suffers(true, finding) ? result.kept : result.removed).push_back(finding);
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

// "PriorityMaxAge=7 counts minutes" belongs with the change to that line.
std::string with_warnings(const SettingDifference& setting,
                          const std::vector<Diagnostic>& warnings) {
  std::string message = setting.message;
  for (const Diagnostic& warning : warnings) {
    const auto is_there = [&](const Location& at) {
      return at.line == warning.line && warning.file.ends_with(at.file);
    };
    if (warning.level == Diagnostic::Level::Warning &&
        std::ranges::any_of(setting.locations, is_there))
      message += "; warning: " + warning.problem;
  }
  return message;
}

}  // namespace

std::vector<Diagnostic> new_warnings(const Site& before, const Site& after) {
  std::vector<Diagnostic> warnings = after.warnings;
  std::erase_if(warnings, [&](const Diagnostic& each) {
    return each.level == Diagnostic::Level::Warning &&
           std::ranges::count(before.warnings, each.problem, &Diagnostic::problem) > 0;
  });
  return warnings;
}

DiffResult diff(const Site& before, const Site& after, const CheckOptions& given) {
  const Stopwatch clock;
  CheckOptions options = given;
  options.every_subject = true;
  options.fixes = false;
  DiffResult result;
  const std::vector<SettingDifference> settings = differences(before, after);
  if (settings.empty()) {
    result.before = result.after = check(after, options);
    result.before.site = std::make_shared<Site>(before);
    result.kept = result.after.findings;
    return result;
  }

  CheckOptions old_options = options;
  if (!options.emit_smt.empty()) old_options.emit_smt += "/old";
  std::optional<PolicyFile> old_policy;
  if (options.policy != nullptr)
    old_options.policy = &old_policy.emplace(as_far_as_it_fits(*options.policy, before));
  // --property may name a promise that fits only the new side.
  std::erase_if(old_options.properties, [&](const std::string& id) {
    return old_policy && std::ranges::count(options.policy->promises, id, &Promise::name) >
                             std::ranges::count(old_policy->promises, id, &Promise::name);
  });
  result.before = check(before, old_options);

  options.fixes = given.fixes;
  options.needs_fix = [&](const Finding& finding) {
    const Finding* old = with_id(result.before.findings, finding.id);
    return old == nullptr || is_worse(finding, *old, before);
  };
  result.after = check(after, after_spending(options, clock.seconds()));
  if (!options.properties.empty())
    std::erase_if(result.before.findings, [&](const Finding& finding) {
      return std::ranges::count(options.properties, finding.property) == 0;
    });

  const CheckOptions rest = after_spending(given, clock.seconds());
  Budget budget(rest);
  sort_findings(result, old_options.policy, given.policy, budget);
  budget.say("looking for jobs whose fate changes");
  const bool finished = budget.within([&] { result.changes = changes_for_users(before, after); });
  result.after.interrupted |= result.before.interrupted || !finished;
  result.after.seconds = clock.seconds();
  const std::vector<Diagnostic> warnings = new_warnings(before, after);
  for (const SettingDifference& setting : settings)
    result.changes.push_back({with_warnings(setting, warnings), setting.locations});
  return result;
}

}  // namespace sverify

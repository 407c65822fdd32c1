#include "verifier/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "formats/site_difference.h"
#include "formats/strings.h"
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

// Without what a refactor changes: letter case, the names of included files, and lines' numbers.
std::string gist(const Diagnostic& warning) {
  std::string text = lower(warning.problem);
  if (text.ends_with(" lines in all)")) text.erase(text.rfind(" ("));
  for (std::size_t at = 0; (at = text.find(".conf:", at)) != std::string::npos;) {
    const std::size_t end = text.find_first_not_of("0123456789", text.find(':', at) + 1);
    at = text.rfind(' ', at) + 1;
    text.erase(at, end - at);
  }
  return text;
}

bool is_known(const Site& site, const Diagnostic& warning) {
  return std::ranges::count(site.warnings, gist(warning), gist) > 0;
}

// The partitions whose QOS the accounting data lacks. slurmctld stops at the first.
std::vector<Diagnostic> unknown_partition_qos(const Site& site) {
  std::vector<Diagnostic> errors;
  if (site.product != Product::Slurm || !site.accounting.qos_known) return errors;
  for (const Partition& partition : site.partitions) {
    const QosId id = site.accounting.find_qos(*partition.qos);
    if (id == kNone || *partition.qos == "normal" || site.accounting.qos[id].defined) continue;
    const Location at = partition.qos.origin ? *partition.qos.origin : Location{};
    const std::filesystem::path folder = site.folder;
    errors.push_back(
        {Diagnostic::Level::Error,
         site.folder.ends_with(':') ? site.folder + at.file : (folder / at.file).string(), at.line,
         fmt::format("partition {} has QOS {}, which the accounting data lacks", partition.name,
                     *partition.qos),
         "add the QOS with sacctmgr first, or slurmctld will not start", true});
  }
  return errors;
}

// The model takes slurm.conf's word for a node's devices (GRS-5), so it does not show this.
std::vector<Change> drained_nodes(const std::vector<Diagnostic>& warnings) {
  std::vector<Change> changes;
  for (const Diagnostic& warning : warnings) {
    if (warning.problem.find("drains the node") != std::string::npos)
      changes.push_back({"gres.conf: " + warning.problem, {{"gres.conf", warning.line}}});
  }
  return changes;
}

// One cause is one finding, so a new partition adds none; but its users meet the old ones.
std::vector<Change> inherited_findings(const DiffResult& result) {
  std::set<std::string> partitions;
  std::set<std::string> ids;
  for (const Finding& finding : result.kept) {
    if (finding.severity == Severity::Note || finding.accepted) continue;
    for (const std::string& name : finding.partitions) {
      if (result.before.site->find_partition(name) != kNone) continue;
      partitions.insert(name);
      ids.insert(finding.id);
    }
  }
  if (ids.empty()) return {};
  return {
      {fmt::format("jobs in {} (new) may meet the kept finding{} {}", fmt::join(partitions, ", "),
                   ids.size() > 1 ? "s" : "", fmt::join(ids, ", "))}};
}

}  // namespace

void mark_new_stops(const Site& before, Site& after) {
  for (Diagnostic& each : after.warnings) {
    // A byte-order mark or a title may belong only to the copy that was saved for us.
    const bool of_the_copy = each.problem.starts_with("the file starts with") ||
                             each.problem.starts_with("this line is not a setting");
    if (each.stops_slurmctld && !of_the_copy && !is_known(before, each))
      each.level = Diagnostic::Level::Error;
  }
  const std::vector<Diagnostic> old = unknown_partition_qos(before);
  for (const Diagnostic& each : unknown_partition_qos(after)) {
    if (before.accounting.qos_known &&
        std::ranges::count(old, each.problem, &Diagnostic::problem) == 0)
      after.warnings.push_back(each);
  }
}

std::vector<Diagnostic> new_warnings(const Site& before, const Site& after) {
  std::vector<Diagnostic> warnings = after.warnings;
  std::erase_if(warnings, [&](const Diagnostic& each) {
    return each.level == Diagnostic::Level::Warning && is_known(before, each);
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
  const std::vector<Diagnostic> warnings = new_warnings(before, after);
  const std::vector<Change> drained = drained_nodes(warnings);
  if (settings.empty()) {
    result.changes = drained;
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
  for (const std::vector<Change>& remarks : {drained, inherited_findings(result)})
    result.changes.insert(result.changes.end(), remarks.begin(), remarks.end());
  for (const SettingDifference& setting : settings)
    result.changes.push_back({with_warnings(setting, warnings), setting.locations});
  return result;
}

}  // namespace sverify

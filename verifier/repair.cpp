#include "verifier/repair.h"

#include <algorithm>

#include "policies/watch.h"
#include "verifier/finding.h"

namespace sverify {
namespace {

struct Trial {
  std::optional<Fix> fix;
  std::optional<Remedy> follow_up;  // for the fault that it uncovered
};

LadderOptions verifying_options(const Ladder& ladder, const Violation& violation,
                                const std::string& name) {
  LadderOptions options = ladder.options;
  options.threads = 1;
  options.name = name;
  options.verifying = true;
  options.mended_cause =
      Ladder::cause_key(*ladder.properties[violation.property], violation.suspect->cause);
  // A new note is the price of many a fix, and fails nothing.
  options.least_severity = std::max(make_finding(ladder, violation).severity, Severity::Warning);
  for (const Violation& known : ladder.violations) {
    if (&known != &violation)
      options.known_causes.insert(
          Ladder::cause_key(*ladder.properties[known.property], known.suspect->cause));
  }
  return options;
}

// Only a property that is proved as a whole is called so.
PropertyResult result_after(const Ladder& mended, const std::string& property) {
  const std::vector<PropertyResult> results = make_results(mended);
  PropertyResult result = *std::ranges::find(results, property, &PropertyResult::property);
  const bool holds = result.verdict == Verdict::Proved || result.verdict == Verdict::NotApplicable;
  result.verdict = holds ? Verdict::Proved : Verdict::Bounded;
  return result;
}

std::optional<EditedSite> edited(const Site& site, const Remedy& remedy) {
  try {
    return apply_edits(site, remedy.edits);
  } catch (const InputError&) {
    return std::nullopt;  // this release has no such setting, or the site is not in editable form
  }
}

Trial try_remedy(const Ladder& ladder, const Violation& violation, const Remedy& remedy,
                 Budget& budget, const std::string& name) {
  const Property& property = *ladder.properties[violation.property];
  const std::optional<EditedSite> copy = edited(ladder.inquiry.given, remedy);
  if (!copy || budget.spent()) return {};
  const Ladder mended(copy->site, ladder.properties, budget,
                      verifying_options(ladder, violation, name));
  const auto undecided = [](const Rung& rung) {
    return rung.proof_undecided || rung.out_of_budget;
  };
  if (undecided(mended.rungs[violation.property]) || budget.spent()) return {};

  for (const Violation& left : mended.violations) {
    const Property& other = *mended.properties[left.property];
    if (Ladder::cause_key(other, left.suspect->cause) == mended.options.mended_cause) return {};
    const std::vector<Remedy> next =
        other.remedies(mended.inquiry, left.evidence(mended.inquiry.site));
    return {.follow_up = next.empty() ? std::nullopt : std::optional(next.front())};
  }

  Watched rerun =
      watch(property, mended.inquiry.site, violation.confirmed.trace, {.explain = true});
  if (rerun.harm) return {};
  const PropertyResult after = result_after(mended, property.id());
  return {Fix{.summary = remedy.summary,
              .cost = remedy.cost,
              .verdict = after.verdict,
              .assumptions = after.assumptions,
              .patch = copy->patch,
              .commands = copy->commands,
              .timeline = std::make_shared<Timeline>(std::move(rerun.timeline))}};
}

Remedy combined(Remedy first, const Remedy& second) {
  first.summary += ", and " + second.summary;
  first.cost += "; " + second.cost;
  first.edits.insert(first.edits.end(), second.edits.begin(), second.edits.end());
  return first;
}

}  // namespace

std::vector<Fix> repair(const Ladder& ladder, const Violation& violation, Budget& budget) {
  const Property& property = *ladder.properties[violation.property];
  const std::string prefix = "fix-" + std::to_string(&violation - ladder.violations.data()) + "-";
  if (!unsaved_settings(ladder.inquiry.given).empty()) return {};
  int serial = 0;
  for (const Remedy& remedy :
       property.remedies(ladder.inquiry, violation.evidence(ladder.inquiry.site))) {
    Trial trial = try_remedy(ladder, violation, remedy, budget, prefix + std::to_string(++serial));
    if (trial.follow_up)
      trial = try_remedy(ladder, violation, combined(remedy, *trial.follow_up), budget,
                         prefix + std::to_string(++serial));
    if (trial.fix) return {*trial.fix};
  }
  return {};
}

}  // namespace sverify

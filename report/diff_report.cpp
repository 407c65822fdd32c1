#include "report/diff_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/strings.h"
#include "report/check_json.h"
#include "report/html.h"
#include "report/junit.h"
#include "report/layout.h"
#include "report/markdown.h"
#include "report/printable.h"
#include "report/queue_json.h"
#include "report/queue_report.h"
#include "report/sarif.h"
#include "report/scheduler_json.h"
#include "report/wording.h"

namespace sverify {
namespace {

constexpr std::size_t kFindingLines = 50;
constexpr std::size_t kMostSettings = 15;

// No finding, so it fails nothing; but the change has cost a guarantee.
std::string lost_proofs(const DiffResult& result) {
  NameList names;
  for (const PropertyResult& now : result.after.results) {
    const auto& old = result.before.results;
    const auto then = std::ranges::find(old, now.property, &PropertyResult::property);
    if (then != old.end() && then->verdict == Verdict::Proved &&
        (now.verdict == Verdict::Bounded || now.verdict == Verdict::Unknown))
      names.push_back(printable(now.property));
  }
  return names.empty() ? "" : "; no longer proved: " + join(names, ", ");
}

std::string summary(const DiffResult& result) {
  const char* remark = result.after.interrupted                ? "; the check was cut short"
                       : !refusals(*result.after.site).empty() ? "; slurmctld would not start"
                       : result.changes.empty() ? "; no setting that bears on scheduling changed"
                                                : "";
  return fmt::format("{} added, {} removed, {} kept{}{}", result.added.size(),
                     result.removed.size(), result.kept.size(), remark, lost_proofs(result));
}

std::string change_line(const Change& change) {
  return printable(change.message) +
         (change.locations.empty() ? "" : " (" + place_of(change.locations.front()) + ")");
}

// Jobs are quoted with backticks, which only a name that holds one leaves unpaired.
std::string change_markdown(const Change& change) {
  const std::string line = change_line(change);
  if (!change.job || std::ranges::count(line, '`') % 2 != 0) return markdown_text(line);
  std::string text;
  bool is_code = false;
  for (const std::string_view part : split(line, '`')) {
    if (!part.empty()) text += (is_code ? markdown_code : markdown_text)(std::string(part));
    is_code = !is_code;
  }
  return text;
}

std::string changes_text(const DiffResult& result, bool with_job, const TextOptions& options) {
  std::string text;
  std::size_t count = 0;
  for (const Change& change : result.changes) {
    if (change.job.has_value() != with_job ||
        (++count > kMostSettings && !options.verbose && !with_job))
      continue;
    const std::string line =
        options.verbose ? change_line(change) : shorten(change_line(change), 3 * kColumns);
    text += "  - " + join(wrap(line, kColumns - 4), "\n    ") + "\n";
  }
  if (!with_job && !options.verbose && count > kMostSettings)
    text += fmt::format("  and {} more (--verbose)\n", count - kMostSettings);
  return text;
}

std::string ids_text(const std::vector<Finding>& findings) {
  std::string text;
  for (const Finding& finding : findings)
    text += fmt::format("  - {}: {}  [{}]\n", to_string(finding.severity),
                        printable(finding.message), printable(finding.id));
  return text;
}

// The caveats of a diff leave out the refusals, which head it, and the fixes that it does not show.
CheckResult without_told(const DiffResult& result) {
  CheckResult rest = result.after;
  const auto site = std::make_shared<Site>(*rest.site);
  site->warnings.clear();
  rest.site = site;
  rest.findings = result.added;
  return rest;
}

Json findings_json(const std::vector<Finding>& findings, const CheckResult& side) {
  Json array = Json::array();
  for (const Finding& finding : findings) array.push_back(to_json(finding, *side.site));
  return array;
}

}  // namespace

std::string diff_text(const DiffResult& result, const TextOptions& options) {
  std::string text;
  for (const auto& [label, side] :
       {std::pair("old", &result.before), std::pair("new", &result.after)})
    text += paragraph(label,
                      files_text(*side, options.verbose) + "; " +
                          vocabulary_of(*side->site).scheduler(*side->site),
                      options.style, Ink::Dim);
  if (const std::string note = confirmation_text(*result.after.site); !note.empty())
    text += paragraph("note", note, options.style, Ink::Dim);
  const auto section = [&](const std::string& heading, const std::string& body) {
    if (!body.empty())
      text += "\n" + (heading.empty() ? "" : options.style.paint(Ink::Bold, heading) + "\n") + body;
  };
  std::string refused;
  for (const Diagnostic& refusal : refusals(*result.after.site))
    refused +=
        paragraph("error", refusal_text(*result.after.site, refusal), options.style, Ink::Red);
  section("", refused);
  section("Added by this change", findings_text(result.added, options, kFindingLines));
  section("Removed by this change", ids_text(result.removed));
  if (result.queue) section("", queue_text(*result.queue, options));
  section("For users", changes_text(result, true, options));
  section("Settings", changes_text(result, false, options));
  if (options.verbose) section("Kept", ids_text(result.kept));
  section("", caveats_text(without_told(result), options));
  section("", options.style.paint(Ink::Bold, summary(result)) + "\n" +
                  verdict_line(result.after, options.style));
  return text;
}

std::string diff_markdown(const DiffResult& result) {
  std::string text = "## sverify diff: " + markdown_text(summary(result)) + "\n\n";
  // Whoever reads a pull request does not see standard error.
  const Site& after = *result.after.site;
  std::vector<Diagnostic> warnings = new_warnings(*result.before.site, after);
  warnings.insert(warnings.end(), result.after.warnings.begin(), result.after.warnings.end());
  for (const Diagnostic& each : warnings) {
    const bool stops = each.level == Diagnostic::Level::Error;
    text += stops ? "**error:** " + markdown_text(refusal_text(after, each))
                  : "**warning:** " +
                        markdown_text(place_of({each.file, each.line}) + ": " + each.problem);
    text += "\n\n";
  }
  text += findings_markdown(result.added);
  if (!result.removed.empty()) text += "### Removed\n\n";
  for (const Finding& finding : result.removed)
    text += fmt::format("- {} {}\n", markdown_text(finding.message), markdown_code(finding.id));
  if (result.queue) text += queue_markdown(*result.queue);
  for (const bool with_job : {true, false}) {
    std::string items;
    for (const Change& change : result.changes) {
      if (change.job.has_value() == with_job) items += "- " + change_markdown(change) + "\n";
    }
    if (!items.empty()) text += (with_job ? "\n### For users\n\n" : "\n### Settings\n\n") + items;
  }
  return text + "\n### Verdicts after the change\n\n" + verdicts_markdown(without_told(result));
}

std::string diff_json(const DiffResult& result) {
  Json changes = Json::array();
  for (const Change& change : result.changes) {
    changes.push_back({{"message", change.message},
                       {"locations", to_json(change.locations)},
                       {"job", change.job ? to_json(*change.job) : Json()}});
  }
  Json refused = Json::array();
  for (const Diagnostic& refusal : refusals(*result.after.site))
    refused.push_back(
        {{"file", refusal.file}, {"line", refusal.line}, {"message", refusal.problem}});
  return dump_json(naming_scheduler(*result.after.site,
                                    {{"schema", 1},
                                     {"old_slurm_version", to_string(result.before.site->release)},
                                     {"slurm_version", to_string(result.after.site->release)},
                                     {"interrupted", result.after.interrupted},
                                     {"added", findings_json(result.added, result.after)},
                                     {"removed", findings_json(result.removed, result.before)},
                                     {"kept", findings_json(result.kept, result.after)},
                                     {"changes", changes},
                                     {"queue", result.queue ? to_json(*result.queue) : Json()},
                                     {"refusals", refused},
                                     {"results", results_json(result.after)}}));
}

// Only what the change adds is annotated on its lines.
std::string diff_sarif(const DiffResult& result) {
  std::vector<SarifFinding> findings;
  for (const Finding& finding : result.added) findings.push_back({&finding, "new"});
  std::vector<SarifRemark> remarks;
  for (const Change& change : result.changes) {
    if (change.job && !change.locations.empty())
      remarks.push_back({"change", change.message, change.locations});
  }
  return sarif_log(result.after, findings, remarks);
}

std::string diff_junit(const DiffResult& result, const Gate& gate) {
  std::string remarks = summary(result) + "\n";
  for (const Change& change : result.changes) remarks += change_line(change) + "\n";
  return junit_suite("sverify diff", result.after, result.added, gate, remarks);
}

std::string diff_html(const DiffResult& result) {
  HtmlSection changes{.heading = "Changes"};
  for (const JobEffect& effect : result.queue.value_or(QueueEffects()).effects)
    changes.remarks.push_back({effect_sentence(effect), effect.locations});
  for (const Change& change : result.changes)
    changes.remarks.push_back({change.message, change.locations});
  return findings_html(
      "sverify diff: " + summary(result), result.after,
      {{"Added", &result.added}, changes, {"Removed", &result.removed}, {"Kept", &result.kept}});
}

}  // namespace sverify

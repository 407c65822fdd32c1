#include "report/sarif.h"

#include <fmt/core.h>

#include <cctype>
#include <filesystem>

#include "report/check_json.h"
#include "report/check_report.h"
#include "report/scheduler_json.h"
#include "report/story.h"
#include "report/wording.h"

namespace sverify {
namespace {

namespace fs = std::filesystem;

// Code scanning finds a file by its path from the checkout, which is where CI runs us.
std::string uri_of(const Site& site, const std::string& file) {
  const fs::path absolute = (fs::current_path() / site.folder / file).lexically_normal();
  const fs::path relative = absolute.lexically_relative(fs::current_path());
  const bool outside = relative.empty() || *relative.begin() == "..";
  std::string uri = outside ? "file://" : "";
  for (const unsigned char byte : (outside ? absolute : relative).string()) {
    const bool plain =
        std::isalnum(byte) != 0 || std::string_view("/-._~").find(byte) != std::string::npos;
    uri += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

// In SARIF, square brackets make a link and braces a placeholder.
Json message(const std::string& text) {
  std::string escaped;
  for (char letter : text) {
    if (letter == '{' || letter == '}') escaped += letter;
    if (letter == '[' || letter == ']') escaped += '\\';
    escaped += letter;
  }
  return {{"text", escaped}};
}

Json location_json(const Site& site, const Location& location) {
  Json physical{{"artifactLocation", {{"uri", uri_of(site, location.file)}}},
                {"region", {{"startLine", std::max(1, location.line)}}}};
  Json json{{"physicalLocation", physical}};
  if (!location.setting.empty()) {
    json["message"] = message(printable(location.setting) + (location.absent ? " is not set" : ""));
  }
  return json;
}

// An annotation sits on one line; the other blamed lines are related to it.
void locate(Json& result, const Site& site, std::vector<Location> locations) {
  std::erase_if(locations, [](const Location& location) { return location.file.empty(); });
  if (locations.empty() && !site.files.empty()) locations.push_back({.file = site.files.front()});
  for (std::size_t index = 0; index < locations.size(); ++index) {
    Json location = location_json(site, locations[index]);
    if (index > 0) location["id"] = index;
    result[index == 0 ? "locations" : "relatedLocations"].push_back(location);
  }
}

std::string rule_of(const Finding& finding) { return finding.property + "/" + finding.cause; }

std::string summary(const Finding& finding) {
  std::vector<std::string> lines{printable(finding.message) + ".", why_text(finding)};
  if (const std::string example = synopsis(finding); !example.empty())
    lines.push_back("Trace: " + example);
  if (!finding.condition.empty()) lines.push_back("Condition: " + printable(finding.condition));
  for (const Fix& fix : finding.fixes) lines.push_back("Fix: " + fix_text(fix));
  lines.push_back("See: " + explain_command(finding));
  return join(lines, "\n");
}

Json finding_json(const Site& site, const SarifFinding& entry) {
  const Finding& finding = *entry.finding;
  Json result{{"ruleId", rule_of(finding)},
              {"level", to_string(finding.severity)},
              {"message", message(summary(finding))},
              {"partialFingerprints", {{"findingId/v1", finding.id}}},
              {"properties",
               {{"id", finding.id}, {"property", finding.property}, {"cause", finding.cause}}}};
  locate(result, site, finding.locations);
  if (!entry.baseline_state.empty()) result["baselineState"] = entry.baseline_state;
  if (finding.accepted) {
    result["suppressions"].push_back(
        {{"kind", "external"}, {"status", "accepted"}, {"justification", *finding.accepted}});
  }
  return result;
}

Json invocation_json(const CheckResult& result) {
  Json notes = Json::array();
  if (const std::string text = confirmation_text(*result.site); !text.empty())
    notes.push_back({{"level", "note"}, {"message", message(text)}});
  for (const Caveat& caveat : caveats_of(result, false)) {
    const std::string commands = caveat.commands.empty() ? "" : " " + join(caveat.commands, "; ");
    notes.push_back(
        {{"level", "note"}, {"message", message(caveat.label + ": " + caveat.text + commands)}});
  }
  const bool cut_short = std::ranges::any_of(result.results, &PropertyResult::out_of_budget);
  return {{"executionSuccessful", !result.interrupted && !cut_short},
          {"toolExecutionNotifications", notes}};
}

}  // namespace

std::string sarif_log(const CheckResult& result, const std::vector<SarifFinding>& findings,
                      const std::vector<SarifRemark>& remarks) {
  const Site& site = *result.site;
  std::map<std::string, Json> rules;
  Json results = Json::array();
  for (const SarifFinding& entry : findings) {
    const Finding& finding = *entry.finding;
    rules[rule_of(finding)] = {
        {"id", rule_of(finding)},
        {"shortDescription", message(printable(finding.property + ": " + finding.cause))},
        {"help", message("Run `" + explain_command(finding) + "`.")}};
    results.push_back(finding_json(site, entry));
  }
  for (const SarifRemark& remark : remarks) {
    rules[remark.rule] = {{"id", remark.rule}};
    results.push_back({{"ruleId", remark.rule},
                       {"level", "note"},
                       {"message", message(printable(remark.message))}});
    locate(results.back(), site, remark.locations);
  }
  for (const Diagnostic& refusal : refusals(site)) {
    rules["stops-slurmctld"] = {{"id", "stops-slurmctld"}};
    results.push_back({{"ruleId", "stops-slurmctld"},
                       {"level", "error"},
                       {"message", message(refusal_text(site, refusal))}});
    locate(results.back(), site, {{(fs::current_path() / refusal.file).string(), refusal.line}});
  }
  Json driver{{"name", "sverify"}, {"version", SVERIFY_VERSION}, {"rules", Json::array()}};
  for (const auto& [id, rule] : rules) driver["rules"].push_back(rule);

  const Json run{{"tool", {{"driver", driver}}},
                 {"invocations", Json::array({invocation_json(result)})},
                 {"results", results},
                 {"properties", naming_scheduler(site, {{"slurm_version", to_string(site.release)},
                                                        {"files", site.files},
                                                        {"verdicts", results_json(result)}})}};
  return dump_json({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                    {"version", "2.1.0"},
                    {"runs", Json::array({run})}});
}

std::string sarif_report(const CheckResult& result) {
  std::vector<SarifFinding> findings;
  for (const Finding& finding : result.findings) findings.push_back({&finding});
  return sarif_log(result, findings);
}

}  // namespace sverify

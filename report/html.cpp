#include "report/html.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/check_report.h"
#include "report/embedded.h"
#include "report/page_run.h"
#include "report/story.h"
#include "report/wording.h"

namespace sverify {
namespace {

// Users' text reaches the page only as JSON with no '<' in it, and the scripts set it as text.
std::string page(const Json& data) {
  std::string json;
  for (char letter : dump_json(data, -1))
    json += letter == '<' ? "\\u003c" : std::string(1, letter);
  const auto file = [](const std::string& name) {
    return embedded_files().at("report/page/" + name);
  };
  std::string script;
  for (const char* name : {"common.js", "chart.js", "state.js", "player.js", "page.js"})
    script += file(name);
  return fmt::format(fmt::runtime(file("page.html")), fmt::arg("style", file("page.css")),
                     fmt::arg("data", json), fmt::arg("script", script));
}

Json lines_json(const std::vector<Location>& locations) {
  Json lines = Json::array();
  for (const BlamedLine& line : blamed_lines(locations, 2 * kColumns)) {
    lines.push_back({{"place", line.place}, {"text", line.text}, {"absent", line.absent}});
  }
  return lines;
}

Json story_json(const Story& story) {
  Json rows = Json::array();
  for (const StoryRow& row : story.rows) {
    rows.push_back({{"cells", {row.time, row.user, row.event, row.usage, row.victim}},
                    {"loop", row.in_loop},
                    {"victim", row.by_victim}});
  }
  return {{"headings", {"time", "user", "event", story.usage_heading, story.victim_heading}},
          {"rows", rows}};
}

// `label` is for the menu, and `detail` follows it in the heading.
void add_run(const Finding& finding, const Timeline& timeline, const std::string& label,
             const std::string& detail, Json& runs) {
  if (!finding.site || timeline.jobs.empty()) return;
  Json run = page_run(finding, timeline);
  run["label"] = printable(label);
  run["detail"] = printable(detail);
  if (const auto& loop = finding.trace.loop; loop && runs.empty())
    run["loop"] = {{"start", loop->start}, {"period", loop->period}};
  runs.push_back(std::move(run));
}

Json runs_json(const Finding& finding) {
  Json runs = Json::array();
  add_run(finding, finding.timeline, "What happens", "", runs);
  if (!finding.trace.culprits.empty())
    add_run(finding, finding.without_culprits, "Without the culprits", "", runs);
  for (std::size_t index = 0; index < finding.fixes.size(); ++index) {
    const Fix& fix = finding.fixes[index];
    const std::string label =
        finding.fixes.size() == 1 ? "With the fix" : fmt::format("With fix {}", index + 1);
    if (fix.timeline) add_run(finding, *fix.timeline, label, fix.summary, runs);
  }
  return runs;
}

Json finding_json(const Finding& finding) {
  Json fixes = Json::array();
  for (const Fix& fix : finding.fixes) {
    fixes.push_back({{"text", fix_text(fix)}, {"patch", fix.patch + join(fix.commands, "\n")}});
  }
  return {{"id", printable(finding.id)},
          {"severity", finding.accepted ? "accepted" : to_string(finding.severity)},
          {"message", printable(finding.message)},
          {"lines", lines_json(finding.locations)},
          {"why", why_text(finding)},
          {"condition", printable(finding.condition)},
          {"accepted", printable(finding.accepted.value_or(""))},
          {"fixes", fixes},
          {"explain", explain_command(finding)},
          {"story", story_json(tell(finding, 16))},
          {"runs", runs_json(finding)}};
}

Json section_json(const HtmlSection& section) {
  Json findings = Json::array();
  if (section.findings != nullptr) {
    for (const Finding& finding : *section.findings) findings.push_back(finding_json(finding));
  }
  Json remarks = Json::array();
  for (const HtmlRemark& remark : section.remarks) {
    remarks.push_back(
        {{"message", printable(remark.message)}, {"lines", lines_json(remark.locations)}});
  }
  return {{"heading", printable(section.heading)}, {"findings", findings}, {"remarks", remarks}};
}

}  // namespace

std::string findings_html(const std::string& title, const CheckResult& result,
                          const std::vector<HtmlSection>& sections) {
  Json data{{"title", printable(title)},
            {"about", {files_text(result, false), release_text(*result.site)}}};
  for (const char* list : {"sections", "verdicts", "caveats"}) data[list] = Json::array();
  for (const HtmlSection& section : sections) data["sections"].push_back(section_json(section));
  for (const Tally& entry : tally(result)) {
    data["verdicts"].push_back(
        {{"verdict", entry.only_notes ? "note" : to_string(entry.verdict)}, {"text", entry.text}});
  }
  for (const Caveat& caveat : caveats_of(result, true)) {
    data["caveats"].push_back(
        {{"label", caveat.label}, {"text", caveat.text}, {"commands", caveat.commands}});
  }
  return page(data);
}

std::string html_report(const CheckResult& result) {
  return findings_html("sverify check", result, {{.findings = &result.findings}});
}

std::string simulation_html(const std::vector<std::string>& about, const Trace& trace,
                            std::vector<Simulation> simulations) {
  Json runs = Json::array();
  for (Simulation& each : simulations) {
    const Finding run{.site = std::make_shared<const Site>(std::move(each.site)),
                      .trace = trace,
                      .timeline = std::move(each.timeline)};
    add_run(run, run.timeline, each.label, "", runs);
  }
  return page({{"title", "sverify simulate"}, {"about", about}, {"runs", std::move(runs)}});
}

}  // namespace sverify

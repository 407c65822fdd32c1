#include "report/markdown.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/check_report.h"
#include "report/patch_lines.h"
#include "report/story_table.h"
#include "report/wording.h"

namespace sverify {
namespace {

// A run of backticks that the text does not hold.
std::string fence_for(const std::string& text, std::size_t least) {
  std::string fence(least, '`');
  while (text.find(fence) != std::string::npos) fence += '`';
  return fence;
}

std::string code_block(const std::string& language, const std::string& text) {
  std::string lines;
  for (const std::string& line : patch_lines(text)) lines += line + "\n";
  return fmt::format("{0}{1}\n{2}{0}\n\n", fence_for(lines, 3), language, lines);
}

std::string field(const std::string& label, const std::string& text) {
  return text.empty() ? "" : fmt::format("**{}:** {}\n\n", label, markdown_text(text));
}

std::string folded(const std::string& summary, const std::string& body) {
  return body.empty()
             ? ""
             : fmt::format("<details><summary>{}</summary>\n\n{}</details>\n\n", summary, body);
}

std::string section(const Finding& finding) {
  std::string text =
      fmt::format("### {}: {}\n\n{}", to_string(finding.severity), markdown_text(finding.message),
                  locations_markdown(finding.locations));
  if (const Story story = tell(finding, 12); !story.rows.empty()) {
    text += code_block("text", story_table(story, {}, kColumns));
  }
  text += field("Why", why_text(finding)) + field("Condition", finding.condition);
  for (const Fix& fix : finding.fixes) {
    text += field("Fix", fix_text(fix));
    text += folded("Patch",
                   (fix.patch.empty() ? "" : code_block("diff", fix.patch)) +
                       (fix.commands.empty() ? "" : code_block("sh", join(fix.commands, "\n"))));
    std::string assumed;
    for (const std::string& each : fix.assumptions) assumed += "- " + markdown_text(each) + "\n";
    text += folded("Assumptions", assumed.empty() ? "" : assumed + "\n");
  }
  return text + markdown_code(finding.id) + " · " + markdown_code(explain_command(finding)) +
         "\n\n";
}

std::string item(const Finding& finding) {
  std::string text = fmt::format("- **{}:** {}", finding.accepted ? "accepted" : "note",
                                 markdown_text(finding.message));
  if (finding.accepted) text += " (" + markdown_text(*finding.accepted) + ")";
  if (!finding.locations.empty()) text += " " + markdown_code(place_of(finding.locations.front()));
  return text + "\n";
}

std::string counts(const std::vector<Finding>& findings) {
  std::vector<std::string> parts;
  for (Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
    const Count count = std::ranges::count_if(
        findings, [&](const Finding& each) { return each.severity == severity && !each.accepted; });
    if (count > 0) parts.push_back(plural(count, to_string(severity)));
  }
  if (!parts.empty()) return listed(parts);
  return findings.empty() ? "no findings" : "only accepted findings";
}

}  // namespace

std::string markdown_text(const std::string& text) {
  std::string escaped;
  for (char letter : printable(text)) {
    if (std::string_view("\\`*_[]<>&|~#$!").find(letter) != std::string::npos) escaped += '\\';
    escaped += letter;
    if (letter == '@') escaped += "&#8203;";  // a backslash does not stop a mention
  }
  return escaped;
}

std::string markdown_code(const std::string& text) {
  const std::string fence = fence_for(text, 1);
  const char* space = fence.size() > 1 ? " " : "";
  return fence + space + printable(text) + space + fence;
}

std::string locations_markdown(const std::vector<Location>& locations) {
  std::string text;
  for (const BlamedLine& line : blamed_lines(locations, kColumns)) {
    text += "- " + markdown_code(line.place);
    if (!line.text.empty()) text += " " + markdown_code(line.text);
    if (!line.absent.empty()) text += " (" + markdown_text(line.absent) + ")";
    text += '\n';
  }
  return text.empty() ? text : text + '\n';
}

std::string findings_markdown(const std::vector<Finding>& findings) {
  std::string sections;
  std::string items;
  for (const Finding& finding : findings) {
    if (finding.severity == Severity::Note || finding.accepted) {
      items += item(finding);
    } else {
      sections += section(finding);
    }
  }
  return items.empty() ? sections : sections + "### Notes\n\n" + items + "\n";
}

std::string verdicts_markdown(const CheckResult& result) {
  std::string text = "| property | verdict | |\n|---|---|---|\n";
  for (const PropertyResult& each : result.results) {
    text += fmt::format("| {0} | {1}{2}{1} | {3} |\n", markdown_text(each.property),
                        each.verdict == Verdict::Violated ? "**" : "", to_string(each.verdict),
                        markdown_text(each.detail));
  }
  text += fmt::format("\n- {}\n- {}\n", markdown_text(files_text(result, false)),
                      markdown_text(release_text(*result.site)));
  for (const Caveat& caveat : caveats_of(result, false)) {
    text += fmt::format("- {}: {}", caveat.label, markdown_text(caveat.text));
    for (const std::string& command : caveat.commands) text += " " + markdown_code(command);
    text += '\n';
  }
  return text + '\n';
}

std::string markdown_report(const CheckResult& result) {
  const bool cut_short =
      result.interrupted || std::ranges::any_of(result.results, &PropertyResult::out_of_budget);
  return fmt::format("## sverify check: {}{}\n\n{}### Verdicts\n\n{}", counts(result.findings),
                     !refusals(*result.site).empty() ? ", and slurmctld would not start"
                     : cut_short                     ? " so far (the check was cut short)"
                                                     : "",
                     findings_markdown(result.findings), verdicts_markdown(result));
}

}  // namespace sverify

#include "report/text.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/chart.h"
#include "report/patch_lines.h"
#include "report/story_table.h"
#include "report/wording.h"

namespace sverify {
namespace {

// Compact has a sentence in place of the table, and Brief has neither.
enum class Form { Brief, Compact, Full };

// A screen and a half.
constexpr std::size_t kReportLines = 75;

std::size_t line_count(const std::string& text) { return std::ranges::count(text, '\n'); }

Ink ink_of(Severity severity) {
  if (severity == Severity::Error) return Ink::Red;
  return severity == Severity::Warning ? Ink::Yellow : Ink::Blue;
}

Ink ink_of(Verdict verdict) {
  if (verdict == Verdict::Violated) return Ink::Red;
  if (verdict == Verdict::Proved) return Ink::Green;
  return verdict == Verdict::NotApplicable ? Ink::Dim : Ink::Yellow;
}

std::string headline(const Finding& finding, const Style& style) {
  const std::string label = finding.accepted ? "accepted" : to_string(finding.severity);
  const std::string indent(label.size() + 2, ' ');
  const std::string id = "[" + printable(finding.id) + "]";
  std::vector<std::string> lines = wrap(printable(finding.message), kColumns - indent.size());
  const bool fits = indent.size() + width_of(lines.back()) + 2 + width_of(id) <= kColumns;
  for (std::string& line : lines) line = style.paint(Ink::Bold, line);
  return style.paint(finding.accepted ? Ink::Dim : ink_of(finding.severity), label + ":") + " " +
         join(lines, "\n" + indent) + (fits ? "  " : "\n" + indent) + style.paint(Ink::Dim, id) +
         "\n";
}

std::string one_line(const Finding& finding, const Style& style) {
  if (finding.accepted) {
    return paragraph("accepted", printable(finding.id + ": " + *finding.accepted), style, Ink::Dim);
  }
  const std::string place = finding.locations.empty() ? "" : place_of(finding.locations[0]) + ": ";
  return style.paint(Ink::Blue, "note:") + " " + place + printable(finding.message) + "  " +
         style.paint(Ink::Dim, "[" + explain_command(finding) + "]") + "\n";
}

std::string patch_text(const std::string& patch, const Style& style) {
  std::string text;
  for (const std::string& line : patch_lines(patch)) {
    const Ink ink = line.starts_with('+')   ? Ink::Green
                    : line.starts_with('-') ? Ink::Red
                                            : Ink::Dim;
    // `patch` takes an indented patch, but for its line on a missing newline.
    text += (line.starts_with('\\') ? "" : "       ") + style.paint(ink, line) + "\n";
  }
  return text;
}

std::string fixes_text(const Finding& finding, Form form, const TextOptions& options) {
  const std::size_t most = options.verbose ? finding.fixes.size() : form == Form::Full ? 3 : 1;
  std::string text;
  for (std::size_t index = 0; index < std::min(most, finding.fixes.size()); ++index) {
    const Fix& fix = finding.fixes[index];
    text += paragraph(index == 0 ? "fix" : " or", fix_text(fix), options.style, Ink::Green, 2);
    if (!options.verbose) continue;
    for (const std::string& command : fix.commands) text += "       " + printable(command) + "\n";
    text += patch_text(fix.patch, options.style);
  }
  return text;
}

// The victim's fate without the culprits gets a line of its own where that costs nothing.
std::string why_lines(const Finding& finding, const Style& style) {
  const std::string flowed = paragraph("why", why_text(finding), style, Ink::Bold, 2);
  const std::string contrast = counterfactual(finding);
  const std::string apart =
      paragraph("why", printable(finding.why), style, Ink::Bold, 2) + "       " + contrast + "\n";
  return !contrast.empty() && line_count(apart) <= line_count(flowed) ? apart : flowed;
}

std::string finding_text(const Finding& finding, Form form, bool with_condition,
                         const TextOptions& options) {
  const Style& style = options.style;

  const auto field = [&](const std::string& label, const std::string& text) {
    return text.empty() ? "" : paragraph(label, text, style, Ink::Bold, 2);
  };

  const std::size_t most = options.verbose ? finding.locations.size() : form == Form::Full ? 6 : 3;
  std::vector<Location> locations = finding.locations;
  if (locations.size() > most + 1) locations.resize(most);
  std::string text = headline(finding, style) + locations_text(locations, style);
  if (const std::size_t hidden = finding.locations.size() - locations.size(); hidden > 0) {
    text += fmt::format("      and {} more settings (--verbose)\n", hidden);
  }
  const Story story = form == Form::Full ? tell(finding, options.verbose ? 60 : 12) : Story{};
  if (story.rows.empty()) {
    if (form != Form::Brief) text += field("how", synopsis(finding));
  } else {
    text += "\n" + story_table(story, style, kColumns) + "\n";
  }
  if (options.chart && !story.rows.empty()) {
    text += chart_text(*finding.site, finding.trace, finding.timeline, style) + "\n";
  }
  text += form == Form::Full ? why_lines(finding, style) : field("why", printable(finding.why));
  if (with_condition) text += field(" if", printable(finding.condition));
  if (finding.accepted) text += field("accepted", printable(*finding.accepted));
  if (finding.replayed) {
    text += field("ran",
                  *finding.replayed ? "real Slurm did the same" : "real Slurm did NOT do the same");
  }
  return text + fixes_text(finding, form, options) + field("see", explain_command(finding));
}

}  // namespace

std::string paragraph(const std::string& label, const std::string& text, const Style& style,
                      Ink ink, std::size_t indent) {
  const std::size_t hang = indent + width_of(label) + 2;
  return std::string(indent, ' ') + style.paint(ink, label + ":") + " " +
         join(wrap(text, kColumns - std::min(hang, kColumns / 2)), "\n" + std::string(hang, ' ')) +
         "\n";
}

std::string locations_text(const std::vector<Location>& locations, const Style& style) {
  constexpr std::size_t kArrow = 6;
  std::string text;
  for (const BlamedLine& line : blamed_lines(locations, kColumns - kArrow)) {
    text += "  " + style.paint(Ink::Blue, "-->") + " " + line.place;
    if (!line.text.empty()) text += "  " + line.text;
    if (!line.absent.empty()) {
      const bool fits = kArrow + width_of(line.place + line.text + line.absent) + 6 <= kColumns;
      text += fits ? "  " : "\n" + std::string(kArrow, ' ');
      text += style.paint(Ink::Yellow, line.text.empty() ? line.absent : "(" + line.absent + ")");
    }
    text += '\n';
  }
  return text;
}

std::string findings_text(const std::vector<Finding>& findings, const TextOptions& options,
                          std::size_t lines) {
  std::vector<const Finding*> told;
  std::string rest;
  for (const Finding& finding : findings) {
    if (options.verbose || (finding.severity != Severity::Note && !finding.accepted)) {
      told.push_back(&finding);
    } else {
      rest += one_line(finding, options.style);
    }
  }
  const bool one_condition = told.size() > 2 && !told.front()->condition.empty() &&
                             std::ranges::all_of(told, [&](const Finding* each) {
                               return each->condition == told.front()->condition;
                             });
  if (one_condition) {
    rest.insert(0, paragraph("if",
                             fmt::format("for all {} above, {}", told.size(),
                                         printable(told.front()->condition)),
                             options.style));
  }

  std::vector<std::string> blocks;
  std::size_t used = line_count(rest);
  for (const Finding* finding : told) {
    const bool full = blocks.empty() || options.verbose || options.chart;
    blocks.push_back(
        finding_text(*finding, full ? Form::Full : Form::Brief, !one_condition, options));
    used += line_count(blocks.back()) + 1;
  }
  for (Form form : {Form::Compact, Form::Full}) {
    for (std::size_t index = 1; index < told.size() && used <= lines; ++index) {
      std::string longer = finding_text(*told[index], form, !one_condition, options);
      if (line_count(longer) <= line_count(blocks[index])) continue;
      used += line_count(longer) - line_count(blocks[index]);
      if (used <= lines) blocks[index] = std::move(longer);
    }
  }
  if (!rest.empty()) blocks.push_back(rest);
  return join(blocks, "\n");
}

std::string caveats_text(const CheckResult& result, const TextOptions& options) {
  std::string text;
  for (const Caveat& caveat : caveats_of(result, options.verbose)) {
    text += paragraph(caveat.label, caveat.text, options.style,
                      caveat.label == "error" ? Ink::Red : Ink::Dim);
    if (caveat.commands.empty()) continue;
    text += std::string(caveat.label.size() + 2, ' ') + join(caveat.commands, "; ") + "\n";
  }
  return text;
}

std::string verdict_line(const CheckResult& result, const Style& style) {
  std::string text;
  std::size_t column = 0;
  for (const Tally& entry : tally(result)) {
    constexpr std::size_t kTimeWidth = 12;
    if (column + width_of(entry.text) + kTimeWidth > kColumns && column > 0) {
      text += '\n';
      column = 0;
    }
    text +=
        (column > 0 ? " · " : "") +
        style.paint(entry.only_notes ? ink_of(Severity::Note) : ink_of(entry.verdict), entry.text);
    column += width_of(entry.text) + (column > 0 ? 3 : 0);
  }
  return text + style.paint(Ink::Dim, fmt::format("   {:.1f} s", result.seconds)) + "\n";
}

std::string text_report(const CheckResult& result, const TextOptions& options) {
  std::string head;
  for (const std::string& sentence :
       {files_text(result, options.verbose), release_text(*result.site)}) {
    head += options.style.paint(Ink::Dim, join(wrap(sentence, kColumns - 2), "\n  ")) + "\n";
  }
  const std::string caveats = caveats_text(result, options);
  const std::string verdicts = verdict_line(result, options.style);
  const std::size_t frame = line_count(head + caveats + verdicts) + 3;
  std::vector<std::string> blocks{
      head, findings_text(result.findings, options, kReportLines - std::min(kReportLines, frame)),
      caveats, verdicts};
  std::erase(blocks, "");
  return join(blocks, "\n");
}

}  // namespace sverify

#include "report/wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "formats/strings.h"
#include "model/duration.h"
#include "report/gate.h"
#include "report/printable.h"
#include "report/story.h"
#include "report/vocabulary.h"

namespace sverify {
namespace {

void add_once(std::vector<std::string>& items, const std::string& item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(item);
}

bool names_any(std::string_view text, const std::vector<std::string>& settings) {
  return std::ranges::any_of(settings, [&](const std::string& setting) {
    return lower(text).find(lower(setting)) != std::string::npos;
  });
}

// Of a list such as SchedulerParameters, only the blamed options.
std::string blamed_options(const std::string& word, const std::vector<std::string>& settings) {
  const std::size_t value = word.find('=') + 1;
  if (word.find(',') == std::string::npos || names_any(word.substr(0, value), settings))
    return word;
  std::vector<std::string> kept;
  for (std::string_view option : split(std::string_view(word).substr(value), ',')) {
    if (names_any(option, settings)) {
      kept.emplace_back(option);
    } else if (kept.empty() || kept.back() != "...") {
      kept.emplace_back("...");
    }
  }
  return word.substr(0, value) + join(kept, ",");
}

// The first words, which name the partition, the nodes or the account, and those that hold the
// settings.
std::string excerpt(const std::string& line, const std::vector<std::string>& settings,
                    std::size_t width) {
  std::vector<std::string> all;
  for (std::string_view word : split(line, ' ')) {
    if (!word.empty()) all.emplace_back(word);
  }
  if (width_of(join(all, " ")) <= width) return join(all, " ");
  std::vector<std::string> kept;
  bool leads = true;
  for (const std::string& word : all) {
    if (leads || names_any(word, settings)) {
      kept.push_back(blamed_options(word, settings));
    } else if (!kept.back().ends_with("...")) {
      kept.emplace_back("...");
    }
    leads = leads && kept.size() < 4 && word.find('=') == std::string::npos;
  }
  return shorten(join(kept, " "), width);
}

std::string fix_verdict(Verdict verdict) {
  switch (verdict) {
    case Verdict::Proved:
      return "proved";
    case Verdict::Bounded:
      return "checked, not proved";
    case Verdict::Violated:
      return "removes this finding, others remain";
    case Verdict::NotApplicable:
      return "the situation can no longer arise";
    case Verdict::Unknown:
      break;
  }
  return "stops this trace, not proved";
}

bool only_notes(const CheckResult& result, const std::string& property) {
  // The findings are gravest first.
  const auto gravest = std::ranges::find(result.findings, property, &Finding::property);
  return gravest != result.findings.end() && gravest->severity == Severity::Note;
}

bool is_claim(const PropertyResult& result) {
  return result.verdict == Verdict::Proved || result.verdict == Verdict::Bounded;
}

std::string not_modelled_text(const NotModelled& setting) {
  return fmt::format("{} ({})", printable(setting.at.setting), place_of(setting.at));
}

// Properties with the same verdict and detail share a paragraph.
void add_details(const CheckResult& result, bool verbose, std::vector<Caveat>& caveats) {
  std::vector<const PropertyResult*> told;
  for (const PropertyResult& first : result.results) {
    const bool undecided = first.verdict == Verdict::Bounded || first.verdict == Verdict::Unknown;
    if (first.detail.empty() || !(undecided || verbose || first.out_of_budget)) continue;
    if (std::ranges::find(told, &first) != told.end()) continue;
    std::vector<std::string> names;
    for (const PropertyResult& other : result.results) {
      if (other.verdict != first.verdict || other.detail != first.detail) continue;
      told.push_back(&other);
      names.push_back(printable(other.property));
    }
    caveats.push_back(
        {to_string(first.verdict), join(names, ", ") + ": " + printable(first.detail)});
  }
}

// "exact-estimates"; all of a text that begins with no name.
std::string name_of(const std::string& assumption) {
  const std::size_t colon = assumption.find(": ");
  return colon > assumption.find(' ') ? assumption : assumption.substr(0, colon);
}

// By name, but in full where it hides a weakness that --strict would show.
void add_assumptions(const CheckResult& result, bool verbose, std::vector<Caveat>& caveats) {
  std::vector<std::string> names;
  std::vector<std::string> spelt;
  const auto add = [&](const std::vector<std::string>& assumptions) {
    for (const std::string& text : assumptions) {
      if (verbose || name_of(text) == text || text.find("--strict") != std::string::npos) {
        add_once(spelt, printable(text));
      } else {
        add_once(names, printable(name_of(text)));
      }
    }
  };
  for (const PropertyResult& each : result.results) {
    if (is_claim(each)) add(each.assumptions);
  }
  for (const Finding& finding : result.findings) {
    if (!verbose && (finding.severity == Severity::Note || finding.accepted)) continue;
    for (const Fix& fix : finding.fixes) add(fix.assumptions);
  }
  for (const std::string& text : spelt) caveats.push_back({"assumed", text});
  if (!names.empty())
    caveats.push_back({"assumed", join(names, ", ") + " (--verbose spells them out)"});
}

// Each setting once, however many lines have it; submit plugins first.
void add_not_modelled(const Site& site, bool verbose, std::vector<Caveat>& caveats) {
  constexpr std::size_t kNamed = 4;
  std::vector<NotModelled> settings = site.not_modelled;
  std::ranges::stable_partition(settings, &NotModelled::rewrites_requests);
  std::map<std::string, std::vector<std::string>> places;
  const auto key_of = [&](const NotModelled& each) {
    return lower(each.at.setting) + (verbose ? each.effect : "");
  };
  for (const NotModelled& each : settings) add_once(places[key_of(each)], place_of(each.at));

  std::vector<std::string> texts;
  for (const NotModelled& each : settings) {
    const auto lines = places.extract(key_of(each));
    if (lines.empty()) continue;
    texts.push_back(fmt::format("{} ({})", printable(each.at.setting),
                                listed(lines.mapped(), verbose ? lines.mapped().size() : 1)));
    if (verbose) caveats.push_back({"not modelled", texts.back() + ": " + printable(each.effect)});
  }
  if (!verbose && !texts.empty()) caveats.push_back({"not modelled", listed(texts, kNamed)});
}

}  // namespace

std::string place_of(const Location& location) {
  return printable(location.line > 0 ? fmt::format("{}:{}", location.file, location.line)
                                     : location.file);
}

std::vector<BlamedLine> blamed_lines(const std::vector<Location>& locations, std::size_t width) {
  std::vector<std::string> places;
  for (const Location& location : locations) add_once(places, place_of(location));
  std::vector<BlamedLine> lines;
  for (const std::string& place : places) {
    std::string text;
    std::vector<std::string> written;
    std::vector<std::string> absent;
    for (const Location& location : locations) {
      if (place_of(location) != place) continue;
      add_once(location.absent ? absent : written, printable(location.setting));
      if (text.empty() || !location.absent) text = printable(location.text);
    }
    const std::size_t room = std::max(width - std::min(width, width_of(place) + 2), width / 2);
    text = excerpt(text, written, room);
    std::erase_if(written, [&](const std::string& setting) {
      return lower(text).find(lower(setting)) != std::string::npos;
    });
    if (!written.empty()) text += (text.empty() ? "(" : " (") + join(written, ", ") + ")";
    lines.push_back({place, text, ""});
    if (!absent.empty()) {
      lines.back().absent = listed(absent) + (absent.size() == 1 ? " is not set" : " are not set");
    }
  }
  return lines;
}

std::string why_text(const Finding& finding) {
  std::string text = printable(finding.why);
  if (!text.empty() && !text.ends_with('.')) text += '.';
  const std::string contrast = counterfactual(finding);
  return text + (text.empty() || contrast.empty() ? "" : " ") + contrast;
}

std::string fix_text(const Fix& fix) {
  std::vector<std::string> names;
  for (const std::string& assumption : fix.assumptions) names.push_back(name_of(assumption));
  return printable(fmt::format("{} ({}{}{})", fix.summary, fix_verdict(fix.verdict),
                               fix.cost.empty() ? "" : "; cost: " + fix.cost,
                               names.empty() ? "" : "; assumes " + join(names, ", ")));
}

std::string explain_command(const Finding& finding) {
  return "sverify explain " +
         printable(shell_word(finding.cause.empty() ? finding.property : finding.cause));
}

std::string files_text(const CheckResult& result, bool verbose) {
  constexpr std::size_t kNamed = 6;
  const Site& site = *result.site;
  std::string text = "read " + listed(site.files, verbose ? site.files.size() : kNamed);
  if (!site.folder.empty() && site.folder != ".") text += " in " + site.folder;
  if (!result.policy_file.empty()) text += ", and the policy " + result.policy_file;
  return printable(
      fmt::format("{}: {}, {}", text, plural(site.node_count(), "node"), partitions_text(site)));
}

std::string release_text(const Site& site) {
  const std::string confirmation = confirmation_text(site);
  return printable(vocabulary_of(site).scheduler(site) +
                   (site.release_reason.empty() ? "" : ", " + site.release_reason) +
                   (confirmation.empty() ? "" : "; " + confirmation));
}

std::string refusal_text(const Site& site, const Diagnostic& refusal) {
  return fmt::format("slurmctld {} would not start: {}: {}", to_string(site.release),
                     place_of({refusal.file, refusal.line}), printable(refusal.problem));
}

std::string missing_accounting(const Site& site) { return vocabulary_of(site).missing(site); }

std::vector<std::string> export_commands(const Site& site) {
  if (missing_accounting(site).empty()) return {};
  return vocabulary_of(site).export_commands(site);
}

std::vector<std::string> assumptions_of(const Site& site, const PropertyResult& result) {
  std::vector<std::string> assumptions = result.assumptions;
  if (!is_claim(result)) return assumptions;
  for (const NotModelled& setting : site.not_modelled) {
    add_once(assumptions, "not modelled: " + not_modelled_text(setting) + ": " + setting.effect);
  }
  for (const Location& cell : site.accounting.unknown_values) {
    add_once(assumptions,
             fmt::format("cut short, so unknown: {} ({})", cell.setting, place_of(cell)));
  }
  if (std::string missing = missing_accounting(site); !missing.empty()) {
    assumptions.push_back(std::move(missing));
  }
  return assumptions;
}

std::vector<Caveat> caveats_of(const CheckResult& result, bool verbose) {
  const Site& site = *result.site;
  std::vector<Caveat> caveats;
  for (const Diagnostic& refusal : refusals(site)) {
    caveats.push_back({"error", refusal_text(site, refusal)});
  }
  if (result.interrupted)
    caveats.push_back({"interrupted", "the check is incomplete, so it cannot pass"});
  for (const PropertyResult& each : result.results) {
    if (!each.best_bound) continue;
    caveats.push_back({"best bound", printable(each.property) + ": starts within " +
                                         spoken_time(*each.best_bound)});
  }
  add_details(result, verbose, caveats);
  add_assumptions(result, verbose, caveats);
  add_not_modelled(site, verbose, caveats);
  if (const std::string missing = missing_accounting(site); !missing.empty()) {
    caveats.push_back(
        {"missing", missing + "; " + vocabulary_of(site).export_advice, export_commands(site)});
  }
  std::vector<std::string> cut;
  for (const Location& cell : site.accounting.unknown_values) {
    cut.push_back(fmt::format("{} ({})", printable(cell.setting), place_of(cell)));
  }
  if (!cut.empty()) {
    caveats.push_back({"missing", "sacctmgr cut " + listed(cut, verbose ? cut.size() : 2) +
                                      " short; export with -P"});
  }
  return caveats;
}

std::vector<Tally> tally(const CheckResult& result) {
  std::vector<Tally> tallies;
  for (Verdict verdict : {Verdict::Violated, Verdict::Proved, Verdict::Bounded, Verdict::Unknown,
                          Verdict::NotApplicable}) {
    std::vector<std::string> names;
    for (const PropertyResult& each : result.results) {
      if (each.verdict == verdict) names.push_back(printable(each.property));
    }
    if (names.empty()) continue;
    if (verdict != Verdict::NotApplicable) {
      for (const std::string& name : names) {
        const bool notes = verdict == Verdict::Violated && only_notes(result, name);
        tallies.push_back(
            {verdict, name + " " + to_string(verdict) + (notes ? " (note)" : ""), notes});
      }
    } else {
      tallies.push_back(
          {verdict,
           (names.size() == 1 ? names.front() : std::to_string(names.size())) + " not applicable"});
    }
  }
  return tallies;
}

}  // namespace sverify

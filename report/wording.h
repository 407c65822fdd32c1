#pragma once

#include <string>
#include <vector>

#include "verifier/result.h"

// The sentences that every form of a check's report shares. All text here is printable.
namespace sverify {

// The blamed settings of one line.
struct BlamedLine {
  std::string place;   // "slurm.conf:41"
  std::string text;    // the line, cut so that the settings stay in view
  std::string absent;  // "bf_window is not set", or empty
};

std::string place_of(const Location& location);
std::vector<BlamedLine> blamed_lines(const std::vector<Location>& locations, std::size_t width);

// The mechanism, and the victim's fate without the culprits.
std::string why_text(const Finding& finding);
// "give ga a partition (proved; cost: ...; assumes stays-first)"
std::string fix_text(const Fix& fix);
std::string explain_command(const Finding& finding);

// "read slurm.conf and sacctmgr.txt in site: 240 nodes, 1 partition"
std::string files_text(const CheckResult& result, bool verbose);
// "Slurm 22.05, as ..."
std::string release_text(const Site& site);
// "slurmctld 24.05 would not start: slurm.conf:7: ..."
std::string refusal_text(const Site& site, const Diagnostic& refusal);
// "no accounting data: ...", or empty if none is missing.
std::string missing_accounting(const Site& site);
// The commands that export what is missing.
std::vector<std::string> export_commands(const Site& site);
// Every assumption behind a result, with what the model leaves out of the site.
std::vector<std::string> assumptions_of(const Site& site, const PropertyResult& result);

// A labelled paragraph on what the verdicts do not cover.
struct Caveat {
  std::string label;
  std::string text;
  std::vector<std::string> commands;
};
std::vector<Caveat> caveats_of(const CheckResult& result, bool verbose);

// "starvation violated", "3 proved": results with their verdicts, in groups where there are many.
struct Tally {
  Verdict verdict = Verdict::Unknown;
  std::string text;
  bool only_notes = false;  // violated, but by nothing that fails a run
};
std::vector<Tally> tally(const CheckResult& result);

}  // namespace sverify

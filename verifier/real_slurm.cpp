#include "verifier/real_slurm.h"

#include <fmt/core.h>

#include <algorithm>

#include "replay/compare.h"
#include "replay/replay.h"
#include "verifier/budget.h"

namespace sverify {
namespace {

// A longer trace runs with a coarser clock, so that each takes some seconds.
constexpr Seconds kMostSteps = 4 * kHour;

bool victim_fares_alike(const Finding& finding) {
  const Site& site = *finding.site;
  const Seconds step = std::clamp<Seconds>(finding.trace.until / kMostSteps, 1, kHour);
  const Timeline real = replay(site, finding.trace, {.step = step});
  const Seconds tolerance = std::max<Seconds>(*site.scheduler.bf_interval, 0) + step - 1;
  const std::vector<Disagreement> differences =
      compare_timelines(finding.timeline, real, tolerance);
  return std::none_of(differences.begin(), differences.end(), [&](const Disagreement& difference) {
    return difference.simulated.name == finding.trace.victim;
  });
}

void replay_each(CheckResult& result, const Budget& budget) {
  const auto warn = [&](std::string problem, std::string remedy) {
    result.warnings.push_back({.level = Diagnostic::Level::Warning,
                               .problem = std::move(problem),
                               .remedy = std::move(remedy)});
  };
  const Release installed = installed_release();
  if (installed != result.site->release) {
    warn(fmt::format("the findings are for Slurm {}, and are replayed on {}",
                     to_string(result.site->release), to_string(installed)),
         "add --slurm-version " + to_string(installed) + " to compare like with like");
  }
  for (Finding& finding : result.findings) {
    budget.say("replaying " + finding.id);
    try {
      finding.replayed = victim_fares_alike(finding);
    } catch (const InputError& error) {
      warn(finding.id + " was not replayed: " + error.diagnostics().front().problem,
           error.diagnostics().front().remedy);
    }
  }
}

}  // namespace

void replay_findings(CheckResult& result, const CheckOptions& options) {
  const CheckOptions rest = after_spending(options, result.seconds);
  const Budget budget(rest);
  result.interrupted |= !budget.within([&] { replay_each(result, budget); });
}

}  // namespace sverify

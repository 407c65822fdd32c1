#pragma once

#include <optional>

#include "verifier/result.h"

namespace sverify {

// The settings with which the release that the user chose would not start (SYN-15).
inline std::vector<Diagnostic> refusals(const Site& site) {
  std::vector<Diagnostic> errors = site.warnings;
  std::erase_if(errors,
                [](const Diagnostic& each) { return each.level != Diagnostic::Level::Error; });
  return errors;
}

// What makes a run fail: --fail-on and --fail-on-undecided.
struct Gate {
  std::optional<Severity> fail_on = Severity::Error;  // none for "never"
  bool fail_on_undecided = false;

  bool fails(const Finding& finding) const {
    return fail_on && finding.severity >= *fail_on && !finding.accepted;
  }
  bool fails(const Site& site) const { return fail_on && !refusals(site).empty(); }
  bool undecided(const PropertyResult& result) const {
    const bool open = result.verdict == Verdict::Bounded || result.verdict == Verdict::Unknown;
    return result.out_of_budget || (fail_on_undecided && open);
  }
};

}  // namespace sverify

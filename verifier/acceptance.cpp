#include "verifier/acceptance.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "formats/spelling.h"
#include "formats/trace/flag_values.h"

namespace sverify {
namespace {

std::string today() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 16> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F", gmtime_r(&now, &parts))};
}

}  // namespace

void accept_findings(const PolicyFile& policy, bool is_complete, CheckResult& result) {
  NameList ids;
  for (const Finding& finding : result.findings) ids.push_back(finding.id);
  for (const Acceptance& entry : policy.accepted) {
    const auto warn = [&](const std::string& problem, const std::string& remedy) {
      result.warnings.push_back(
          {Diagnostic::Level::Warning, policy.path, entry.line, problem, remedy});
    };
    const auto found = std::find(ids.begin(), ids.end(), entry.id);
    if (found == ids.end()) {
      const std::string near = nearest_spelling(entry.id, ids);
      if (is_complete)
        warn("there is no finding " + trace::excerpt(entry.id) + " to accept",
             near.empty() ? "remove the entry" : "remove the entry, or write `" + near + "`");
    } else if (!entry.until.empty() && entry.until < today()) {
      warn("the acceptance of " + entry.id + " ended on " + entry.until,
           "mend the finding, or give a later date");
    } else {
      result.findings[found - ids.begin()].accepted = entry.reason;
    }
  }
}

}  // namespace sverify

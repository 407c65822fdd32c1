#pragma once

#include <string>
#include <vector>

#include "verifier/result.h"

// SARIF 2.1.0
namespace sverify {

struct SarifFinding {
  const Finding* finding = nullptr;
  std::string baseline_state;  // for a diff: "new", "unchanged" or "absent"
};

// Something that is worth an annotation and is not a finding.
struct SarifRemark {
  std::string rule;
  std::string message;
  std::vector<Location> locations;
};

// Paths count from the current folder, through that of `result`'s site.
std::string sarif_log(const CheckResult& result, const std::vector<SarifFinding>& findings,
                      const std::vector<SarifRemark>& remarks = {});

}  // namespace sverify

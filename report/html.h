#pragma once

#include <string>
#include <vector>

#include "verifier/result.h"

// One page that needs no network: report/page/ draws the data that is put into it here.
namespace sverify {

struct HtmlRemark {
  std::string message;
  std::vector<Location> locations;
};

struct HtmlSection {
  std::string heading;  // may be empty
  const std::vector<Finding>* findings = nullptr;
  std::vector<HtmlRemark> remarks;
};

// The sections, then the verdicts of `result`.
std::string findings_html(const std::string& title, const CheckResult& result,
                          const std::vector<HtmlSection>& sections);

// One run of a trace. If the trace has culprits, the page also has its run without them.
std::string simulation_html(const Site& site, const Trace& trace, const Timeline& timeline);

}  // namespace sverify

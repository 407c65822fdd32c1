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

struct Simulation {
  std::string label;
  Site site;
  Timeline timeline;
};

// The first run of the trace, with each other to put beside it. `about` is printable.
std::string simulation_html(const std::vector<std::string>& about, const Trace& trace,
                            std::vector<Simulation> simulations);

}  // namespace sverify

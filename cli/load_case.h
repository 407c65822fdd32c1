#pragma once

#include "cli/command.h"
#include "model/trace.h"

namespace sverify {

struct Case {
  Site site;
  Trace trace;
  std::string trace_path;
  std::optional<Site> as_written;  // the site before --set, if that changes it
};

// --trace, --set and --phase, then a command's own options.
std::vector<Option> case_options(const std::vector<Option>& own);
Seconds phase_option(const Arguments& arguments);

// The site among the operands; empty for the usual places.
std::string site_operand(const Arguments& arguments);
// From the operands CASE, CASE/trace.yaml or SITE TRACE, or from --trace FILE. Applies each --set.
Case load_case(const Arguments& arguments);

}  // namespace sverify

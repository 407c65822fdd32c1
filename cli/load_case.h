#pragma once

#include "cli/command.h"
#include "model/trace.h"

namespace sverify {

struct Case {
  Site site;
  Trace trace;
  std::string trace_path;
};

// From the operands CASE, CASE/trace.yaml or SITE TRACE, or from --trace FILE. Applies each --set.
Case load_case(const Arguments& arguments);

}  // namespace sverify

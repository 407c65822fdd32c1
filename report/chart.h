#pragma once

#include <string>

#include "model/site.h"
#include "model/timeline.h"
#include "report/printable.h"

namespace sverify {

// Nodes against time, in 100 columns of a terminal, and below them the jobs that wait: the trace's
// victim if it has one.
std::string chart_text(const Site& site, const Trace& trace, const Timeline& timeline,
                       const Style& style);

}  // namespace sverify

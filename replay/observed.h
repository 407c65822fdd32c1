#pragma once

#include <string_view>

#include "model/site.h"
#include "model/timeline.h"

namespace sverify {

// Reads the driver's result, which has the shape of observed.json. That says how often a job was
// preempted but not when, so a Preemption carries the end of the run that it belongs to.
Timeline read_observed(const Site& site, const Trace& trace, std::string_view json);

}  // namespace sverify

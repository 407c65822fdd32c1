#pragma once

#include "model/site.h"
#include "model/trace.h"

namespace sverify {

// Where associations are not known, the reference scheduler takes every user to have one without
// limits. A real controller needs them written down, with the QOS that the jobs name.
Site with_trace_users(Site site, const Trace& trace);

}  // namespace sverify

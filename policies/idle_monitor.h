#pragma once

#include <memory>

#include "policies/property.h"

namespace sverify {

// Two scheduling cycles.
Seconds idle_patience(const Site& site);
std::unique_ptr<Monitor> idle_monitor(const Site& site, const Trace& trace);

}  // namespace sverify

#pragma once

#include "policies/property.h"

namespace sverify {

// The CPUs of a node that its partitions can use between them (SEL-7).
Count open_cpus(const Site& site, const NodeClass& node);
// A job that waits this long is not just waiting for a scheduler to look at it.
Seconds stranded_after(const Site& site);
// The job left its memory to a default, which took more than its CPUs' and its GPUs' share.
bool default_took_memory(const Site& site, const Demand& demand, const NodeShare& share);

std::unique_ptr<Monitor> stranding_monitor(const Site& site, const Trace& trace);

}  // namespace sverify

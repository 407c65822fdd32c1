#pragma once

#include <memory>

#include "scheduler/selection.h"

// Turns the chosen nodes into CPUs, cores, memory and devices on each.
namespace sverify::scheduler {

// The times are left to the caller.
std::unique_ptr<Allocation> lay_out(const Scene& scene, const Entry& entry,
                                    const Placement& placement);
// The same for what a running job is reported to hold. `shares` ascend by node, and are not empty.
std::unique_ptr<Allocation> lay_out(const Scene& scene, const Entry& entry,
                                    const std::vector<NodeShare>& shares);
Claim claim_of(const Scene& scene, const Entry& entry, const Placement& placement);
std::vector<NodeShare> shares_of(const Site& site, const Allocation& allocation);

}  // namespace sverify::scheduler

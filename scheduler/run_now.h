#pragma once

#include <optional>

#include "scheduler/preemption.h"

namespace sverify::scheduler {

// Of `usable`, the nodes that no other job keeps to itself (SEL-6, SEL-8).
Bits open_nodes(const Cluster& cluster, const Entry& entry, const Bits& usable);
// PRE-3: puts back the nodes that candidates keep to themselves.
void add_exclusive_victims(const Allocations& candidates, const Bits& usable, Bits& open);

// Node selection for a start at once (SEL-4, SEL-9, PRE-3). `usable` is eligible and available;
// `favoured` is what the job's groups already use (LIM-8).
std::optional<Selection> select_now(const Cluster& cluster, const Entry& entry, const Bits& usable,
                                    const Allocations& candidates, const Bits* favoured);

}  // namespace sverify::scheduler

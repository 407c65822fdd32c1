#pragma once

#include <vector>

#include "scheduler/offer.h"

namespace sverify::scheduler {

// Picks among the offers as Slurm does (SEL-11). The result is in node order, each offer cut down
// to the nodes and CPUs that are taken; it is empty if the search fails.
std::vector<Offer> choose_nodes(const Site& site, const Entry& entry, std::vector<Offer> offers,
                                bool busy_first);

}  // namespace sverify::scheduler

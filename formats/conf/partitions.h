#pragma once

#include <vector>

#include "formats/conf/problems.h"
#include "formats/conf/statement.h"
#include "model/site.h"

namespace sverify::conf {

// Fills in site.partitions but for their node classes. Gives each one's Nodes= pair, or null.
std::vector<const Pair*> read_partitions(const std::vector<Statement>& statements, Site& site,
                                         Problems& problems);

}  // namespace sverify::conf

#pragma once

#include <string>
#include <vector>

#include "formats/conf/problems.h"
#include "formats/conf/statement.h"
#include "model/site.h"

namespace sverify::conf {

// What a NodeName line, on top of its defaults, says of each of its nodes (SYN-10, GRS-2).
NodeClass read_node_shape(const Record& line, const Site& site, Problems& problems);
// Sorted.
std::vector<std::string> features_of(const Record& line);
// A State= of a node line, of DownNodes, or of `scontrol update`.
void apply_state(const Pair& state, NodeClass& node, Problems& problems);

// Binds the node's devices as the gres.conf lines that cover it say (GRS-3 to GRS-5).
void apply_gres_lines(const std::vector<const Statement*>& lines, NodeClass& node,
                      Problems& problems);

}  // namespace sverify::conf

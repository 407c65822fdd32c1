#pragma once

#include <vector>

#include "formats/conf/problems.h"
#include "formats/conf/statement.h"
#include "model/site.h"

namespace sverify::conf {

// Nodes whose state is set after their NodeName line. Without `state`, they are down.
struct StateChange {
  const Pair* nodes;
  const Pair* state;
};

struct NodeInput {
  const std::vector<Statement>& statements;
  const std::vector<Statement>& gres;
  std::vector<const Pair*> partition_nodes;  // for each partition, its Nodes= or null
  std::vector<StateChange> changes;          // applied after the DownNodes lines
};

// Fills in site.nodes, site.node_classes and each partition's classes.
void read_nodes(const NodeInput& input, Site& site, Problems& problems);

// A host list or ALL, ascending. Reports the names that the site does not have.
std::vector<NodeId> nodes_named(const Pair& list, const Site& site, Problems& problems);

}  // namespace sverify::conf

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/population.h"

// The short menu of demands per node from which a search picks. It bounds the search only.
namespace sverify {

struct Shape {
  Request request;  // with no node count and no time limit
  Demand demand;
  Count copies = 1;  // jobs of this shape side by side on each node
};

// What all copies of a shape hold on one node.
struct Share {
  Count cores = 0;
  Count cpus = 0;
  Megabytes memory = 0;  // 0 where it is not tracked
  Count gpus = 0;
  TresVector charge;
};

// None unless the site accepts the request and does not bar it from the partition.
std::optional<Shape> shape_of(const Site& site, const Submitter& who, Request request);
std::optional<Share> share_of(const Site& site, const Submitter& who, const Shape& shape,
                              NodeClassId node_class);

// Plainest first: the default, the whole node, parts of it, GPUs, and the edge of each limit.
// `extra` are further demands, as changes to the plainest request.
std::vector<Shape> shapes_for(const Site& site, const Submitter& who, NodeClassId node_class,
                              const std::vector<std::function<void(Request&)>>& extra = {});

}  // namespace sverify

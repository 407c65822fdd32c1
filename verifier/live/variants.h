#pragma once

#include <string>
#include <vector>

#include "model/live_state.h"

namespace sverify {

// A request that differs from a job's in one way, or in two.
struct Variant {
  Request request;
  std::vector<std::string> changes;  // "-t 60", "no --exclusive"
  std::string aspect;                // what is changed: variants of one aspect are alternatives
  double cost = 0;                   // how much the user gives up
};

// The cheapest first.
std::vector<Variant> variants_of(const Site& site, const LiveJob& job);

}  // namespace sverify

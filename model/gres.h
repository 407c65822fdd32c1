#pragma once

#include <string_view>
#include <vector>

#include "model/trace.h"

namespace sverify {

// DEM-10: shards and MPS shares are parts of a GPU.
inline bool shares_a_gpu(std::string_view name) { return name == "shard" || name == "mps"; }

// Adds to the entry of the same name and type, if there is one.
inline void add_gres(std::vector<GresRequest>& gres, const GresRequest& more) {
  for (GresRequest& entry : gres) {
    if (entry.name != more.name || entry.type != more.type) continue;
    entry.count += more.count;
    return;
  }
  gres.push_back(more);
}

}  // namespace sverify

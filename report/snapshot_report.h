#pragma once

#include <string>

#include "model/live_state.h"

// What `sverify snapshot` saved, and what it could not see.
namespace sverify {

std::string snapshot_text(const std::string& folder, const Cluster& cluster);
std::string snapshot_json(const std::string& folder, const Cluster& cluster);

}  // namespace sverify

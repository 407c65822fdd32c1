#pragma once

#include <string>

#include "cli/command.h"
#include "model/live_state.h"

namespace sverify {

// The snapshot at `path` or, if that is empty, the live cluster. Prints the site's warnings.
Cluster load_cluster(const std::string& path, const Arguments& arguments);

}  // namespace sverify

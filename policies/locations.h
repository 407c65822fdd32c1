#pragma once

#include <string>
#include <vector>

#include "model/site.h"

// Where a cause points.
namespace sverify {

// The line that sets it; for a default, the absent key `key` at the line that it clashes with.
Location located(const Site& site, const Origin& origin, const std::string& key,
                 const Origin& beside = nullptr);
// Adds the settings that are written down, each once.
void add_written(std::vector<Location>& locations, const std::vector<Origin>& origins);

}  // namespace sverify

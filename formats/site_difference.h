#pragma once

#include <string>
#include <vector>

#include "model/site.h"

namespace sverify {

struct SettingDifference {
  std::string message;              // "partition batch: MaxTime 1-00:00:00 -> 3-00:00:00"
  std::vector<Location> locations;  // in the new site
};

// Compares the models and not the files, so comments, order, spelling and DEFAULT lines do not
// count.
std::vector<SettingDifference> differences(const Site& before, const Site& after);

}  // namespace sverify

#include "policies/locations.h"

#include <algorithm>

namespace sverify {

Location located(const Site& site, const Origin& origin, const std::string& key,
                 const Origin& beside) {
  if (origin) return *origin;
  Location location;
  if (beside) {
    location = *beside;
  } else if (!site.files.empty()) {
    location.file = site.files.front();
  }
  location.setting = key;
  location.absent = true;
  return location;
}

void add_written(std::vector<Location>& locations, const std::vector<Origin>& origins) {
  for (const Origin& origin : origins) {
    if (origin && std::find(locations.begin(), locations.end(), *origin) == locations.end())
      locations.push_back(*origin);
  }
}

}  // namespace sverify

#pragma once

#include <string>
#include <vector>

#include "model/site.h"

namespace sverify {

struct StandIn {
  std::string user;
  AssociationId association = kNone;
  bool invented = false;
};

// Groups the site's users into kinds with the same access and limits, and gives up to three members
// of each: two colleagues and someone from another account. Adds to `site` the users and accounts
// that this takes and its data lacks. Never invents a limit.
std::vector<std::vector<StandIn>> choose_stand_ins(Site& site);
// By association: equal numbers for those whose jobs every rule treats alike.
std::vector<int> association_kinds(const Site& site);

}  // namespace sverify

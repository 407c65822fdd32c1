#pragma once

#include <functional>

#include "model/population.h"
#include "model/stand_ins.h"

// Symmetry ends where a promise names someone.
namespace sverify {

// Each of these is a kind of its own, and a named user is the first member of theirs.
struct Named {
  NameList users;
  NameList accounts;
};

std::vector<std::vector<StandIn>> choose_stand_ins(Site& site, const Named& named);
Population populate(const Site& site, const Workload& workload, const Named& named);

// For sums over a whole account or site, which stand-ins cannot give: every way in which each of
// these users can submit.
void for_each_submitter(const Site& site, const Workload& workload,
                        const std::vector<StandIn>& users,
                        const std::function<bool(const StandIn&, const Credentials&)>& wanted,
                        const std::function<void(Submitter)>& visit);

}  // namespace sverify

#pragma once

#include <string>

#include "model/live_state.h"

namespace sverify::live {

// Slurm shows no group's members, but a host of the cluster knows them. Fills Site::groups with the
// groups that partitions and reservations name, each with `user` or with nobody. Leaves it empty if
// this host does not know the user or one of the groups.
void look_up_groups(Cluster& cluster, const std::string& user);

}  // namespace sverify::live

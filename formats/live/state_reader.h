#pragma once

#include "formats/live/saved_output.h"
#include "model/live_state.h"

namespace sverify::live {

// Fills in cluster.state, and adds to the site the licences, QOS and users that only the state has.
// The site's reservations come counted from `zero`, and leave counted from the state's moment.
void read_state(const SavedOutput& saved, Seconds zero, Cluster& cluster);

}  // namespace sverify::live

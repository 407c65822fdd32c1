#pragma once

#include "formats/live/saved_output.h"
#include "model/live_state.h"

namespace sverify::live {

// Adds to cluster.state.unseen all that the files leave unknown.
void note_unseen(const SavedOutput& saved, Cluster& cluster);

}  // namespace sverify::live

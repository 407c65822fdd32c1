#pragma once

#include <string>
#include <vector>

#include "formats/site_reader.h"
#include "model/live_state.h"

namespace sverify {

// A site and its state, from a snapshot's folder or from one file of pasted output. Files are
// recognised by their content, and what they lack is in LiveState::unseen. Throws InputError.
Cluster read_cluster(const std::string& path, const ReadOptions& options = {});
// The same from files in memory.
Cluster read_cluster(std::vector<TextFile> files, const ReadOptions& options = {});

}  // namespace sverify

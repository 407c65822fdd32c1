#pragma once

#include <string>
#include <vector>

#include "formats/text_file.h"
#include "model/units.h"

namespace sverify {

struct SnapshotOptions {
  Seconds timeout = 60;  // for each command
  bool anonymize = false;
};

// Asks the cluster, with Slurm's read-only commands from PATH, and gives the files of a snapshot.
// Throws InputError if the settings, the nodes or the jobs cannot be had.
std::vector<TextFile> take_snapshot(const SnapshotOptions& options = {});

// Throws InputError unless `folder` is new or empty.
void require_room_for_snapshot(const std::string& folder);
// Writes all the files or none. Throws InputError.
void write_snapshot(const std::vector<TextFile>& files, const std::string& folder);

}  // namespace sverify

#pragma once

#include <optional>
#include <vector>

#include "formats/conf/case_files.h"
#include "formats/conf/problems.h"
#include "formats/conf/release_choice.h"
#include "formats/conf/statement.h"
#include "model/site.h"

namespace sverify::conf {

// Whether the file holds what `scontrol show config`, `node` or `partition` prints.
bool describes_cluster(const TextFile& file);

// Saved scontrol output, put as the slurm.conf that would give it (SHO-4 to SHO-7).
struct Snapshot {
  std::vector<Statement> statements;
  std::vector<Statement> reservations;
  Seconds taken = kTimeZero;  // Unix time
  std::optional<ReleaseChoice> release;
  std::vector<const TextFile*> files;  // those that gave something
  std::vector<NotModelled> gaps;       // what was not saved, and had to be assumed
  std::string unsaved;                 // the last of those that leaves settings unknown
};

// A node or partition that is there in several forms is read from the first.
Snapshot read_snapshot(const std::vector<const TextFile*>& files, Problems& problems);

}  // namespace sverify::conf

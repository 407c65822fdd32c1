#pragma once

#include <string>

#include "formats/live/aliases.h"
#include "formats/live/job_listing.h"
#include "formats/text_file.h"

// What a snapshot keeps of each command's output: the keys that bear on scheduling, in Slurm's own
// form. Addresses, paths, command lines and credentials are never among them. With aliases, which
// may be null, names are replaced too.
namespace sverify::live {

std::string settings_excerpt(const TextFile& output, Aliases* aliases);
// Nodes, partitions, reservations and licences.
std::string records_excerpt(const TextFile& output, Aliases* aliases);
std::string jobs_excerpt(const TextFile& output, const KnownTexts& known, Aliases* aliases);
// `scontrol show assoc_mgr`
std::string manager_excerpt(const TextFile& output, Aliases* aliases);
// A table with | between its cells: from sacctmgr, sshare or sprio.
std::string table_excerpt(const TextFile& output, Aliases* aliases);

}  // namespace sverify::live

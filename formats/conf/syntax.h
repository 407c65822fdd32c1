#pragma once

#include <optional>
#include <vector>

#include "formats/conf/folder.h"
#include "formats/conf/problems.h"
#include "formats/conf/statement.h"

namespace sverify::conf {

inline constexpr std::size_t kMaxIncludeDepth = 32;

struct Parsed {
  std::vector<Statement> statements;
  std::vector<const TextFile*> files;  // each once, in the order in which they were met
  bool complete = true;                // false if a line or an Include could not be read
};

// SYN-1 to SYN-5, with Includes read in place. `scope` is Global for slurm.conf, or GresConf.
// Throws InputError at once for a template.
Parsed parse_conf(const TextFile& file, Scope scope, Folder& folder, std::optional<Release> release,
                  Problems& problems);

}  // namespace sverify::conf

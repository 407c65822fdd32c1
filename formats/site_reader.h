#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/text_file.h"
#include "model/site.h"

namespace sverify {

struct ReadOptions {
  std::vector<std::string> accounting;  // paths, read after those found beside the site
  std::optional<Release> release;
};

// `path` is a slurm.conf, moab.cfg or maui.cfg, a folder that holds one, or a snapshot; empty for
// the usual places. Throws InputError with every error found.
Site read_site(const std::string& path, const ReadOptions& options = {});
// The same from files in memory, by their names: "slurm.conf", "gres.conf", "sacctmgr.txt", ...
Site read_site(const std::vector<TextFile>& files, const ReadOptions& options = {});

// Which scheduler read_site would take `path` to be for.
Product product_at(const std::string& path);

}  // namespace sverify

#pragma once

#include <optional>
#include <vector>

#include "formats/conf/folder.h"
#include "formats/conf/statement.h"
#include "model/release.h"

namespace sverify {

// The text that a site was read from, and where each setting stands in it.
struct SiteSources {
  template <class... Arguments>
  explicit SiteSources(Arguments&&... place) : folder(std::forward<Arguments>(place)...) {}

  conf::Folder folder;
  const TextFile* main = nullptr;  // slurm.conf; null for a snapshot
  std::vector<const TextFile*> accounting;
  std::vector<const TextFile*> snapshot;  // saved scontrol output
  std::string unsaved;  // what a partial snapshot lacks, and what stands in for it
  std::optional<Release> chosen_release;  // by the user
  std::optional<Release> kept_release;    // that of the site before an edit
  bool written_from_model = false;        // an edited snapshot: no file on disk has this text
  std::vector<conf::Statement> statements;
  std::vector<conf::Statement> gres;
};

}  // namespace sverify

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
  std::optional<Release> chosen_release;
  std::vector<conf::Statement> statements;
  std::vector<conf::Statement> gres;
};

}  // namespace sverify

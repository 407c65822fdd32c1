#pragma once

#include "report/json_writer.h"
#include "report/vocabulary.h"

namespace sverify {

// A document of another scheduler than Slurm names it, and has no Slurm release.
inline Json naming_scheduler(const Site& site, Json document) {
  const Vocabulary& words = vocabulary_of(site);
  if (words.only_judge.empty()) return document;
  for (const char* key : {"slurm_version", "slurm_version_reason", "old_slurm_version"}) {
    if (document.contains(key)) document[key] = nullptr;
  }
  document["scheduler"] = words.scheduler(site);
  document["confirmation"] = confirmation_text(site);
  return document;
}

}  // namespace sverify

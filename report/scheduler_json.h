#pragma once

#include "report/json_writer.h"
#include "report/vocabulary.h"

namespace sverify {

// What alone has confirmed the document, and the settings whose defaults are not published.
inline Json with_confirmation(const Site& site, Json document) {
  if (vocabulary_of(site).only_judge.empty()) return document;
  document["confirmation"] = confirmation_text(site);
  document["unknown_defaults"] = vocabulary_of(site).unknown_defaults(site);
  return document;
}

// A document of another scheduler than Slurm names it, and has no Slurm release.
inline Json naming_scheduler(const Site& site, Json document) {
  const Vocabulary& words = vocabulary_of(site);
  if (words.only_judge.empty()) return document;
  for (const char* key : {"slurm_version", "slurm_version_reason", "old_slurm_version"}) {
    if (document.contains(key)) document[key] = nullptr;
  }
  document["scheduler"] = words.scheduler(site);
  return with_confirmation(site, std::move(document));
}

}  // namespace sverify

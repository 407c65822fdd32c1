#pragma once

#include <string_view>
#include <vector>

#include "formats/conf/statement.h"
#include "formats/text_file.h"

// What `scontrol show` prints, as pairs. Nothing here knows what a key means.
namespace sverify::conf {

struct ScontrolRecord {
  std::vector<Pair> pairs;

  const Pair& head() const { return pairs.front(); }
  // The first copy, whatever its case. Null too if the value is one of the words for unset.
  const Pair* find(std::string_view key) const;
};

// "(null)", "N/A", "NONE" and the like.
bool is_unset(std::string_view value);

// SHO-5: the records that start with `head` (NodeName, JobId, ...), on several lines or on one.
// Prompts, titles and records of other kinds are passed over.
std::vector<ScontrolRecord> scontrol_records(const TextFile& file, std::string_view head);

// SHO-4: the `Key = value` lines of `show config`.
ScontrolRecord scontrol_config(const TextFile& file);

}  // namespace sverify::conf

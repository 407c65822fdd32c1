#pragma once

#include <functional>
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

// A pair as views into its file. A large cluster shows half a million, and few of them matter.
struct ShownPair {
  std::string_view key;
  std::string_view value;
  int line = 0;
};
using ShownRecord = std::vector<ShownPair>;

// SHO-5: each record of any kind.
void scan_records(const TextFile& file, const std::function<void(const ShownRecord&)>& visit);
ScontrolRecord copy_of(const TextFile& file, const ShownRecord& record);

// SHO-5: the records that start with `head` (NodeName, JobId, ...), on several lines or on one.
// Prompts, titles and records of other kinds are passed over.
std::vector<ScontrolRecord> scontrol_records(const TextFile& file, std::string_view head);

// SHO-4: the `Key = value` lines of `show config`.
ScontrolRecord scontrol_config(const TextFile& file);

}  // namespace sverify::conf

#include "formats/accounting/conflicts.h"

#include <fmt/core.h>

#include <unordered_map>

#include "formats/strings.h"

namespace sverify::accounting {
namespace {

// Rows that lack a partition or a whole name can look alike and be of different entries.
bool names_one_entry(const Record& record) {
  return (record.user.empty() || record.partition) && !record.name.ends_with('+') &&
         !record.user.ends_with('+') && !record.partition.value_or("").ends_with('+');
}

void compare_fields(const Record& first, const Record& later, Problems& problems) {
  problems.spend(first.fields.size() * later.fields.size() / 8, later.at);
  for (const Field& field : later.fields) {
    for (const Field& kept : first.fields) {
      if (!same_word(kept.key, field.key) || same_word(kept.value, field.value) || kept.cut ||
          field.cut || kept.sign != '=' || field.sign != '=')
        continue;
      return problems.warning(later.at,
                              fmt::format("{} has {}={} here, but {} at {}:{}, which counts",
                                          title_of(later), excerpt(field.key), excerpt(field.value),
                                          kept.value.empty() ? "none" : excerpt(kept.value),
                                          first.at.file->name, first.at.line),
                              "keep only the current one");
    }
  }
}

void compare_dumps(const Record& first, const Record& later, Problems& problems) {
  if (first.at.file->bytes == later.at.file->bytes) return;
  problems.warning(later.at,
                   fmt::format("{} is another dump of this cluster, and wins where the two differ",
                               first.at.file->name),
                   "keep only the current one");
}

}  // namespace

void warn_of_conflicts(const std::vector<Listing>& listings, Problems& problems) {
  std::unordered_map<std::string, const Record*> seen;
  for (const Listing& listing : listings) {
    for (const Record& record : listing.records) {
      if (!names_one_entry(record)) continue;
      const auto [first, is_new] =
          seen.try_emplace(fmt::format("{}|{}|{}|{}|{}|{}", static_cast<int>(listing.form),
                                       static_cast<int>(record.entity), record.cluster, record.name,
                                       record.user, record.partition.value_or("")),
                           &record);
      if (is_new) continue;
      if (listing.form != Form::Dump)
        compare_fields(*first->second, record, problems);
      else if (record.entity == Entity::Cluster)
        compare_dumps(*first->second, record, problems);
    }
  }
}

}  // namespace sverify::accounting

#pragma once

#include <optional>

#include "formats/text_file.h"
#include "model/trace.h"

namespace sverify::trace {

// Array tasks count as jobs.
inline constexpr Count kMaxJobs = 1'000'000;
// Bytes of flags, and of the node names that they expand to, in a whole trace.
inline constexpr Count kMaxExpandedBytes = Count{256} << 20;
inline constexpr Seconds kLatest = 10 * kYear;

// What a trace has grown to so far. Throws InputError past a limit.
class Budget {
 public:
  void spend(const Request& request, std::size_t flag_bytes, const std::string& file, int line);

 private:
  Count jobs_ = 0;
  Count bytes_ = 0;
};

// Both leave the jobs in the file's order.
Trace read_yaml(const TextFile& file);
// None if the file has no header line of sacct's.
std::optional<Trace> read_sacct(const TextFile& file, const std::vector<std::string_view>& lines);

}  // namespace sverify::trace

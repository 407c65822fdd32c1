#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/trace.h"

// The values that sbatch's flags and sacct's columns take. Each reader throws BadValue.
namespace sverify::trace {

// Past any real job, and small enough that products of them do not overflow.
inline constexpr Count kMaxCount = 2'147'483'647;
inline constexpr Count kMaxPerNode = 65'535;
inline constexpr Megabytes kMaxMemory = Megabytes{1} << 30;
inline constexpr Count kMaxArrayTasks = 4'000'000;

struct BadValue {
  std::string remedy;
};

Count count_in(std::string_view text, Count least, Count most);
// "4000", "4G", "512k": megabytes, rounded up.
Megabytes memory_in(std::string_view text);
// Zero is no limit.
Minutes minutes_in(std::string_view text);
std::vector<std::string> names_in(std::string_view text);
// Expanded, each once.
std::vector<std::string> nodes_in(std::string_view text);
// "gpu", "gpu:2", "gpu:a100:2"
GresRequest gres_in(std::string_view text);
std::vector<LicenseRequest> licenses_in(std::string_view text);
std::vector<Dependency> dependencies_in(std::string_view text);
// "now+2hours"
Seconds delay_in(std::string_view text);
// "4" or "2-4"
void read_node_count(std::string_view text, Request& request);
// "0-15:4,20%2"
void read_array(std::string_view text, Request& request);
// The sizes multiplied together must be a count too.
void check_total_size(const Request& request);

// Users' text in a diagnostic.
std::string excerpt(std::string_view text);

}  // namespace sverify::trace

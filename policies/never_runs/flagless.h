#pragma once

#include <optional>

#include "policies/property.h"

// The job that names at most its partition and account, and leaves all else to the site.
namespace sverify {

inline constexpr const char* kDefaultTime = "default-time";
inline constexpr const char* kDefaultQos = "default-qos";
inline constexpr const char* kDefaultSize = "default-size";
inline constexpr const char* kAllocationUnit = "allocation-unit";

Request without_flags(const Request& request);
// A limit of nothing at all is how an account or a QOS is closed.
bool is_closed(const std::vector<EffectiveLimit>& limits);
// False where the site evidently wants flags, or does not want this user: no default partition,
// DefaultTime=0, a minimum size, an access list, a partition that goes with a QOS of its own.
bool should_run_without_flags(const Site& site, const std::string& user, const Request& request);
// Why the job is refused, or could not start on some node of an empty cluster.
std::optional<Cause> flagless_fault(const Site& site, const Submitter& who);
// The limit, and the settings that make an allocation larger than its request.
Cause allocation_unit(const Site& site, PartitionId partition, const EffectiveLimit& limit);

}  // namespace sverify

#pragma once

#include <cstdint>

namespace sverify {

using Count = std::int64_t;
using Seconds = std::int64_t;
using Minutes = std::int64_t;
using Megabytes = std::int64_t;

// UNLIMITED or INFINITE, in any unit. Small enough that sums and a factor of 60 do not overflow.
inline constexpr std::int64_t kUnlimited = 1'000'000'000'000'000;
// The time of something that does not happen.
inline constexpr Seconds kNever = kUnlimited;

inline constexpr Seconds kMinute = 60;
inline constexpr Seconds kHour = 60 * kMinute;
inline constexpr Seconds kDay = 24 * kHour;
// How long backfill takes a job without a time limit to run (BF-3).
inline constexpr Seconds kYear = 365 * kDay;

// Indices into the site's tables and the trace's job list.
using NodeId = int;
using NodeClassId = int;
using PartitionId = int;
using QosId = int;
using AssociationId = int;
using TresId = int;
using JobId = int;
inline constexpr int kNone = -1;

constexpr Count ceil_div(Count amount, Count unit) { return (amount + unit - 1) / unit; }

}  // namespace sverify

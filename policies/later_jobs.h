#pragma once

#include <optional>
#include <string>

#include "policies/property.h"

namespace sverify {

// The proof behind `starvation`, for one queued job: with its own width, limits and licences, and
// with `reserved_from` if it is first in line and backfill has reserved nodes for it.
// The suspects' parties are cleared, since they do not outlive the call.
Proof prove_not_passed(const Site& site, const std::string& user, const QueueEntry& job,
                       std::optional<Seconds> reserved_from, Solver& solver);

}  // namespace sverify

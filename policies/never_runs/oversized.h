#pragma once

#include "policies/venues.h"

// Jobs that Slurm accepts although they ask for, or would be given, more than they may have.
namespace sverify {

inline constexpr const char* kPartitionLimit = "partition-limit";
inline constexpr const char* kAccountingLimit = "accounting-limit";
inline constexpr const char* kOpenWidth = "open-width";

// Takes a request that the solver found; true ends the search.
using TryRequest = std::function<bool(const Request&)>;

// SUB-6 to SUB-8
void prove_partition_limits(const Inquiry& inquiry, Solver& solver, Proof& proof);
void search_partition_limits(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
                             const TryRequest& attempt);

// SUB-10, LIM-5
void prove_accounting_limits(const Inquiry& inquiry, Solver& solver, Proof& proof);
void search_accounting_limits(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
                              const TryRequest& attempt);

}  // namespace sverify

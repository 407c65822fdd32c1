#pragma once

#include "verifier/check.h"

namespace sverify {

// Sets Finding::replayed: whether the installed Slurm treats the victim as the reference scheduler
// did. A trace that cannot be run there gets a warning instead. Throws InputError without Slurm.
void replay_findings(CheckResult& result, const CheckOptions& options);

}  // namespace sverify

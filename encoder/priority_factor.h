#pragma once

#include "encoder/solver.h"
#include "model/site.h"

// What the priority that a site gives to a QOS or a partition adds to a job's (PRI-1, PRI-6).
namespace sverify {

enum class Factor { Qos, Partition };

// Some job has the same priority, in whole points, whether its factor is `higher` or `lower`.
// Rank goes by those points, so the higher value then does nothing for it.
bool may_add_nothing(const Site& site, Solver& solver, Factor factor, Count higher, Count lower);

}  // namespace sverify

#pragma once

#include <memory>

#include "policies/property.h"

namespace sverify {

// A saved trace shows at least this many turns of its loop.
inline constexpr int kLoopTurns = 5;

enum class Overtakers { RankLower, CameLater };

// An eligible job never starts, while in every turn of the trace's loop another user's job passes
// it, and the loop's state recurs: each job waits as long in the last turn as in the first.
std::unique_ptr<Monitor> loop_monitor(const Site& site, const Trace& trace, Overtakers overtakers);

}  // namespace sverify

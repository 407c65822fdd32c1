#pragma once

#include "policies/limits/intended.h"
#include "policies/property.h"

namespace sverify {

// Trips when a job is accepted or starts, and a limit that is meant to bind it is then exceeded.
std::unique_ptr<Monitor> limits_monitor(const Site& site, const Trace& trace);

struct CountedJob {
  const JobRecord* record = nullptr;
  const Request* request = nullptr;
};

// How much the jobs count against the limit, the last of them being the one that it is to stop.
Count usage(const Site& site, const IntendedLimit& intended, const std::vector<CountedJob>& jobs);
bool is_beyond(const EffectiveLimit& limit, Count usage);

}  // namespace sverify

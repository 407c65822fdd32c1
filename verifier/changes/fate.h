#pragma once

#include "model/site.h"
#include "model/trace.h"

// The reference scheduler's word on a job that the solver proposes.
namespace sverify::changes {

// What becomes of a request on the empty cluster.
struct Fate {
  enum Kind { Refused, Stuck, Runs } kind = Refused;
  std::string reason;  // the refusal, or the pending reason
  std::vector<Origin> settings;
  std::vector<Setting<std::string>>
      gets;  // if it runs: "2 CPUs", "1 hour", ..., always in one order
};

Fate fate_of(const Site& site, const TraceJob& job);

// Whether `later` stands before `earlier` in the queue, while both wait for the whole cluster.
bool goes_ahead(Site site, const TraceJob& later, const TraceJob& earlier, Seconds interval);

}  // namespace sverify::changes

#pragma once

#include <string>

#include "model/site.h"
#include "model/timeline.h"

// A trace on a real slurmctld, in a private sandbox. Each function throws InputError, saying what
// to install, if Slurm is missing, and with the daemon's own words if it refuses the site.
namespace sverify {

struct ReplayOptions {
  Seconds phase = 0;            // delays the trace against Slurm's periodic timers
  Seconds step = 1;             // rounds those timers up to multiples of this; more is faster
  std::string prefix = "/usr";  // the Slurm installation
  bool lua = false;             // run the site's job_submit.lua and cli_filter.lua
  std::string logs;             // a folder for the daemons' logs
};

Release installed_release(const ReplayOptions& options = {});

// On the site as modelled, which is what a saved trace holds: edits and invented accounts included.
Timeline replay(const Site& site, const Trace& trace, const ReplayOptions& options = {});
// On the site's own slurm.conf, so that the settings that are not modelled take part too.
Timeline replay_as_written(const Site& site, const Trace& trace, const ReplayOptions& options = {});

}  // namespace sverify

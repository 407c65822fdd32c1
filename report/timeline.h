#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/site.h"
#include "model/timeline.h"
#include "report/printable.h"

// A run of a trace, on the reference scheduler or on a real slurmctld, as `simulate` and `replay`
// print it.
namespace sverify {

// The shape of observed.json, with one job a line.
std::string timeline_json(const Site& site, const Timeline& timeline);

// Who submitted what, and each start, wait, preemption and end, in order of time.
std::string timeline_text(const Site& site, const Trace& trace, const Timeline& timeline,
                          Style style = {});
// What became of the jobs, and their waits per partition and per account.
std::string waits_text(const Site& site, const Timeline& timeline, Style style = {});

// "n[1-3]"
std::string node_names(const Site& site, const std::vector<NodeId>& nodes);
std::string node_names(const Site& site, const Run& run);
// "main" or "backfill": a start at submission counts as the main scheduler's, as in Slurm's log.
const char* scheduler_name(Pass pass);

}  // namespace sverify

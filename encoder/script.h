#pragma once

#include <string>
#include <vector>

#include "encoder/scene.h"

// From the solver's last model to the jobs of a trace.
namespace sverify {

// Slurm may pick other nodes than the model did. Naming them with -w forces its hand.
enum class Placement { AsSolved, Named };

// The jobs of one submission of the wave: `name`, or `name-1`, `name-2`, ... if it has several.
std::vector<TraceJob> jobs_of(const Scene& scene, const Wave& wave, const std::string& name,
                              Seconds at, Seconds runtime, Placement placement);

// Adds the jobs and keeps the trace in order of submission.
void add_jobs(Trace& trace, const std::vector<TraceJob>& jobs, bool as_culprits = false);

}  // namespace sverify

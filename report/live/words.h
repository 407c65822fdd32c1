#pragma once

#include <string>
#include <vector>

#include "verifier/live/answer.h"

// The sentences that the text and the JSON of `why` and `fit` share. They hold users' text as it
// is.
namespace sverify {

// Node output alone is not dated.
bool has_moment(const LiveState& state);
// "2026-01-05T08:11:40", as Slurm prints a time.
std::string date_of(const LiveState& state, Seconds time);
// "08:11", or with the date if it is on another day.
std::string time_of(const LiveState& state, Seconds time);
// "c[01-04]", or "412 nodes (c[001-003],...)" where the list is long.
std::string some_nodes(const Site& site, const std::vector<NodeId>& nodes);
// "job 4 (alice)", "jobs 4 (alice) and 7 (bob)", "12 jobs of alice and bob"
std::string some_jobs(const LiveState& state, const std::vector<JobId>& jobs);
// "16 CPUs, 200G and 4 GPUs"
std::string amounts_text(Count cpus, Megabytes memory, const std::vector<GresRequest>& gres);
// "187G", rounded down; "500M"
std::string rough_memory(Megabytes amount);

// "limit", "stranded": the ids of docs/live.md.
const char* cause_id(const Hindrance& hindrance);
std::string cause_text(const Cluster& cluster, const JobAnswer& answer, const Hindrance& hindrance);
// The first cause, or that nothing holds the job.
std::string verdict_text(const Cluster& cluster, const JobAnswer& answer);
// The first cause's; where that is about nodes, those of all such causes.
std::vector<JobId> blockers_of(const Prospects& prospects);
// Empty if Slurm's reason is one that the causes account for.
std::string disagreement_text(const LiveJob& job, const JobAnswer& answer);
std::string start_text(const Cluster& cluster, const JobAnswer& answer);
std::string passing_text(const Cluster& cluster, const Passing& passing);
// For a job that does not pend.
std::string fate_text(const Cluster& cluster, const LiveJob& job);
// What the answer could not take into account. `job` may be null.
std::vector<std::string> unknowns_of(const Cluster& cluster, const LiveJob* job);

}  // namespace sverify

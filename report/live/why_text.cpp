#include <fmt/core.h>

#include "formats/trace_file.h"
#include "report/live/reports.h"
#include "report/live/sheet.h"
#include "report/live/words.h"

namespace sverify {

std::string why_text(const Cluster& cluster, JobId id, const JobAnswer* answer,
                     const Style& style) {
  const LiveJob& job = cluster.state.jobs[id];
  const std::string who = fmt::format("job {} ({}, {})", job.label, job.name, job.user);
  Sheet sheet(cluster, style);
  if (answer == nullptr) {
    sheet.headline(who + " " + fate_text(cluster, job));
    sheet.text.pop_back();
    sheet.add_source();
    return sheet.text;
  }
  sheet.headline(who + " pends: " + verdict_text(cluster, *answer));
  Request request = job.request;
  if (request.requeue == *cluster.site.preempt.job_requeue) request.requeue.reset();
  if (job.demand_known) sheet.add("request", to_flags(request));
  std::string said = job.reason_text.empty() || job.reason.empty() ? "None" : job.reason_text;
  if (job.start != kNever && job.start > 0)
    said += ", and expects a start at " + time_of(cluster.state, job.start);
  if (const std::string doubt = disagreement_text(job, *answer); !doubt.empty())
    said += ": " + doubt;
  sheet.add("Slurm says", said);
  sheet.add_causes(*answer);
  sheet.add(job.request.array.size() > 1 && !job.array_task ? "next task" : "start",
            start_text(cluster, *answer));
  if (answer->passing) sheet.add("later jobs", passing_text(cluster, *answer->passing));
  sheet.add_suggestions(*answer);
  sheet.add_each("not seen", unknowns_of(cluster, &job));
  sheet.add_source();
  return sheet.text;
}

}  // namespace sverify

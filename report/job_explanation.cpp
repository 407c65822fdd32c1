#include "report/job_explanation.h"

#include <algorithm>

#include "report/json_writer.h"
#include "report/scheduler_json.h"
#include "report/timeline.h"

namespace sverify {
namespace {

template <class Entry>
const Entry* entry_at(const std::vector<Entry>& entries, Seconds at) {
  const auto after =
      std::upper_bound(entries.begin(), entries.end(), at,
                       [](Seconds time, const Entry& entry) { return time < entry.at; });
  return after == entries.begin() ? nullptr : &*std::prev(after);
}

Seconds next_start(const JobRecord& job, Seconds from) {
  const auto run = std::find_if(job.runs.begin(), job.runs.end(),
                                [&](const Run& one) { return one.start >= from; });
  return run == job.runs.end() ? kNever : run->start;
}

Seconds longest_wait(const JobRecord& job, Seconds until) {
  Seconds best = job.submit;
  Seconds longest = 0;
  for (auto first = job.waits.begin(); first != job.waits.end();) {
    const Seconds started = next_start(job, first->at);
    const auto next = std::find_if(first, job.waits.end(), [&](const Wait& wait) {
      return wait.reason != first->reason || wait.at > started;
    });
    const Seconds end =
        std::min({next == job.waits.end() ? kNever : next->at, started, job.end, until});
    if (end - first->at > longest) {
      longest = end - first->at;
      best = first->at;
    }
    first = next;
  }
  return best;
}

bool pends_at(const JobRecord& job, Seconds at) {
  const auto covers = [&](const Run& run) { return run.start <= at && at < run.end; };
  return job.accepted && job.submit <= at && at < job.end &&
         std::none_of(job.runs.begin(), job.runs.end(), covers);
}

// Dependencies count jobs and tasks are not jobs of the trace, so neither can be left out.
std::optional<Seconds> start_without(const Site& site, Trace trace, SimulateOptions options,
                                     const JobRecord& job, std::vector<JobId> gone) {
  std::sort(gone.begin(), gone.end());
  const auto depends = [](const TraceJob& one) { return !one.request.dependencies.empty(); };
  if (gone.empty() || gone.back() >= static_cast<JobId>(trace.jobs.size()) ||
      std::any_of(trace.jobs.begin(), trace.jobs.end(), depends)) {
    return std::nullopt;
  }
  std::vector<TraceJob> kept;
  for (JobId id = 0; id < static_cast<JobId>(trace.jobs.size()); ++id) {
    if (!std::binary_search(gone.begin(), gone.end(), id))
      kept.push_back(std::move(trace.jobs[id]));
  }
  trace.jobs = std::move(kept);
  options.explain = false;
  const Timeline again = simulate(site, trace, options);
  const JobId same = again.find(job.name);
  return same == kNone ? kNever : again.jobs[same].start();
}

}  // namespace

JobExplanation explain_job(const Site& site, const Trace& trace, const SimulateOptions& options,
                           const Timeline& timeline, JobId job, std::optional<Seconds> at) {
  const JobRecord& record = timeline.jobs[job];
  JobExplanation result{.job = job, .at = at ? *at : longest_wait(record, timeline.until)};
  result.pending = pends_at(record, result.at);
  if (!result.pending) return result;

  result.wait = entry_at(record.waits, result.at);
  result.plan = entry_at(record.plans, result.at);
  // A plan from before a requeue has been used up.
  for (const Run& run : record.runs) {
    if (result.plan != nullptr && result.plan->at <= run.start && run.start <= result.at)
      result.plan = nullptr;
  }
  // Backfill may first reach the job a cycle after the main pass has stopped it.
  if (!at && result.plan == nullptr && !record.plans.empty() &&
      record.plans.front().at > result.at &&
      entry_at(record.waits, record.plans.front().at) != nullptr && result.wait != nullptr &&
      entry_at(record.waits, record.plans.front().at)->reason == result.wait->reason &&
      pends_at(record, record.plans.front().at)) {
    return explain_job(site, trace, options, timeline, job, record.plans.front().at);
  }
  if (const PriorityChange* const change = entry_at(record.priorities, result.at))
    result.priority = change->priority;
  if (const QueueOrder* const queue = entry_at(timeline.queues, result.at)) {
    const auto place = std::find(queue->jobs.begin(), queue->jobs.end(), job);
    result.queue_length = static_cast<Count>(queue->jobs.size());
    if (place != queue->jobs.end()) result.queue_position = place - queue->jobs.begin() + 1;
  }
  if (result.wait != nullptr && result.at < record.start()) {
    result.start_without_blockers =
        start_without(site, trace, options, record, result.wait->blockers);
  }
  return result;
}

std::string explanation_json(const Site& site, const Timeline& timeline,
                             const JobExplanation& explanation) {
  const auto time = [](Seconds value) { return value >= kNever ? Json() : Json(value); };
  const JobRecord& job = timeline.jobs[explanation.job];
  Json result = {{"schema", 1},
                 {"job", job.name},
                 {"at", explanation.at},
                 {"pending", explanation.pending},
                 {"rejection", job.rejection.empty() ? Json() : Json(job.rejection)},
                 {"start", time(job.start())},
                 {"reason", nullptr},
                 {"scheduler", nullptr},
                 {"rule", nullptr},
                 {"location", nullptr},
                 {"blockers", Json::array()},
                 {"plan", nullptr}};
  if (const Wait* const wait = explanation.wait) {
    result["reason"] = wait->reason;
    result["scheduler"] =
        wait->scheduler == Pass::Submission ? "submission" : scheduler_name(wait->scheduler);
    result["rule"] = wait->rule;
    if (wait->limit) result["location"] = to_json(*wait->limit);
    for (const JobId blocker : wait->blockers)
      result["blockers"].push_back(timeline.jobs[blocker].name);
  }
  if (const Plan* const plan = explanation.plan) {
    result["plan"] = {{"start", time(plan->start)},
                      {"nodes", node_names(site, plan->nodes)},
                      {"rule", plan->rule}};
  }
  result["queue_position"] =
      explanation.queue_position > 0 ? Json(explanation.queue_position) : Json();
  result["start_without_blockers"] = time(explanation.start_without_blockers.value_or(kNever));
  // `scheduler` is taken here: it names the pass.
  return dump_json(with_confirmation(site, std::move(result)));
}

}  // namespace sverify

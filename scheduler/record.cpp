#include "scheduler/record.h"

#include <algorithm>

#include "model/hostlist.h"
#include "model/product_words.h"
#include "scheduler/view.h"

namespace sverify::scheduler {
namespace {

// Passes that disagree about a reason would otherwise keep each other running for ever.
constexpr Count kReasonRounds = 6;

std::string unavailable_nodes(const State& state, const Entry& entry) {
  const Bits& wanted = entry.required ? *entry.required : *entry.partition_nodes;
  Bits open = state.cluster.up();
  if (state.cluster.has_owners(entry)) open -= state.cluster.foreign_to(entry);
  std::vector<std::string> names;
  for (const NodeId node : (wanted - open).list()) names.push_back(state.site.nodes->names[node]);
  return names.empty() ? "ReqNodeNotAvail, May be reserved for other job"
                       : "ReqNodeNotAvail, UnavailableNodes:" + compress_hostlist(names);
}

std::string text_of(const State& state, const Reason& reason) {
  switch (reason.kind) {
    case Reason::None:
      return "None";
    case Reason::Priority:
      return "Priority";
    case Reason::Resources:
      return "Resources";
    case Reason::NodesWithdrawn:
      return "Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority "
             "partitions";
    case Reason::NodesUnavailable:
      return unavailable_nodes(state, *reason.entry);
    case Reason::Licenses:
      return "Licenses";
    case Reason::Limit:
      return reason.limit->reason;
    case Reason::Barred:
      return reason.entry->barred->reason;
    case Reason::Held:
      return words_of(state.site).held;
    case Reason::BadConstraints:
      return "BadConstraints";
    case Reason::BeginTime:
      return words_of(state.site).not_yet;
    case Reason::Dependency:
      return "Dependency";
    case Reason::DependencyNeverSatisfied:
      return "DependencyNeverSatisfied";
    case Reason::ArrayThrottle:
      return "JobArrayTaskLimit";
    case Reason::Reservation:
      return "Reservation";
    case Reason::Deferred:
      return "Deferred";
    case Reason::BatchHold:
      return "BatchHold";
    case Reason::NegativePriority:
      return "NegativePriority";
  }
  return {};
}

// Slurm passes all but the commonest reasons on to the database, which counts as an update.
bool is_logged(const Reason& reason) {
  return reason.kind != Reason::None && reason.kind != Reason::Priority &&
         reason.kind != Reason::Resources && reason.kind != Reason::NodesWithdrawn;
}

void record_wait(State& state, const Job& job, Wait wait) {
  std::vector<Wait>& waits = state.record(job).waits;
  wait.reason = text_of(state, job.reason);
  if (!waits.empty() && waits.back().reason == wait.reason) {
    const Wait& last = waits.back();
    const bool same = last.rule == wait.rule && last.blockers == wait.blockers &&
                      (last.scheduler != Pass::Submission || wait.scheduler == Pass::Submission);
    // Backfill has the last word on a state that both passes have seen.
    const bool answered = last.scheduler == Pass::Backfill && wait.scheduler != Pass::Backfill &&
                          last.at >= state.changed_at && job.reason.kind != Reason::Limit;
    const bool restarted =
        !state.record(job).runs.empty() && state.record(job).runs.back().end > last.at;
    if ((same || answered) && !restarted) return;
  }
  waits.push_back(std::move(wait));
}

}  // namespace

void set_reason(State& state, Job& job, Reason reason) {
  job.reason = reason;
  if (job.reconsidered || (reason == job.shown && !state.options.explain)) return;
  job.reconsidered = true;
  state.reconsidered.push_back(&job);
}

void record_cause(State& state, Job& job, Pass pass, Cause cause) {
  set_reason(state, job, job.reason);
  std::sort(cause.blockers.begin(), cause.blockers.end());
  state.causes[job.id] = {
      state.now, "", pass, cause.rule, std::move(cause.blockers), std::move(cause.setting)};
}

void hold_on_limit(State& state, Job& job, const BoundLimit& limit, Pass pass, const char* rule) {
  hold(state, job, {Reason::Limit, &limit}, pass, [&] {
    Cause cause{rule, {}, limit.origin};
    if (limit.pool_id == kNone) return cause;
    for (const Allocation* member : state.ledger.members(limit.pool_id)) {
      if (limit.tres == kNone || member->charge[limit.tres] > 0) {
        cause.blockers.push_back(member->job().id);
      }
    }
    return cause;
  });
}

void hold_as_barred(State& state, const Entry& entry, Pass pass) {
  hold(state, *entry.job, {Reason::Barred, nullptr, &entry}, pass, [&] {
    const std::vector<Origin>& settings = entry.barred->settings;
    return Cause{entry.barred->rule.c_str(), {}, settings.empty() ? nullptr : settings.front()};
  });
}

void publish_reasons(State& state) {
  bool changed = false;
  for (Job* job : state.reconsidered) {
    job->reconsidered = false;
    if (job->reason != job->shown) {
      changed = true;
      job->shown = job->reason;
      if (state.options.reasons && !state.options.explain && job->reason.kind != Reason::None) {
        record_wait(state, *job, {.at = state.now});
      }
      if (is_logged(job->reason) && job->reason != job->logged) {
        job->logged = job->reason;
        state.reason_unlogged = true;
      }
    }
    const auto cause = state.causes.find(job->id);
    if (cause != state.causes.end() && job->reason.kind != Reason::None) {
      record_wait(state, *job, std::move(cause->second));
    }
  }
  state.reconsidered.clear();
  state.causes.clear();
  if (changed && state.reason_changes++ < kReasonRounds) ++state.version;
}

std::vector<JobId> jobs_on(const Cluster& cluster, const Bits& nodes) {
  std::vector<JobId> jobs;
  for (const Allocation* allocation : cluster.allocations()) {
    if (allocation->nodes.overlaps(nodes)) jobs.push_back(allocation->job().id);
  }
  return jobs;
}

void record_plan(State& state, const Job& job, Plan plan) {
  std::vector<Plan>& plans = state.record(job).plans;
  if (!plans.empty()) {
    const Plan& last = plans.back();
    if (last.start == plan.start && last.rule == plan.rule && last.nodes == plan.nodes) return;
  }
  plans.push_back(std::move(plan));
}

void record_priority(State& state, const Job& job, Seconds at) {
  if (!state.options.explain) return;
  std::vector<PriorityChange>& changes = state.record(job).priorities;
  const Count priority = View(state, at).priority(job.id);
  if (changes.empty() || changes.back().priority != priority) changes.push_back({at, priority});
}

void record_queue(State& state) {
  std::vector<QueueOrder>& queues = state.timeline.queues;
  std::vector<JobId> order = View(state, state.changed_at).pending();
  if (queues.empty() ? order.empty() : queues.back().jobs == order) return;
  queues.push_back({state.changed_at, std::move(order)});
}

}  // namespace sverify::scheduler

#include "scheduler/lifecycle.h"

#include <algorithm>

#include "scheduler/eligibility.h"
#include "scheduler/gang.h"
#include "scheduler/layout.h"
#include "scheduler/record.h"
#include "scheduler/view.h"

namespace sverify::scheduler {
namespace {

// SEL-5: the first row of its partition in which its cores are free.
int free_row(const Cluster& cluster, const Allocation& allocation) {
  if (!allocation.shares_cores) return 0;
  std::vector<bool> taken(cluster.allocations().size() + 1);
  for (const Allocation* other : cluster.allocations()) {
    if (other == &allocation || other->entry->partition != allocation.entry->partition) continue;
    if (other->row < static_cast<int>(taken.size()) && share_cores(*other, allocation)) {
      taken[other->row] = true;
    }
  }
  return static_cast<int>(std::find(taken.begin(), taken.end(), false) - taken.begin());
}

// Gives the array's next task a record of its own.
Job& split_task(State& state, Job& array) {
  JobRecord record = state.record(array);
  record.name += "_" + std::to_string(array.request().array[array.next_task]);
  record.waits.clear();
  record.plans.clear();
  state.timeline.jobs.push_back(std::move(record));
  Job& task = state.jobs.emplace_back();
  task.id = static_cast<JobId>(state.jobs.size()) - 1;
  task.trace = array.trace;
  task.user = array.user;
  task.reservation = array.reservation;
  task.entries = array.entries;
  for (Entry& entry : task.entries) entry.job = &task;
  task.number = static_cast<Count>(state.by_number.size());
  state.by_number.push_back(&task);
  task.submit = array.submit;
  task.array = &array;
  task.next_task = array.next_task++;
  array.tasks.push_back(&task);
  return task;
}

void throttle_array(State& state, Job& array, Pass pass) {
  if (!array.queued || deferral(state, array, state.now) == Reason::None) return;
  state.queue.remove(array);
  if (!try_to_queue(state, array, pass)) state.waiting.push_back(&array);
}

void run_from(State& state, Job& job, Seconds time) {
  job.resumed = time;
  if (!job.trace->runtime) return;
  job.script_end = std::max(time + *job.trace->runtime - job.ran, state.now);
  state.script_ends.emplace(job.script_end, job.id);
}

void finish(State& state, Job& job, const char* outcome) {
  state.record(job).state = outcome;
  state.record(job).end = state.now;
  const Count tasks = job.pending() ? job.tasks_left() : 1;
  state.ledger.count_submitted(job, -tasks);
  state.live_jobs -= tasks;
  state.finishes.push(state.now);
}

// PRE-9
void requeue(State& state, Job& job) {
  job.requeued = job.signalled = job.keeps_end = job.sized = false;
  job.submit = state.now + (job.submit == state.now ? 1 : 0);
  job.begin = state.now + *state.site.preempt.requeue_delay + 1;
  enter_pending(state, job);
}

bool can_requeue(const Site& site, const Job& job) {
  return job.allocation->entry->terms->preempt_mode == PreemptMode::Requeue &&
         !job.request().interactive() && job.request().requeue.value_or(*site.preempt.job_requeue);
}

void signal(State& state, Job& victim, JobId by) {
  if (victim.signalled) return;
  victim.signalled = victim.keeps_end = true;
  const PreemptMode mode =
      can_requeue(state.site, victim) ? PreemptMode::Requeue : PreemptMode::Cancel;
  state.record(victim).preemptions.push_back({by, mode, state.now});
}

Seconds overrun_time(const Allocation& allocation) {
  const Job& job = allocation.job();
  if (allocation.suspended) return kNever;
  if (job.keeps_end) return allocation.end;
  const Minutes over = allocation.entry->terms->over_time_limit;
  const bool endless = allocation.time_limit >= kUnlimited || over >= kUnlimited;
  return std::min(endless ? kNever : allocation.end + over * kMinute,
                  job.reservation != nullptr ? job.reservation->end + 1 : kNever);
}

}  // namespace

void start_job(State& state, std::unique_ptr<Allocation> allocation, Pass pass, Seconds start) {
  state.will_change();
  Job& owner = allocation->job();
  Observer* const observer = state.options.observer;
  state.starting = allocation.get();
  if (observer != nullptr) observer->before_start(View(state, state.now), owner.id, pass);
  announce_gang_victims(state, *allocation);
  state.starting = nullptr;
  const bool splits = owner.tasks_left() > 1;
  Job& job = splits ? split_task(state, owner) : owner;
  if (!splits) leave_pending(state, job);
  allocation->entry = &job.entries[allocation->entry - owner.entries.data()];
  allocation->start = start;
  allocation->end = start + span_of(allocation->time_limit);
  allocation->row = free_row(state.cluster, *allocation);
  job.allocation = std::move(allocation);
  Allocation& held = *job.allocation;

  job.phase = Phase::Running;
  job.ran = 0;
  set_reason(state, job, {});
  state.cluster.add(held);
  state.ledger.add(held);
  state.ledger.count_licenses(*held.entry, 1);
  state.updated_at = state.now;
  run_from(state, job, start);
  if (*state.site.preempt.type != PreemptType::None && held.entry->terms->exempt_time > 0) {
    state.alarms.push(start + held.entry->terms->exempt_time);
    held.exempt = held.entry->terms->preempt_mode == PreemptMode::Suspend &&
                  start + held.entry->terms->exempt_time > state.now &&
                  has(state.site.release, Behaviour::ExemptTimeCoversSuspension);
  }
  if (job.array != nullptr) {
    ++job.array->running_tasks;
    throttle_array(state, *job.array, pass);
  }

  JobRecord& record = state.record(job);
  record.state = "RUNNING";
  record.time_limit = held.time_limit;
  record.runs.push_back(
      {start, kNever, pass, held.entry->partition_id(), shares_of(state.site, held), held.charge});
  join_gang(state, job);
  if (observer != nullptr) observer->after_start(View(state, state.now), job.id, pass);
}

void stop_job(State& state, Job& job, const char* outcome) {
  state.will_change();
  const Allocation& held = *job.allocation;
  state.cluster.remove(held);
  state.ledger.remove(held);
  // Without `limits`, what a job has used since the last refresh is never charged.
  if (*state.site.enforce.limits) state.past.job_ended(held, state.now);
  for (const Allocation* other : state.cluster.allocations()) {
    if (other->row > 0) other->job().allocation->row = free_row(state.cluster, *other);
  }
  if (job.array != nullptr) --job.array->running_tasks;
  state.updated_at = state.now;

  JobRecord& record = state.record(job);
  record.runs.back().end = state.now;
  if (job.requeued) {
    record.state = "PENDING";
  } else {
    finish(state, job, outcome);
  }
  job.phase = Phase::Completing;
  job.script_end = kNever;
  state.completing.push_back(&job);
  state.completing_nodes |= held.nodes;
}

// A script that ends after its time is up, but before the check of time limits, still timed out.
void end_script(State& state, Job& job) {
  const Allocation& held = *job.allocation;
  job.succeeded = state.now <= held.end + held.entry->terms->over_time_limit * kMinute;
  stop_job(state, job, job.succeeded ? "COMPLETED" : "TIMEOUT");
}

void cancel_job(State& state, Job& job) {
  for (Job* task : job.tasks) cancel_job(state, *task);
  if (job.running()) stop_job(state, job, "CANCELLED");
  if (!job.pending()) return;
  state.will_change();
  leave_pending(state, job);
  finish(state, job, "CANCELLED");
  job.phase = Phase::Finished;
  state.updated_at = state.now;
}

void run_epilog(State& state) {
  state.will_change();
  const auto first = std::min_element(
      state.completing.begin(), state.completing.end(),
      [](const Job* one, const Job* other) { return one->number < other->number; });
  Job& job = **first;
  state.completing.erase(first);
  state.completing_nodes -= job.allocation->nodes;
  for (const Job* other : state.completing) state.completing_nodes |= other->allocation->nodes;
  state.ledger.count_licenses(*job.allocation->entry, -1);
  job.phase = Phase::Finished;
  leave_gang(state, job);
  job.allocation->holdings = {};
  if (job.requeued) requeue(state, job);
  publish_reasons(state);
}

void preempt_job(State& state, Job& victim, JobId by) {
  Allocation& held = *victim.allocation;
  if (!victim.signalled) {
    state.will_change();
    signal(state, victim, by);
    held.end = std::min(held.end, state.now + held.entry->terms->grace_time);
    state.cluster.update(held);
    state.alarms.push(held.end);
    if (held.entry->terms->grace_time > 0) return;
  }
  if (state.now >= held.end) evict_job(state, victim, by);
}

void evict_job(State& state, Job& victim, JobId by) {
  state.will_change();
  signal(state, victim, by);
  victim.requeued = can_requeue(state.site, victim);
  state.record(victim).preemptions.back().stopped = state.now;
  stop_job(state, victim, "PREEMPTED");
}

void suspend_job(State& state, Job& job, JobId by) {
  state.will_change();
  job.allocation->suspended = true;
  state.cluster.update(*job.allocation);
  job.ran += state.now - job.resumed;
  job.script_end = kNever;
  state.updated_at = state.now;
  state.record(job).state = "SUSPENDED";
  if (job.signalled) return;
  std::vector<Preemption>& preemptions = state.record(job).preemptions;
  if (!preemptions.empty() && preemptions.back().resumed == state.now) {
    preemptions.back().resumed = kNever;
  } else {
    preemptions.push_back({by, PreemptMode::Suspend, state.now, state.now});
  }
}

void resume_job(State& state, Job& job) {
  state.will_change();
  Allocation& held = *job.allocation;
  held.suspended = false;
  if (!job.keeps_end) held.end = state.now + span_of(held.time_limit) - job.ran;
  if (!job.signalled) state.record(job).preemptions.back().resumed = state.now;
  state.cluster.update(held);
  run_from(state, job, state.now);
  state.updated_at = state.now;
  state.record(job).state = "RUNNING";
}

void take_turns(State& state, Job& job, Seconds elapsed, Seconds ran) {
  if (ran == elapsed) return;
  state.will_change();
  Allocation& held = *job.allocation;
  if (!job.keeps_end) held.end += elapsed - ran;
  state.cluster.update(held);
  job.ran += ran;
  if (held.suspended) return;
  job.ran += state.now - job.resumed - elapsed;
  run_from(state, job, state.now);
}

void end_exemptions(State& state) {
  for (const Allocation* allocation : state.cluster.allocations()) {
    if (allocation->start + allocation->entry->terms->exempt_time <= state.now) {
      allocation->job().allocation->exempt = false;
    }
  }
}

void enforce_time_limits(State& state) {
  if (next_overrun(state) > state.now) return;
  std::vector<Job*> due;
  for (const Allocation* allocation : state.cluster.allocations()) {
    const bool spent = state.overdrawn && !allocation->suspended &&
                       state.ledger.is_overdrawn(*allocation->entry->terms, state.past);
    if (spent || overrun_time(*allocation) <= state.now) due.push_back(&allocation->job());
  }
  state.overdrawn = false;
  for (Job* job : due) {
    if (job->keeps_end) {
      const std::vector<Preemption>& earlier = state.record(*job).preemptions;
      evict_job(state, *job, earlier.empty() ? kNone : earlier.back().by);
    } else {
      stop_job(state, *job, "TIMEOUT");
    }
  }
}

Seconds next_overrun(const State& state) {
  if (state.overdrawn) return state.now;
  Seconds first = kNever;
  for (const Allocation* allocation : state.cluster.allocations()) {
    if (allocation->end >= first && state.site.reservations.empty()) break;
    first = std::min(first, overrun_time(*allocation));
  }
  return first;
}

}  // namespace sverify::scheduler

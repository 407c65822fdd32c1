#include "scheduler/eligibility.h"

#include <algorithm>

#include "model/product_words.h"
#include "scheduler/record.h"

namespace sverify::scheduler {
namespace {

// An array counts as done when all its tasks are, and as a success if all were.
Reason::Kind await(const Dependency& dependency, const Job& other) {
  const auto all = [&](auto test) {
    return test(&other) && std::all_of(other.tasks.begin(), other.tasks.end(), test);
  };
  if (dependency.kind == "after") {
    return all([](const Job* job) { return !job->pending(); }) ? Reason::None : Reason::Dependency;
  }
  if (!all([](const Job* job) { return job->phase == Phase::Finished; })) return Reason::Dependency;
  if (dependency.kind == "afterany") return Reason::None;
  const bool succeeded = all([](const Job* job) { return job->succeeded; });
  return succeeded == (dependency.kind != "afternotok") ? Reason::None
                                                        : Reason::DependencyNeverSatisfied;
}

// An array's dependency is met once, for all its tasks (ORD-6).
bool has_namesake_ahead(const State& state, const Job& job) {
  return std::any_of(state.by_number.begin() + 1, state.by_number.end(), [&](const Job* other) {
    return other->trace != job.trace && other->user == job.user &&
           other->trace->name == job.trace->name &&
           (other->running() || (other->pending() && other->number < job.number));
  });
}

Reason::Kind unmet_dependency(const State& state, const Job& job) {
  Reason::Kind result = Reason::None;
  for (const Dependency& dependency : job.request().dependencies) {
    const Reason::Kind kind = dependency.kind != "singleton"
                                  ? await(dependency, *state.by_number[dependency.job])
                              : has_namesake_ahead(state, job) ? Reason::Dependency
                                                               : Reason::None;
    if (kind == Reason::DependencyNeverSatisfied) return kind;
    if (kind != Reason::None) result = kind;
  }
  return result;
}

std::vector<JobId> awaited_jobs(const State& state, const Job& job) {
  std::vector<JobId> jobs;
  for (const Dependency& dependency : job.request().dependencies) {
    if (dependency.kind != "singleton") jobs.push_back(state.by_number[dependency.job]->id);
  }
  return jobs;
}

// True once the job ages.
bool try_to_accrue(State& state, Job& job) {
  if (*state.site.priority.accrue_always) {
    job.accrue = job.submit;
    return true;
  }
  if (job.held || job.begin > state.now) return false;
  const Terms& terms = *job.entries.front().terms;
  if (state.ledger.stops_accrual(terms) != nullptr) return false;
  const bool limited = std::any_of(terms.limits.begin(), terms.limits.end(), is_accrue_limit);
  // A snapshot's jobs have been waiting since before the run began.
  job.accrue = limited && job.begin >= 0 ? state.now : job.begin;
  job.accruing = true;
  state.ledger.count_accruing(terms, 1);
  return true;
}

}  // namespace

Reason::Kind deferral(const State& state, const Job& job, Seconds now) {
  if (job.held) return job.request().hold ? Reason::Held : Reason::BadConstraints;
  if (const Reason::Kind kind = unmet_dependency(state, job); kind != Reason::None) return kind;
  const Count throttle = job.request().array_throttle;
  if (throttle > 0 && job.array != nullptr && job.array->running_tasks >= throttle) {
    return Reason::ArrayThrottle;
  }
  if (job.begin != kNever && job.begin > now) return Reason::BeginTime;
  if (job.reservation != nullptr && (now < job.reservation->start || now > job.reservation->end)) {
    return Reason::Reservation;
  }
  return Reason::None;
}

bool try_to_queue(State& state, Job& job, Pass pass) {
  if (const Reason::Kind kind = deferral(state, job, state.now); kind != Reason::None) {
    const bool restarts = kind == Reason::Dependency || kind == Reason::ArrayThrottle;
    if (restarts && job.begin <= state.now) job.begin = kNever;
    hold(state, job, {kind}, pass, [&] {
      return Cause{words_of(state.site).queue_rule, awaited_jobs(state, job)};
    });
    return false;
  }
  state.will_change();
  if (job.begin == kNever) job.begin = pass == Pass::Submission ? job.submit : state.now;
  if (const Seconds age = *state.site.scheduler.bf_min_age_reserve; age > 0) {
    state.alarms.push(job.begin + age);
  }
  set_reason(state, job, {});
  for (const Entry& entry : job.entries) {
    if (entry.barred) hold_as_barred(state, entry, pass);
  }
  state.queue.add(job);
  return std::any_of(job.entries.begin(), job.entries.end(),
                     [](const Entry& entry) { return entry.queueable; });
}

void refresh_queue(State& state, Pass pass) {
  ++state.passes;
  if (state.reason_unlogged) state.updated_at = state.now;
  state.reason_unlogged = false;
  const auto accrues = [&](Job* job) { return try_to_accrue(state, *job); };
  std::erase_if(state.unaccrued, accrues);
  // The observer may look at the lists while a job changes over.
  for (std::size_t i = 0; i < state.waiting.size();) {
    Job& job = *state.waiting[i];
    if (!job.queued && try_to_queue(state, job, pass)) {
      state.waiting.erase(state.waiting.begin() + i);
    } else {
      ++i;
    }
  }
}

void enter_pending(State& state, Job& job) {
  job.phase = Phase::Pending;
  job.accrue = kNever;
  if (job.begin != kNever) state.alarms.push(job.begin);
  for (const Reservation& reservation : state.site.reservations) {
    for (const Entry& entry : job.entries) {
      state.alarms.push(reservation.start - span_of(*entry.time_limit) + 1);
    }
  }
  const auto by_number = [](const Job* one, const Job* other) {
    return one->number < other->number;
  };
  state.unaccrued.insert(
      std::upper_bound(state.unaccrued.begin(), state.unaccrued.end(), &job, by_number), &job);
  if (!try_to_queue(state, job, Pass::Submission)) state.waiting.push_back(&job);
}

void leave_pending(State& state, Job& job) {
  state.queue.remove(job);
  std::erase(state.waiting, &job);
  std::erase(state.unaccrued, &job);
  if (job.accruing) state.ledger.count_accruing(*job.entries.front().terms, -1);
  job.accruing = false;
}

std::optional<Origin> below_reserve_threshold(const State& state, const Entry& entry) {
  const Setting<Count>& priority = entry.terms->priority_threshold;
  if (entry.priority < *priority) return priority.origin;
  const Setting<Seconds>& age = state.site.scheduler.bf_min_age_reserve;
  if (*age > 0 && state.now - entry.job->begin < *age) return age.origin;
  return std::nullopt;
}

}  // namespace sverify::scheduler

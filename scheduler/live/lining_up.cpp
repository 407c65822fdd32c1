// The queue at the snapshot's moment: priorities as reported, and who is kept out of it.
#include <algorithm>

#include "scheduler/eligibility.h"
#include "scheduler/live/awaited.h"
#include "scheduler/live/loaded.h"

namespace sverify::scheduler {
namespace {

Count reported_priority(const LiveJob& listed, const Entry& entry, Count below_best) {
  for (const PriorityTerms& terms : listed.terms) {
    if (listed.terms.size() > 1 && terms.partition == entry.partition->name) return terms.total;
  }
  return std::max<Count>(*listed.priority - below_best, 1);
}

// PRI-1 counts down from near 2^32. Far lower values were set by an operator, and do not
// move the count.
Count last_basic_priority(const LiveState& live) {
  constexpr Count kCounted = Count{1} << 31;
  Count least = kUnlimited;
  Count least_counted = kUnlimited;
  for (const LiveJob& job : live.jobs) {
    if (job.priority.value_or(0) == 0 || job.phase == JobPhase::Ended) continue;
    const Count priority = *job.priority + job.request.nice;
    least = std::min(least, priority);
    if (priority >= kCounted) least_counted = std::min(least_counted, priority);
  }
  return least_counted == kUnlimited ? least : least_counted;
}

// PRI-3, PRI-5: what the next refresh adds to a reported priority. That is as old as the last one,
// and may be from before Slurm sized the job. `formula` is the priority as of now, sized.
Count arrears(State& state, Job& job, const LiveJob& listed, Count formula) {
  const PrioritySettings& settings = state.site.priority;
  if (listed.terms.empty() || listed.phase != JobPhase::Pending) return 0;
  const auto aged = [&](Seconds age) {
    return *settings.weight_age * std::clamp<Seconds>(age, 0, *settings.max_age) /
           std::max<Seconds>(*settings.max_age, 1);
  };
  Count owed = listed.accrue == kNever ? 0 : aged(-listed.accrue) - listed.terms.front().age;
  if (owed < 0 || owed > aged(*settings.calc_period) + 1) owed = 0;
  job.sized = false;
  Count unsized = 0;
  for (const Entry& entry : job.entries)
    unsized = std::max(unsized, state.formula.refreshed(entry, 0, state.fair_factors));
  job.sized = true;
  constexpr Count kRounding = 1;
  return owed + (std::abs(*listed.priority + owed - unsized) <= kRounding ? formula - unsized : 0);
}

}  // namespace

// The formula only supplies what the snapshot does not: how a priority changes with time or with
// the request, and where a new job falls.
void Loaded::set_priorities() {
  const bool multifactor = *state.site.priority.multifactor;
  const auto listed = static_cast<JobId>(live_.jobs.size());
  offsets_.resize(live_.jobs.size());
  const Count last_basic = last_basic_priority(live_);
  std::vector<Job*> unreported;
  for (JobId id = 0; id < listed + std::ssize(added_); ++id) {
    Job& job = state.jobs[id];
    const LiveJob& given = source(job);
    if (job.entries.empty()) continue;
    job.accrue = given.accrue;
    // PRI-5: sizing a job costs a selection, and tells variants apart only where nodes are whole.
    const bool whole =
        job.role == Role::Probe && live_.jobs[subject_].request.exclusive == Exclusive::Node;
    job.sized = !given.label.empty() && (purpose_ == Purpose::RunOn || whole);
    state.formula.assign(job, 0, state.fair_factors);
    if (id >= listed || given.priority.value_or(0) == 0) {
      unreported.push_back(&job);
      continue;
    }
    Count best = 0;
    for (const Entry& entry : job.entries) best = std::max(best, entry.priority);
    offsets_[id] = static_cast<double>(*given.priority - best);
    const Count owed =
        multifactor && purpose_ == Purpose::RunOn ? arrears(state, job, given, best) : 0;
    for (Entry& entry : job.entries) {
      const Count reported = reported_priority(given, entry, best - entry.priority);
      entry.fixed_priority += static_cast<double>(reported + owed - entry.priority);
      entry.priority = reported;
    }
  }
  for (Job* job : unreported) {
    const LiveJob& given = source(*job);
    const bool is_variant = job->id >= listed && given.priority.value_or(0) > 0;
    if (given.request.hold && job->role != Role::Probe) continue;
    const double offset = !multifactor ? 0
                          : is_variant ? offsets_[subject_]
                                       : unseen_priority(*job);
    for (Entry& entry : job->entries) {
      entry.fixed_priority += offset;
      if (multifactor) {
        entry.priority = state.formula.refreshed(entry, 0, state.fair_factors);
      } else if (is_variant) {
        entry.priority = *given.priority;
      } else if (last_basic != kUnlimited) {
        entry.priority = last_basic - 1 - given.request.nice;
      }
    }
  }
}

// What the formula misses for a new job: by sshare, or else by a queued job of the same standing.
double Loaded::unseen_priority(const Job& job) const {
  const Site& site = state.site;
  const Credentials& own = job.entries.front().credentials;
  const FairShare& model = state.formula.fair_share();
  const int index = model.in_use() ? model.index_of(own.association) : kNone;
  for (const sverify::FairShare& share : live_.fair_shares) {
    if (share.user != job.trace->user) continue;
    const Association* const row =
        own.association == kNone ? nullptr : &site.accounting.associations[own.association];
    const std::string& account = row == nullptr ? job.request().account : row->account;
    if ((!account.empty() && share.account != account) ||
        (row != nullptr && share.partition != row->partition)) {
      continue;
    }
    return (share.factor - (index == kNone ? 0 : state.fair_factors[index])) *
           static_cast<double>(*site.priority.weight_fairshare);
  }
  const bool known = site.accounting.qos_known && site.accounting.associations_known;
  if (*site.priority.weight_fairshare == 0 && (known || !has_database(site))) return 0;
  for (JobId id = static_cast<JobId>(live_.jobs.size()); id-- > 0;) {
    const Job& other = state.jobs[id];
    const LiveJob& listed = live_.jobs[id];
    if (other.user != job.user || other.entries.empty() || listed.phase != JobPhase::Pending ||
        listed.priority.value_or(0) == 0) {
      continue;
    }
    const Credentials& theirs = other.entries.front().credentials;
    if (theirs.association == own.association && theirs.qos == own.qos)
      return offsets_[id] + static_cast<double>(listed.request.nice);
  }
  return 0;
}

// Gives the time before which they cannot be met. A dependency on a job that is not listed, or of
// a kind that is not modelled, is never met.
Seconds Loaded::link_dependencies(Job& job) {
  const LiveJob& given = source(job);
  std::vector<Dependency>& linked = traces_[job.id].request.dependencies;
  std::vector<std::pair<Seconds, const LiveDependency*>> open;
  for (const LiveDependency& dependency : given.dependencies) {
    const JobId other = given.any_dependency ? live_.find_job(dependency.job) : kNone;
    if (!given.any_dependency || !dependency.failed)
      open.emplace_back(other == kNone ? kNever : live_.jobs[other].end, &dependency);
  }
  // Where one is enough, it is taken to be that on the job which ends first.
  std::ranges::stable_sort(open, {}, [](const auto& one) { return one.first; });
  if (given.any_dependency && !open.empty()) open.resize(1);
  job.held |= open.empty() && !given.dependencies.empty();
  Seconds not_before = 0;
  for (const auto& [end, dependency] : open) {
    const JobId named = live_.find_job(dependency->job.substr(0, dependency->job.find("_*")));
    if (dependency->kind == "singleton") {
      linked.push_back({dependency->kind});
    } else if (named == kNone || dependency->failed ||
               (dependency->delay > 0 && live_.jobs[named].phase == JobPhase::Pending)) {
      job.held = true;
    } else if (dependency->delay > 0) {
      const Seconds start = std::min<Seconds>(live_.jobs[named].start, 0);
      not_before = std::max(not_before, start + dependency->delay * kMinute);
    } else {
      for (const JobId other : awaited_jobs(live_, given, *dependency))
        linked.push_back({dependency->kind, state.jobs[other].number});
    }
  }
  return not_before;
}

// From the top down, so that most join the queue at its end.
void Loaded::enqueue_all(JobId count) {
  std::vector<std::pair<Count, JobId>> order;
  for (JobId id = 0; id < count; ++id) {
    const Job& job = state.jobs[id];
    if (source(job).phase == JobPhase::Pending)
      order.emplace_back(job.entries.empty() ? 0 : -job.entries.front().priority, id);
  }
  std::sort(order.begin(), order.end());
  for (const auto& [rank, id] : order) enqueue(state.jobs[id]);
}

void Loaded::enqueue(Job& job) {
  const LiveJob& given = source(job);
  job.phase = Phase::Pending;
  if (job.entries.empty()) return;
  const bool is_probe = job.role == Role::Probe;
  job.sized |= is_probe && !given.label.empty();
  if (given.label.empty() || (is_probe && job.id != subject_)) {
    const Count tasks = std::max<Count>(given.request.array.size(), 1);
    if (const BoundLimit* const limit = state.ledger.stops_submission(job, tasks)) {
      if (job.id == subject_) refusal_ = Obstacle{"SUB-10", limit->reason, {limit->origin}};
      job.entries.clear();
      return;
    }
  }
  Seconds begin_after = given.request.begin_after;
  if (!is_probe) {
    job.held = given.request.hold || is_held_by_unknown(job);
    if (purpose_ == Purpose::RunOn) {
      begin_after = std::max(begin_after, link_dependencies(job));
    } else if (job.held || !given.dependencies.empty() || given.request.begin_after > 0 ||
               given.reason == "JobArrayTaskLimit") {
      return;
    }
  }
  const bool waits = begin_after > 0 && !is_probe;
  job.begin = waits ? begin_after : std::min<Seconds>(given.eligible, 0);
  if (!given.dependencies.empty() && !waits && !is_probe) job.begin = kNever;
  enter_pending(state, job);
  if (!is_probe && given.accrue > 0) return;
  state.unaccrued.erase(std::ranges::lower_bound(state.unaccrued, job.number, {}, &Job::number));
  job.accrue = given.accrue;
  job.accruing = purpose_ == Purpose::RunOn;
  if (job.accruing) state.ledger.count_accruing(*job.entries.front().terms, 1);
}

// Jobs below the subject have had their turn on the real cluster, where the subject held them back.
// They matter only to variants that rank below them.
void Loaded::mark_followers() {
  if (subject_ == kNone) return;
  const std::vector<Entry*>& order = state.queue.in_order();
  const auto own = std::find_if(order.begin(), order.end(),
                                [&](const Entry* entry) { return entry->job->id == subject_; });
  for (auto entry = own; entry != order.end(); ++entry) {
    if ((*entry)->job->role == Role::Real) (*entry)->job->role = Role::Follower;
  }
  for (auto entry = order.begin(); entry != own; ++entry) {
    if ((*entry)->job->role == Role::Follower) (*entry)->job->role = Role::Real;
  }
}

}  // namespace sverify::scheduler

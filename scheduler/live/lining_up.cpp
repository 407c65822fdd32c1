// The queue at the snapshot's moment: priorities as reported, and who is kept out of it.
#include <algorithm>

#include "scheduler/eligibility.h"
#include "scheduler/live/loaded.h"

namespace sverify::scheduler {
namespace {

Count reported_priority(const LiveJob& listed, const Entry& entry, Count below_best) {
  for (const PriorityTerms& terms : listed.terms) {
    if (listed.terms.size() > 1 && terms.partition == entry.partition->name) return terms.total;
  }
  return std::max<Count>(*listed.priority - below_best, 1);
}

}  // namespace

// The formula only supplies what the snapshot does not: how a priority changes with time or with
// the request, and where a new job falls.
void Loaded::set_priorities() {
  const bool multifactor = *state.site.priority.multifactor;
  const auto listed = static_cast<JobId>(live_.jobs.size());
  offsets_.resize(live_.jobs.size());
  Count last_basic = kUnlimited;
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
    last_basic = std::min(last_basic, *given.priority + given.request.nice);
    Count best = 0;
    for (const Entry& entry : job.entries) best = std::max(best, entry.priority);
    offsets_[id] = static_cast<double>(*given.priority - best);
    for (Entry& entry : job.entries) {
      const Count reported = reported_priority(given, entry, best - entry.priority);
      entry.fixed_priority += static_cast<double>(reported - entry.priority);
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

// A dependency on a job that is not listed, or of a kind that is not modelled, is never met.
void Loaded::link_dependencies(Job& job) {
  const LiveJob& given = source(job);
  std::vector<Dependency>& linked = traces_[job.id].request.dependencies;
  for (const LiveDependency& dependency : given.dependencies) {
    if (given.any_dependency && (dependency.failed || !linked.empty())) continue;
    const JobId other = live_.find_job(dependency.job.substr(0, dependency.job.find("_*")));
    if (dependency.kind == "singleton") {
      linked.push_back({dependency.kind});
    } else if (other != kNone && !dependency.failed) {
      linked.push_back({dependency.kind, state.jobs[other].number});
    } else if (!given.any_dependency) {
      job.held = true;
    }
  }
  job.held |= linked.empty() && !given.dependencies.empty();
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
  if (!is_probe) {
    job.held = given.request.hold || is_held_by_unknown(job);
    if (purpose_ == Purpose::RunOn) {
      link_dependencies(job);
    } else if (job.held || !given.dependencies.empty() || given.request.begin_after > 0 ||
               given.reason == "JobArrayTaskLimit") {
      return;
    }
  }
  const bool waits = given.request.begin_after > 0 && !is_probe;
  job.begin = waits ? given.request.begin_after : std::min<Seconds>(given.eligible, 0);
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

#include "scheduler/view.h"

#include <algorithm>
#include <unordered_set>

#include "scheduler/eligibility.h"
#include "scheduler/supposition.h"

namespace sverify::scheduler {
namespace {

template <class Test>
bool any_entry(const Job& job, Test test) {
  return std::any_of(job.entries.begin(), job.entries.end(),
                     [&](const Entry& entry) { return !entry.barred && test(entry); });
}

// Only a job's own request can break a limit on an empty cluster.
bool can_start_alone(const State& state, const Entry& entry) {
  const Cluster& cluster = state.cluster;
  std::optional<Claim> claim = claim_alone(cluster, entry);
  if (claim && !claim->nodes.within(cluster.up())) {
    claim = claim_alone(cluster, entry, *entry.eligible & cluster.up());
  }
  if (!claim) return false;
  if (entry.terms->limits.empty() && entry.demand.licenses.empty()) return true;
  const Ledger unused(state.site, state.admission.limited());
  const PastUse no_past;
  const Minutes limit =
      std::min(*entry.time_limit, entry.job->request().time_min.value_or(kUnlimited));
  return unused.short_license(entry) == kNone &&
         unused.stops_before_selection(entry, limit, no_past) == nullptr &&
         unused.stops_after_selection({entry, limit, claim->charge}, no_past) == nullptr;
}

}  // namespace

const Entry* View::ranking_entry(JobId id) const {
  const Job& job = state_.jobs[id];
  if (job.allocation && !job.pending()) return job.allocation->entry;
  const Entry* best = nullptr;
  for (const Entry& entry : job.entries) {
    if (best == nullptr ||
        (entry.queueable && (!best->queueable || state_.queue.precedes(entry, *best)))) {
      best = &entry;
    }
  }
  return best;
}

const QueueEntry& View::entry(JobId id) const {
  static const QueueEntry kRefused;
  const Job& job = state_.jobs[id];
  if (job.allocation && !job.pending()) return *job.allocation->entry;
  return job.entries.empty() ? kRefused : job.entries.front();
}

Count View::priority(JobId job) const {
  const Entry* const entry = ranking_entry(job);
  return entry == nullptr ? 0 : entry->priority;
}

std::vector<JobId> View::pending() const {
  std::vector<JobId> jobs;
  std::unordered_set<JobId> listed;
  for (const Entry* entry : state_.queue.in_order()) {
    const Job& job = *entry->job;
    if (job.entries.size() == 1 || listed.insert(job.id).second) jobs.push_back(job.id);
  }
  for (const Job* job : state_.waiting) jobs.push_back(job->id);
  return jobs;
}

std::vector<JobId> View::running() const {
  std::vector<JobId> jobs;
  for (const Allocation* allocation : state_.cluster.allocations())
    jobs.push_back(allocation->job().id);
  std::sort(jobs.begin(), jobs.end());
  return jobs;
}

bool View::outranks(JobId first, JobId second) const {
  const Entry* const one = ranking_entry(first);
  const Entry* const other = ranking_entry(second);
  if (one == nullptr || other == nullptr) return one != nullptr;
  return first != second && state_.queue.precedes(*one, *other);
}

bool View::eligible(JobId id) const {
  const Job& job = state_.jobs[id];
  if (job.phase == Phase::Unsubmitted || job.set_aside) return false;
  if (job.pending() && deferral(state_, job, now_) != Reason::None) return false;
  if (!job.can_start_alone) {
    job.can_start_alone =
        any_entry(job, [&](const Entry& entry) { return can_start_alone(state_, entry); });
  }
  return *job.can_start_alone;
}

bool View::fits(JobId job, const WhatIf& what_if) const {
  const Supposition supposed(state_, now_, job, what_if);
  return any_entry(state_.jobs[job],
                   [&](const Entry& entry) { return supposed.selection(entry).has_value(); });
}

bool View::resources_free(JobId job, const WhatIf& what_if) const {
  const Supposition supposed(state_, now_, job, what_if);
  return any_entry(state_.jobs[job],
                   [&](const Entry& entry) { return supposed.resources_free(entry); });
}

bool View::within_limits(JobId job, const WhatIf& what_if) const {
  const Supposition supposed(state_, now_, job, what_if);
  return any_entry(state_.jobs[job],
                   [&](const Entry& entry) { return supposed.within_limits(entry); });
}

Seconds View::earliest_start(JobId job, const WhatIf& what_if) const {
  if (state_.jobs[job].entries.empty()) return kNever;
  Supposition supposed(state_, now_, job, what_if);
  for (const JobId other : pending()) {
    if (other == job || other == what_if.started || !outranks(other, job) || !eligible(other))
      continue;
    if (std::find(what_if.gone.begin(), what_if.gone.end(), other) != what_if.gone.end()) continue;
    supposed.book(state_.jobs[other]);
  }
  return supposed.earliest_start(state_.jobs[job]);
}

}  // namespace sverify::scheduler

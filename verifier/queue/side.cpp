#include "verifier/queue/side.h"

#include <algorithm>

#include "model/queued_jobs.h"
#include "scheduler/selection.h"

namespace sverify::queue {

using scheduler::Entry;
using scheduler::Job;

Side::Side(Site settings, const LiveState& live)
    : site(without_submission_rules(std::move(settings))),
      live_(live),
      state_(site, no_trace_, options_) {
  state_.timeline.jobs.resize(live.jobs.size());
  for (const LiveJob& listed : live.jobs) {
    Job& job = state_.jobs.emplace_back();
    job.id = static_cast<JobId>(state_.jobs.size()) - 1;
    if (listed.phase != JobPhase::Pending) continue;
    Request& request =
        traces_.emplace_back(TraceJob{.user = listed.user, .request = listed.request}).request;
    request.hold = false;
    request.array.clear();
    request.nice = std::max<Count>(request.nice, 0);  // an operator may have set it
    job.trace = &traces_.back();
    job.number = job.id;
    job.submit = listed.submit;
    job.accrue = listed.accrue;
    Submission submission = submit(site, listed.user, request);
    if (submission.refusal) refusals_.emplace(job.id, *submission.refusal);
    state_.admission.admit(job, state_.record(job), std::move(submission));
  }
  state_.open_books();
  for (Job& job : state_.jobs) {
    if (!job.entries.empty()) state_.formula.assign(job, 0, state_.fair_factors);
  }
}

std::optional<Obstacle> Side::obstacle(JobId job) const {
  if (const auto refusal = refusals_.find(job); refusal != refusals_.end()) return refusal->second;
  std::optional<Obstacle> first;
  for (const Entry& entry : entries(job)) {
    std::optional<Obstacle> found = obstacle(entry);
    if (!found) return std::nullopt;
    if (!first) first = std::move(found);
  }
  return first;
}

std::optional<Obstacle> Side::obstacle(const Entry& entry) const {
  if (entry.barred) return entry.barred;
  const auto claim = claim_alone(state_.cluster, entry, *entry.eligible & state_.cluster.up());
  if (!claim)
    return Obstacle{"SEL-3", "too few of its nodes are up", {entry.partition->classes.origin}};
  const Minutes time =
      std::min(*entry.time_limit, entry.job->request().time_min.value_or(kUnlimited));
  const scheduler::PastUse no_past;
  const scheduler::BoundLimit* limit = state_.ledger.stops_before_selection(entry, time, no_past);
  if (limit == nullptr)
    limit = state_.ledger.stops_after_selection({entry, time, claim->charge}, no_past);
  if (limit == nullptr) return std::nullopt;
  return Obstacle{"LIM-4", limit->reason, {limit->origin}};
}

std::optional<Credentials> Side::credentials(JobId job) const {
  if (!entries(job).empty()) return entries(job).front().credentials;
  const LiveJob& listed = live_.jobs[job];
  if (!listed.holds_nodes() || listed.request.partitions.empty()) return std::nullopt;
  const PartitionId partition = site.find_partition(listed.request.partitions.front());
  if (partition == kNone) return std::nullopt;
  return Credentials{partition, site.accounting.find_qos(listed.request.qos),
                     find_association(site, listed.user, listed.request.account, partition)};
}

double Side::priority(const Entry& entry) const {
  return state_.formula.exact(entry, 0, state_.fair_factors);
}

double Side::fair_share(const Entry& entry) const {
  const scheduler::FairShare& tree = state_.formula.fair_share();
  const int index = tree.in_use() ? tree.index_of(entry.credentials.association) : kNone;
  return index == kNone ? 0 : state_.fair_factors[index];
}

std::vector<const Entry*> Side::line_up(const std::function<Count(const Entry&)>& priority_of) {
  std::vector<Job*> queued;
  for (Job& job : state_.jobs) {
    const LiveJob& listed = live_.jobs[job.id];
    const bool waits =
        listed.request.hold || listed.request.begin_after > 0 || !listed.dependencies.empty();
    if (job.entries.empty() || waits) continue;
    for (Entry& entry : job.entries) entry.priority = priority_of(entry);
    queued.push_back(&job);
  }
  // Then each goes in at the end.
  std::ranges::sort(queued, [](const Job* one, const Job* other) {
    const Entry& first = one->entries.front();
    const Entry& second = other->entries.front();
    return ranks_above(first, first.priority, second, second.priority);
  });
  for (Job* job : queued) state_.queue.add(*job);
  return {state_.queue.in_order().begin(), state_.queue.in_order().end()};
}

}  // namespace sverify::queue

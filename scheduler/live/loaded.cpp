// Admits a snapshot's jobs. seating.cpp puts them on their nodes, and lining_up.cpp in the queue.
#include "scheduler/live/loaded.h"

#include <algorithm>
#include <unordered_map>

#include "model/limit_units.h"
#include "model/queued_jobs.h"
#include "scheduler/live/shared_gpus.h"

namespace sverify::scheduler {
namespace {

const Trace kNoTrace;

bool is_modelled_reason(const std::string& reason) {
  constexpr std::string_view kStarts[] = {
      "Priority",  "Resources",  "Licenses",       "ReqNodeNotAvail",   "Nodes",
      "NodeDown",  "Partition",  "BadConstraints", "JobArrayTaskLimit", "JobHeld",
      "BeginTime", "Dependency", "Reservation",    "SchedDefer",        "Cleaning",
      "Prolog",    "Job's",      "QOSNotAllowed",  "AccountNotAllowed", "MaxMemPerLimit"};
  return reason.empty() ||
         std::any_of(std::begin(kStarts), std::end(kStarts),
                     [&](std::string_view word) { return reason.starts_with(word); });
}

}  // namespace

Loaded::Loaded(const sverify::Cluster& cluster, Purpose purpose, JobId subject,
               const std::vector<LiveJob>& added)
    : options{.explain = purpose == Purpose::OneCycle},
      state(cluster.site, kNoTrace, options),
      live_(cluster.state),
      purpose_(purpose),
      subject_(subject),
      added_(added),
      use_(node_use(cluster)),
      for_queued_(without_submission_rules(cluster.site)) {
  for_queued_.groups.clear();  // only those of the subject's user are known
  hold_shared_gpus(cluster, subject == kNone ? nullptr : &live_.jobs[subject].request, use_);
  state.epoch = live_.taken;
  // Without a subject nobody's wait is explained.
  state.focus = subject == kNone ? kNone - 1 : subject;
  state.timeline.jobs.reserve(live_.jobs.size() + added.size() + 1);
  for (const std::vector<LiveJob>* list : {&live_.jobs, &added}) {
    for (const LiveJob& given : *list) admit(new_job(given));
  }
  const auto listed = static_cast<JobId>(state.jobs.size());
  if (purpose == Purpose::RunOn) link_arrays();
  state.open_books();
  seat_all();
  for (JobId id = 0; id < listed; ++id) {
    const Job& job = state.jobs[id];
    if (!job.entries.empty() && job.role != Role::Probe && !source(job).label.empty())
      state.ledger.count_submitted(job, std::max<Count>(job.request().array.size(), 1));
  }
  count_unseen_use();
  set_priorities();
  enqueue_all(listed);
  if (purpose == Purpose::OneCycle) mark_followers();
}

const LiveJob& Loaded::source(const Job& job) const {
  const auto index = static_cast<std::size_t>(job.id);
  return index < live_.jobs.size() ? live_.jobs[index] : added_[index - live_.jobs.size()];
}

JobId Loaded::listed_as(const Job& job) const {
  if (job.id < std::ssize(live_.jobs)) return job.id;
  return job.array != nullptr && job.array != &job ? listed_as(*job.array) : kNone;
}

Count Loaded::unseen_use(const BoundLimit& limit) const {
  const auto found = unseen_use_.find(&limit);
  return found == unseen_use_.end() ? 0 : found->second;
}

bool Loaded::is_held_by_unknown(const Job& job) const {
  const std::string& reason = source(job).reason;
  if (reason == "Licenses" && !source(job).demand_known && job.request().licenses.empty())
    return true;
  if (reason == "Licenses" && live_.lacks(Unseen::Topic::Licenses)) return !lists_all_jobs(live_);
  if (is_modelled_reason(reason) || source(job).request.hold) return false;
  for (const Entry& entry : job.entries) {
    for (const BoundLimit& limit : entry.terms->limits) {
      const bool budget = is_budget(limit.kind);
      const bool counted = limit.pool_id == kNone || unseen_use_.contains(&limit) ||
                           (!budget && lists_all_jobs(live_));
      if (limit.reason == reason && counted) return false;
    }
  }
  return true;
}

Job& Loaded::new_job(const LiveJob& source) {
  TraceJob& traced = traces_.emplace_back();
  traced.name = source.name;
  traced.user = source.user;
  traced.at = std::min<Seconds>(source.submit, 0);
  traced.request = source.request;
  Job& job = state.jobs.emplace_back();
  job.id = static_cast<JobId>(state.jobs.size()) - 1;
  job.trace = &traced;
  job.submit = traced.at;
  job.number = std::ssize(state.by_number);
  state.by_number.push_back(&job);
  state.timeline.jobs.emplace_back().accepted = true;
  return job;
}

void Loaded::admit(Job& job) {
  const LiveJob& given = source(job);
  if (given.phase == JobPhase::Pending) {
    admit_pending(job);
  } else if (given.phase == JobPhase::Running || given.phase == JobPhase::Suspended) {
    admit_started(job);
  } else {
    job.phase = Phase::Finished;
    job.succeeded = given.state == "COMPLETED" || given.state == "COMPLETING";
  }
}

void Loaded::admit_pending(Job& job) {
  const LiveJob& listed = source(job);
  Request& request = traces_[job.id].request;
  const bool is_probe =
      purpose_ == Purpose::OneCycle && (job.id == subject_ || job.id >= std::ssize(live_.jobs));
  if (is_probe) {
    job.role = Role::Probe;
    request.array.clear();
    request.hold = false;
  }
  request.begin_after = 0;
  request.dependencies.clear();
  // The reported priority has it already, and only an operator may have set it.
  if (listed.priority) request.nice = 0;
  Submission submission =
      submit(listed.label.empty() ? state.site : for_queued_, listed.user, request);
  for (QueueEntry& entry : submission.entries) {
    if (!entry.barred && outgrows_one_gpu(state.site, entry.demand))
      entry.barred = Obstacle{"DEM-10", "Resources"};
  }
  if (job.id == subject_) refusal_ = submission.refusal;
  state.admission.admit(job, state.record(job), std::move(submission));
  if (!request.array.empty()) job.array = &job;
  if (purpose_ == Purpose::RunOn && !job.entries.empty() &&
      *job.entries.front().time_limit < kUnlimited) {
    traces_[job.id].runtime = *job.entries.front().time_limit * kMinute;
  }
}

// It is taken as it is, whatever today's settings would say to it.
void Loaded::admit_started(Job& job) {
  const Site& site = state.site;
  const Request& request = job.request();
  job.phase = Phase::Finished;  // until it is seated
  QueueEntry entry;
  Credentials& credentials = entry.credentials;
  if (!request.partitions.empty())
    credentials.partition = site.find_partition(request.partitions.front());
  if (credentials.partition == kNone) return;
  credentials.association =
      find_association(site, job.trace->user, request.account, credentials.partition);
  if (has_database(site)) {
    credentials.qos = site.accounting.find_qos(request.qos);
    if (credentials.qos == kNone) credentials.qos = *default_qos(site, credentials.association);
  }
  entry.demand = demand_of(site, credentials, request);
  entry.requested = source(job).tres;
  entry.requested.resize(site.tres->size());
  entry.time_limit = {request.time.value_or(kUnlimited)};
  if (purpose_ == Purpose::RunOn && *entry.time_limit < kUnlimited)
    traces_[job.id].runtime = *entry.time_limit * kMinute;
  Submission submission{.time_limit = entry.time_limit};
  submission.entries.push_back(std::move(entry));
  state.admission.admit(job, state.record(job), std::move(submission));
}

// The record that stands for an array's pending tasks counts those that run, for its throttle.
void Loaded::link_arrays() {
  std::unordered_map<Count, Job*> arrays;
  for (Job& job : state.jobs) {
    if (job.array == &job && source(job).array_id != 0) arrays.emplace(source(job).array_id, &job);
  }
  for (Job& job : state.jobs) {
    const auto array = arrays.find(source(job).array_id);
    if (array == arrays.end() || job.array != nullptr) continue;
    job.array = array->second;
    job.array->tasks.push_back(&job);
  }
}

}  // namespace sverify::scheduler

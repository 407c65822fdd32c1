#include "scheduler/admission.h"

#include <algorithm>

#include "model/limit_units.h"
#include "model/preemption.h"

namespace sverify::scheduler {
namespace {

using enum LimitKind;

// LIM-11: before 24.05, only the reasons that Slurm has had longest count as limits.
bool feeds_back(const Site& site, const EffectiveLimit& limit) {
  if (has(site.release, Behaviour::EveryLimitReasonCounts)) return true;
  switch (limit.kind) {
    case GrpJobs:
    case GrpWall:
    case MaxJobsPerUser:
    case MaxWall:
      return true;
    case GrpTres:
      return limit.tres == kCpu || limit.tres == kMemory || limit.tres == kNode;
    case MaxTresPerJob:
    case MaxTresPerUser:
      return limit.tres == kCpu || limit.tres == kNode;
    case GrpTresMins:
    case GrpTresRunMins:
    case MaxTresMinsPerJob:
    case MinTresPerJob:
      return limit.tres == kCpu;
    default:
      return false;
  }
}

bool caps_nodes(const EffectiveLimit& limit) {
  return limit.tres == kNode && (limit.kind == GrpTres || limit.kind == MaxTresPerJob ||
                                 limit.kind == MaxTresPerUser || limit.kind == MaxTresPerAccount);
}

// SEL-5, SEL-6
void set_sharing(const Site& site, const Request& request, Entry& entry) {
  using Mode = OverSubscribe::Mode;
  const auto [mode, rows] = *entry.partition->over_subscribe;
  const bool linear = *site.select.type == SelectType::Linear;
  const bool agrees = request.oversubscribe && request.exclusive == Exclusive::No;
  const bool shares = mode == Mode::Force || (mode == Mode::Yes && rows > 1 && agrees);
  entry.sharing = mode == Mode::Exclusive ? Sharing::WholeNode
                  : shares                ? Sharing::Shared
                                          : Sharing::OneRow;
  entry.unshared = (linear || entry.demand.takes_all_cpus) && !(shares && rows > 1);
}

// Under EnforcePartLimits=NO the lists are only tested when the job is about to start (BF-17).
bool only_lists_bar(const Site& site, const Entry& entry) {
  return entry.barred->rule == "SUB-6" && !*entry.partition->requires_reservation &&
         allows_user(site, entry.partition_id(), entry.job->trace->user) &&
         *site.enforce.partition_limits == EnforcePartLimits::No;
}

}  // namespace

void Admission::admit(Job& job, JobRecord& record) {
  admit(job, record, submit(site_, job.trace->user, job.request()));
}

void Admission::admit(Job& job, JobRecord& record, Submission submission) {
  const Request& request = job.request();
  job.user = users_.try_emplace(job.trace->user, users_.size()).first->second;
  record.name = job.trace->name;
  record.user = job.trace->user;
  record.account = request.account;
  record.qos = request.qos;
  record.submit = job.trace->at;
  record.time_limit = *submission.time_limit;
  if (!submission.entries.empty()) {
    const Credentials& first = submission.entries.front().credentials;
    record.partition = first.partition;
    if (first.qos != kNone) record.qos = site_.accounting.qos[first.qos].name;
    if (first.identity) {
      record.group = first.identity->group;
      record.account = first.identity->account;
    }
    if (first.association != kNone) {
      record.account = site_.accounting.associations[first.association].account;
    }
  }
  if (submission.refusal) {
    record.rejection = std::move(submission.refusal->reason);
    return;
  }
  for (const Reservation& reservation : site_.reservations) {
    if (reservation.name == request.reservation) job.reservation = &reservation;
  }
  job.entries.reserve(submission.entries.size());
  for (QueueEntry& queued : submission.entries) {
    job.entries.push_back(entry_of(job, std::move(queued)));
  }
}

Entry Admission::entry_of(Job& job, QueueEntry&& queued) {
  Entry entry{std::move(queued)};
  const Demand& demand = entry.demand;
  entry.job = &job;
  entry.terms = &terms_of(job, entry.credentials);
  entry.partition = &site_.partitions[entry.partition_id()];
  entry.partition_nodes = nodes_of(*entry.partition->classes);
  entry.eligible = nodes_of(demand.classes);
  if (!demand.excluded.empty()) {
    entry.eligible =
        std::make_shared<Bits>(*entry.eligible - Bits::of(cluster_.size(), demand.excluded));
  }
  if (!demand.required.empty()) entry.required = Bits::of(cluster_.size(), demand.required);
  set_sharing(site_, job.request(), entry);
  entry.queueable = !entry.barred || only_lists_bar(site_, entry);
  return entry;
}

const Terms& Admission::terms_of(const Job& job, const Credentials& credentials) {
  const auto [place, is_new] = terms_.try_emplace({job.user, credentials});
  Terms& terms = place->second;
  if (!is_new) return terms;

  for (const Pool& pool : charged_pools(site_, credentials)) {
    terms.pools.push_back(pool_id(pool, job));
    if (pool.scope == Pool::Scope::Association || pool.owner == credentials.qos) {
      terms.accrue_pools.push_back(terms.pools.back());
    }
  }
  for (EffectiveLimit& limit : effective_limits(site_, credentials)) {
    const int pool = limit.pool.scope == Pool::Scope::Job ? kNone : pool_id(limit.pool, job);
    if (pool != kNone) limited_[pool] = true;
    terms.limits.push_back({limit, pool, pending_reason(site_, limit), feeds_back(site_, limit)});
  }
  terms.priority_threshold = site_.scheduler.bf_min_prio_reserve;
  for (const BoundLimit& limit : terms.limits) {
    terms.limits_decay |= decays(limit.kind);
    if (limit.kind == MinPrioThreshold && limit.value > 0) {
      terms.priority_threshold = {limit.value, limit.origin};
    }
    if (caps_nodes(limit) && (terms.node_cap == nullptr || limit.value < terms.node_cap->value)) {
      terms.node_cap = &limit;
    }
  }
  if (credentials.qos != kNone) {
    terms.no_reserve = *site_.accounting.qos[credentials.qos].no_reserve;
    terms.usage_factor = *site_.accounting.qos[credentials.qos].usage_factor;
  }
  terms.preempt_mode = *preempt_mode(site_, credentials);
  terms.exempt_time = *exempt_time(site_, credentials);
  terms.grace_time = *grace_time(site_, credentials);
  terms.over_time_limit = *over_time_limit(site_, credentials.partition);
  return terms;
}

int Admission::pool_id(Pool pool, const Job& job) {
  if (pool.member.empty() && pool.scope == Pool::Scope::UserInQos) pool.member = job.trace->user;
  if (pool.member.empty() && pool.scope == Pool::Scope::AccountInQos) {
    pool.member = job.request().account;
  }
  const int id = pools_.try_emplace(std::move(pool), pools_.size()).first->second;
  limited_.resize(pools_.size());
  return id;
}

std::shared_ptr<const Bits> Admission::nodes_of(const std::vector<NodeClassId>& classes) {
  std::shared_ptr<const Bits>& nodes = node_sets_[classes];
  if (!nodes) nodes = std::make_shared<Bits>(cluster_.nodes_of(classes));
  return nodes;
}

}  // namespace sverify::scheduler

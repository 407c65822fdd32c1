#include "scheduler/main_pass.h"

#include <algorithm>

#include "scheduler/attempt.h"
#include "scheduler/eligibility.h"
#include "scheduler/record.h"

namespace sverify::scheduler {
namespace {

class MainPass {
 public:
  MainPass(State& state, bool full)
      : state_(state),
        settings_(state.site.scheduler),
        full_(full),
        available_(state.cluster.up()),
        closed_by_(state.site.partitions.size(), kNone),
        seen_(state.site.partitions.size()) {}

  PassReport run() {
    const std::vector<Entry*> order = state_.queue.in_order();
    for (Entry* entry : order) {
      if (entry->job->role == Role::Probe) {
        if (!entry->job->rehearsal) MainPass(*this).try_entry(*entry);
        continue;
      }
      // An array is tried again after each task that starts.
      while (!ended_ && entry->job->queued && try_entry(*entry)) ++started_;
      if (ended_) break;
    }
    return report_;
  }

 private:
  bool try_entry(Entry& entry) {
    if (entry.job->preempted_in_pass == state_.passes || !within_depth(entry)) return false;
    if (waits_for_backfill(entry) || !reaches_selection(entry)) return false;
    const Outcome outcome = attempt_start(state_, entry, available_, *entry.time_limit, Pass::Main);
    if (outcome == Outcome::Started) return true;
    report_.updates |= outcome == Outcome::Unavailable || outcome == Outcome::Barred;
    if (outcome == Outcome::Impossible && entry.job->entries.size() == 1) hold_for_good(*entry.job);

    // MAIN-9
    if (entry.required && entry.required->count() >= entry.demand.min_nodes) {
      available_ -= *entry.required;
      withdrawers_.push_back(&entry);
      return false;
    }
    // MAIN-6a, MAIN-8, MAIN-10
    const bool blocks =
        outcome == Outcome::Busy || (outcome == Outcome::OverLimit && *settings_.assoc_limit_stop);
    if (blocks && entry.job->reservation != nullptr) {
      closed_reservations_.push_back(entry.job);
    } else if (blocks && !below_reserve_threshold(state_, entry)) {
      close_partition(entry);
    }
    return false;
  }

  // MAIN-2, MAIN-3
  bool within_depth(Entry& entry) {
    if (*settings_.sched_max_job_start > 0 && started_ >= *settings_.sched_max_job_start) {
      ended_ = true;
      return false;
    }
    const Setting<Count>& most = settings_.partition_job_depth;
    if (*most > 0 && seen_[entry.partition_id()]++ >= *most) {
      if (entry.job->reason.kind == Reason::None) {
        hold(state_, *entry.job, {Reason::Priority}, Pass::Main, [&] {
          return Cause{"MAIN-3", {}, most.origin};
        });
      }
      return false;
    }
    ended_ = !full_ && depth_++ > *settings_.default_queue_depth;
    report_.complete = !ended_;
    return !ended_;
  }

  // BF-16: only its --time-min is within MaxTime.
  bool waits_for_backfill(const Entry& entry) const {
    return entry.job->request().time_min &&
           *entry.time_limit > *longest_time_limit(state_.site, entry.credentials) &&
           *entry.time_limit > *entry.partition->max_time;
  }

  bool reaches_selection(Entry& entry) {
    Job& job = *entry.job;
    if (const JobId closer = closer_of(entry); closer != kNone) {
      report_.updates = true;
      const Reason::Kind kind = job.reason.kind;
      if (kind == Reason::None || kind == Reason::Resources || kind == Reason::NodesWithdrawn ||
          kind == Reason::Priority) {
        hold(state_, job, {Reason::Priority}, Pass::Main, [&] {
          return Cause{"MAIN-5", {closer}};
        });
      }
      return false;
    }
    if (job.reason.is_limit() &&
        !passes_limits_before_selection(state_, entry, *entry.time_limit, Pass::Main)) {
      return false;
    }
    if (job.reason.kind == Reason::NodesUnavailable && entry.required &&
        !entry.required->within(available_)) {
      return false;
    }
    return has_enough_nodes(entry) && has_licenses(entry);
  }

  JobId closer_of(const Entry& entry) const {
    if (entry.job->reservation == nullptr) return closed_by_[entry.partition_id()];
    for (const Job* other : closed_reservations_) {
      if (other->reservation == entry.job->reservation) return other->id;
    }
    return kNone;
  }

  // MAIN-6b
  bool has_enough_nodes(Entry& entry) {
    if (available_.count_common(*entry.partition_nodes) >= entry.requested[kNode]) return true;
    hold(state_, *entry.job, {Reason::NodesWithdrawn}, Pass::Main, [&] {
      Cause cause{"MAIN-6"};
      for (const Entry* other : withdrawers_) {
        if (other->job != entry.job && other->partition_nodes->overlaps(*entry.partition_nodes)) {
          cause.blockers.push_back(other->job->id);
        }
      }
      return cause;
    });
    report_.updates = true;
    close_partition(entry);
    return false;
  }

  // MAIN-7, MAIN-11
  bool has_licenses(Entry& entry) {
    const int id = state_.ledger.short_license(entry);
    if (id == kNone) return true;
    const License& license = state_.site.licenses[id];
    ended_ = *settings_.bf_licenses && *settings_.backfill;
    hold(state_, *entry.job, {Reason::Licenses}, Pass::Main, [&] {
      Cause cause{ended_ ? "MAIN-11" : "MAIN-7", {}, license.origin};
      for (const Allocation* other : state_.cluster.allocations()) {
        if (holds_license(*other->entry, license)) cause.blockers.push_back(other->job().id);
      }
      return cause;
    });
    report_.updates = true;
    reclaim_licenses(state_, entry, Pass::Main);
    return false;
  }

  // MAIN-5
  void close_partition(const Entry& entry) {
    closed_by_[entry.partition_id()] = entry.job->id;
    available_ -= *entry.partition_nodes;
    withdrawers_.push_back(&entry);
  }

  void hold_for_good(Job& job) {
    state_.will_change();
    state_.queue.remove(job);
    state_.waiting.push_back(&job);
    job.held = true;
    job.entries.front().priority = 0;
    hold(state_, job, {Reason::BadConstraints}, Pass::Main, [] { return Cause{"MAIN-7"}; });
  }

  State& state_;
  const SchedulerSettings& settings_;
  const bool full_;
  Bits available_;
  std::vector<JobId> closed_by_;  // by partition
  std::vector<Count> seen_;
  std::vector<const Job*> closed_reservations_;
  std::vector<const Entry*> withdrawers_;
  Count depth_ = 0;
  Count started_ = 0;
  bool ended_ = false;
  PassReport report_;
};

}  // namespace

PassReport run_main_pass(State& state, bool full) {
  refresh_queue(state, Pass::Main);
  const PassReport report = state.queue.empty() ? PassReport{} : MainPass(state, full).run();
  if (report.updates) state.updated_at = state.now;
  publish_reasons(state);
  return report;
}

}  // namespace sverify::scheduler

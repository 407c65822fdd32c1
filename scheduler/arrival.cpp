#include "scheduler/arrival.h"

#include <algorithm>

#include "scheduler/attempt.h"
#include "scheduler/daemon.h"
#include "scheduler/eligibility.h"
#include "scheduler/layout.h"
#include "scheduler/lifecycle.h"
#include "scheduler/record.h"
#include "scheduler/run_now.h"

namespace sverify::scheduler {
namespace {

Count task_count(const Job& job) { return std::max<Count>(job.request().array.size(), 1); }

// Empty if the job is accepted.
std::string refusal(const State& state, const Job& job) {
  if (state.live_jobs + task_count(job) >= *state.site.max_job_count) {
    return "Resource temporarily unavailable (MaxJobCount)";
  }
  if (const BoundLimit* const limit = state.ledger.stops_submission(job, task_count(job))) {
    return limit->reason +
           "; Job violates accounting/QOS policy (job submit limit, user's size and/or time "
           "limits)";
  }
  const auto known = static_cast<Count>(state.by_number.size());
  for (const Dependency& dependency : job.request().dependencies) {
    if (dependency.kind != "singleton" && (dependency.job < 1 || dependency.job >= known)) {
      return "Job dependency problem";
    }
  }
  return {};
}

void accept(State& state, Job& job) {
  state.will_change();
  job.number = static_cast<Count>(state.by_number.size());
  state.by_number.push_back(&job);
  job.submit = job.trace->at;
  job.held = job.request().hold;
  if (job.request().begin_after > 0) job.begin = job.submit + job.request().begin_after;
  if (!job.request().array.empty()) job.array = &job;
  state.live_jobs += task_count(job);
  state.ledger.count_submitted(job, task_count(job));
  state.daemon->assign_priority(job);
  // select/linear sizes a job in the test at submission already.
  job.sized = *state.site.select.type == SelectType::Linear;
  state.record(job).accepted = true;
  state.record(job).state = "PENDING";
  state.updated_at = state.now;
  enter_pending(state, job);
  record_priority(state, job, state.now);
}

// SUB-12
const Job* pending_above(const State& state, const Entry& entry) {
  const bool by_order = has(state.site.release, Behaviour::TopPriorityRespectsOrder);
  const auto is_above = [&](const Entry& other) {
    const Job& rival = *other.job;
    if (&rival == entry.job || rival.reservation != entry.job->reservation) return false;
    if (rival.reason.is_limit() || rival.reason.kind == Reason::NodesUnavailable) return false;
    if (state.now - rival.begin < *state.site.scheduler.bf_min_age_reserve) return false;
    return by_order ? other.partition_nodes->overlaps(*entry.partition_nodes) &&
                          ranks_above(other, other.priority, entry, entry.priority)
                    : other.priority > entry.priority;
  };
  for (const Entry* other : state.queue.in_order()) {
    if (is_above(*other)) return other->job;
  }
  // Of the jobs that are barred for good, Slurm overlooks only those that show a partition limit.
  for (const Job* other : state.waiting) {
    const Entry& first = other->entries.front();
    if (!other->queued || !is_above(first)) continue;
    const std::string& reason = first.barred->reason;
    if (!reason.starts_with("Partition") || reason == "PartitionConfig") return other;
  }
  return nullptr;
}

// SUB-11
void start_at_once(State& state, Job& job) {
  std::vector<Entry*> entries;
  for (Entry& entry : job.entries) {
    if (entry.queueable) entries.push_back(&entry);
  }
  std::stable_sort(entries.begin(), entries.end(), [](const Entry* one, const Entry* other) {
    return one->tier() > other->tier();
  });
  for (Entry* entry : entries) {
    attempt_start(state, *entry, state.cluster.up(), *entry->time_limit, Pass::Submission);
    if (!job.pending() || job.preempted_at == state.now) return;
  }
}

// The nodes of the snapshot, with its CPU counts if it has them.
Placement placement_of(const State& state, const Entry& entry, std::vector<NodeShare> shares) {
  std::sort(shares.begin(), shares.end(),
            [](const NodeShare& one, const NodeShare& other) { return one.node < other.node; });
  const Count even = ceil_div(entry.demand.min_cpus, static_cast<Count>(shares.size()));
  Placement placement{.found_by = first_try(entry)};
  for (const NodeShare& share : shares) {
    const Segment& segment = state.cluster.segments()[state.cluster.segment_at(share.node)];
    const NodeClass& node = state.site.node_classes[segment.node_class];
    const Count cpus = share.cpus > 0 ? share.cpus : std::min(even, node.usable_cpus());
    Offer* const last = placement.picks.empty() ? nullptr : &placement.picks.back();
    if (last != nullptr && last->end == share.node && last->segment == &segment &&
        last->cpus == cpus) {
      ++last->end;
    } else if (last == nullptr || last->end <= share.node) {
      placement.picks.push_back(
          {share.node, share.node + 1, &segment, cpus, cpus, node.gres_count("gpu")});
    }
  }
  return placement;
}

}  // namespace

// A job that may not start at once is still tested, and so gets its first reason.
void consider_at_submission(State& state, Job& job) {
  const bool at_once = !*state.site.scheduler.defer && job.request().array.empty() &&
                       state.ledger.short_license(job.entries.front()) == kNone;
  const Job* const rival = at_once ? pending_above(state, job.entries.front()) : nullptr;
  if (rival != nullptr && job.reason.kind == Reason::None) {
    hold(state, job, {Reason::Priority}, Pass::Submission, [&] {
      return Cause{"SUB-12", {rival->id}};
    });
  }
  if (at_once && rival == nullptr && job.request().interactive()) {
    start_at_once(state, job);
    return;
  }
  for (Entry& entry : job.entries) {
    if (entry.queueable && test_at_submission(state, entry)) return;
  }
}

void submit_job(State& state, Job& job) {
  if (job.entries.empty()) return;
  state.record(job).rejection = refusal(state, job);
  if (!state.record(job).rejection.empty()) return;
  accept(state, job);
  if (job.queued) state.daemon->consider(job);
  state.pass_requested |= job.pending();
  publish_reasons(state);
}

void adopt_job(State& state, Job& job, const RunningAtStart& running) {
  if (job.entries.empty()) return;
  accept(state, job);
  const Entry& entry = job.entries.front();
  std::optional<Placement> placement;
  if (!running.shares.empty()) {
    placement = placement_of(state, entry, running.shares);
  } else if (auto found = select_now(state.cluster, entry, state.cluster.up() & *entry.eligible, {},
                                     nullptr)) {
    placement = std::move(found->placement);
  }
  if (placement) {
    std::unique_ptr<Allocation> allocation = lay_out(Scene{state.cluster}, entry, *placement);
    allocation->time_limit = *entry.time_limit;
    start_job(state, std::move(allocation), Pass::Main, running.start);
  }
  publish_reasons(state);
}

}  // namespace sverify::scheduler

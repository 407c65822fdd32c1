#include "scheduler/attempt.h"

#include "scheduler/layout.h"
#include "scheduler/lifecycle.h"
#include "scheduler/record.h"
#include "scheduler/reservations.h"
#include "scheduler/run_now.h"
#include "scheduler/view.h"

namespace sverify::scheduler {
namespace {

// Slurm says "busy" as soon as one usable node is closed to the job, even if too few are up.
Outcome failure(const State& state, const Entry& entry, const Bits& usable) {
  const Cluster& cluster = state.cluster;
  const std::optional<Claim>& alone = claim_alone(cluster, entry);
  if (!alone) return Outcome::Impossible;
  if (entry.required && !entry.required->within(usable)) return Outcome::Unavailable;
  if (alone->nodes.within(usable) || usable.overlaps(state.completing_nodes)) return Outcome::Busy;
  const bool preempts = *state.site.preempt.type != PreemptType::None;
  if (!preempts && open_nodes(cluster, entry, usable) != usable) return Outcome::Busy;
  return claim_alone(cluster, entry, usable) ? Outcome::Busy : Outcome::Unavailable;
}

void hold_for_nodes(State& state, const Entry& entry, Outcome outcome, Pass pass) {
  const Reason reason = outcome == Outcome::Unavailable
                            ? Reason{Reason::NodesUnavailable, nullptr, &entry}
                            : Reason{Reason::Resources};
  hold(state, *entry.job, reason, pass, [&] {
    return Cause{"SEL-4", jobs_on(state.cluster, *entry.eligible)};
  });
}

// What is tested before any node is looked at.
std::optional<Outcome> screen(State& state, Entry& entry, Minutes time_limit, Pass pass) {
  if (!passes_limits_before_selection(state, entry, time_limit, pass)) return Outcome::OverLimit;
  if (entry.barred) {
    hold_as_barred(state, entry, pass);
    return Outcome::Barred;
  }
  if (!passes_node_cap(state, entry, pass)) return Outcome::OverLimit;
  return std::nullopt;
}

Bits usable_nodes(const State& state, const Entry& entry, const Bits& available,
                  Minutes time_limit) {
  Bits usable = available & *entry.eligible;
  apply_reservations(state.site, *entry.job, state.now, state.now + span_of(time_limit), usable);
  return usable;
}

// MAIN-7: a limit outranks any other failure.
Outcome fail(State& state, Entry& entry, const Bits& usable, Minutes time_limit, Pass pass) {
  const Outcome outcome = failure(state, entry, usable);
  if (!entry.terms->limits.empty()) {
    const Bits* const known = entry.required ? &*entry.required : nullptr;
    if (!passes_limits_after_selection(state, entry, time_limit, assumed_charge(state, entry),
                                       known, pass)) {
      return Outcome::OverLimit;
    }
  }
  hold_for_nodes(state, entry, outcome, pass);

  return outcome;
}

// PRE-10
void preempt_for(State& state, Job& job, const Allocations& victims, Pass pass) {
  std::vector<JobId> ids;
  for (const Allocation* victim : victims) ids.push_back(victim->job().id);
  hold(state, job, {Reason::Resources}, pass, [&] { return Cause{"PRE-10", ids}; });
  const Seconds pause = *state.site.kill_wait + *state.site.message_timeout;
  if (job.role != Role::Real || job.preempted_at > state.now - pause) return;
  job.preempted_at = state.now;
  job.preempted_in_pass = state.passes;
  state.alarms.push(state.now + pause);

  std::vector<JobId> fresh = ids;
  std::erase_if(fresh, [&](JobId id) { return state.jobs[id].signalled; });
  if (!fresh.empty() && state.options.observer != nullptr) {
    state.will_change();
    state.options.observer->before_preemption(View(state, state.now), job.id, fresh);
  }
  for (const JobId id : ids) preempt_job(state, state.jobs[id], job.id);
}

// Notes what the job would get, and changes nothing.
Outcome rehearse(const State& state, const Entry& entry, const Selection& selection, Pass pass) {
  Job& job = *entry.job;
  if (job.role == Role::Follower) return Outcome::Busy;
  job.rehearsal = std::make_unique<Rehearsal>(
      Rehearsal{&entry, pass, selection.placement.nodes(state.cluster.size()).list(), {}});
  for (const Allocation* victim : selection.victims) {
    job.rehearsal->victims.push_back(victim->job().id);
  }
  return Outcome::Started;
}

}  // namespace

bool passes_limits_before_selection(State& state, Entry& entry, Minutes time_limit, Pass pass) {
  if (entry.terms->limits.empty()) return true;
  if (entry.job->reason.is_limit()) set_reason(state, *entry.job, {});
  const BoundLimit* const limit =
      state.ledger.stops_before_selection(entry, time_limit, state.past);
  if (limit != nullptr) hold_on_limit(state, *entry.job, *limit, pass, "LIM-4");
  return limit == nullptr;
}

bool passes_limits_after_selection(State& state, Entry& entry, Minutes time_limit,
                                   const TresVector& charge, const Bits* nodes, Pass pass) {
  if (entry.terms->limits_decay) entry.last_charge = charge;
  const BoundLimit* const limit =
      state.ledger.stops_after_selection({entry, time_limit, charge, nodes}, state.past);
  if (limit != nullptr) hold_on_limit(state, *entry.job, *limit, pass, "LIM-5");
  return limit == nullptr;
}

bool passes_node_cap(State& state, Entry& entry, Pass pass) {
  const BoundLimit* const cap = entry.terms->node_cap;
  if (cap == nullptr || entry.demand.min_nodes <= cap->value) return true;
  hold(state, *entry.job, {Reason::Limit, cap}, pass, [&] {
    return Cause{"LIM-9", {}, cap->origin};
  });
  return false;
}

TresVector assumed_charge(const State& state, const Entry& entry) {
  const std::optional<Claim>& alone = claim_alone(state.cluster, entry);
  if (!alone) return entry.requested;
  TresVector charge = alone->charge;
  if (!entry.job->sized) {
    charge[kCpu] = entry.demand.min_cpus;
    charge[kBilling] = std::min(charge[kBilling], entry.requested[kBilling]);
  }
  const MemoryDemand& memory = entry.demand.memory;
  if (memory.per == MemoryDemand::Per::Cpu) charge[kMemory] = memory.amount * charge[kCpu];
  return charge;
}

void reclaim_licenses(State& state, Entry& entry, Pass pass) {
  if (!*state.site.preempt.reclaim_licenses) return;
  Ledger after = state.ledger;
  Allocations victims;
  for (const Allocation* candidate : preemption_candidates(state.cluster, entry, state.now, true)) {
    const int lacking = after.short_license(entry);
    if (lacking == kNone) break;
    const PreemptMode mode = candidate->entry->terms->preempt_mode;
    if (mode == PreemptMode::Off || mode == PreemptMode::Suspend) continue;
    if (!holds_license(*candidate->entry, state.site.licenses[lacking])) continue;
    after.count_licenses(*candidate->entry, -1);
    victims.push_back(candidate);
  }
  if (after.short_license(entry) != kNone || screen(state, entry, *entry.time_limit, pass)) return;
  preempt_for(state, *entry.job, victims, pass);
}

bool test_at_submission(State& state, Entry& entry) {
  if (screen(state, entry, *entry.time_limit, Pass::Submission)) return false;
  const Cluster& cluster = state.cluster;
  const Bits usable = usable_nodes(state, entry, cluster.up(), *entry.time_limit);
  Bits open = open_nodes(cluster, entry, usable);
  add_exclusive_victims(preemption_candidates(cluster, entry, state.now), usable, open);
  const std::optional<Claim>& alone = claim_alone(cluster, entry);
  if (!alone || alone->nodes.within(open) || claim_alone(cluster, entry, open)) return true;
  hold_for_nodes(state, entry, failure(state, entry, usable), Pass::Submission);
  return false;
}

Outcome attempt_start(State& state, Entry& entry, const Bits& available, Minutes time_limit,
                      Pass pass) {
  Job& job = *entry.job;
  if (const std::optional<Outcome> stop = screen(state, entry, time_limit, pass)) return *stop;
  const Bits usable = usable_nodes(state, entry, available, time_limit);
  const std::optional<Bits> favoured = state.ledger.group_nodes(*entry.terms);
  const std::optional<Selection> selection = select_now(
      state.cluster, entry, usable - state.completing_nodes,
      preemption_candidates(state.cluster, entry, state.now), favoured ? &*favoured : nullptr);
  if (!selection) return fail(state, entry, usable, time_limit, pass);

  job.sized = true;
  const Scene scene{state.cluster};
  if (!entry.terms->limits.empty()) {
    const Claim claim = claim_of(scene, entry, selection->placement);
    const bool knows_nodes = !selection->supposed ||
                             *state.site.select.type == SelectType::Linear ||
                             has(state.site.release, Behaviour::GroupNodesAllowForVictims);
    if (!passes_limits_after_selection(state, entry, time_limit, claim.charge,
                                       knows_nodes ? &claim.nodes : nullptr, pass)) {
      return Outcome::OverLimit;
    }
  }
  if (selection->victims.empty() && selection->supposed && !*state.site.preempt.gang) {
    return fail(state, entry, usable, time_limit, pass);
  }
  if (job.role != Role::Real) return rehearse(state, entry, *selection, pass);
  for (const Allocation* victim : selection->suspended) victim->job().keeps_end = true;
  if (!selection->victims.empty()) {
    preempt_for(state, job, selection->victims, pass);
    return Outcome::Busy;
  }
  std::unique_ptr<Allocation> allocation = lay_out(scene, entry, selection->placement);
  allocation->time_limit = time_limit;
  start_job(state, std::move(allocation), pass, state.now);
  return Outcome::Started;
}

}  // namespace sverify::scheduler

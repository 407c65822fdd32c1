// What is in use at the snapshot's moment: nodes, licences and limits.
#include <algorithm>
#include <tuple>

#include "model/limit_units.h"
#include "scheduler/layout.h"
#include "scheduler/live/loaded.h"

namespace sverify::scheduler {
namespace {

// The QOS, account, user and partition, as LimitUse has them.
using PoolNames = std::array<std::string, 4>;

PoolNames names_of(const Accounting& accounting, const Pool& pool) {
  if (pool.scope == Pool::Scope::Association) {
    const Association& row = accounting.associations[pool.owner];
    return {"", row.account, row.user, row.partition};
  }
  return {accounting.qos[pool.owner].name,
          pool.scope == Pool::Scope::AccountInQos ? pool.member : "",
          pool.scope == Pool::Scope::UserInQos ? pool.member : "", ""};
}

// Cores that are closed to the subject have a stand-in, so the jobs on them must not count too.
void leave_closed_cores(const LiveReservation& reservation, const LiveJob& job,
                        std::vector<NodeShare>& shares) {
  if ((job.request.reservation == reservation.name) == reservation.is_own) return;
  for (NodeShare& share : shares) {
    if (std::ranges::binary_search(reservation.closed, share.node, {}, &NodeShare::node))
      share.cpus = 0;
  }
}

}  // namespace

void Loaded::seat_all() {
  if (!state.site.partitions.empty()) seat_closed_cores();
  std::vector<std::tuple<NodeId, Seconds, JobId>> order;
  std::map<std::string, std::vector<NodeShare>> by_owner;
  for (JobId id = 0; id < std::ssize(live_.jobs); ++id) {
    const std::vector<NodeShare>& shares = use_.by_job[id];
    if (shares.empty() || live_.jobs[id].phase == JobPhase::Completing) continue;
    if (!state.jobs[id].entries.empty()) {
      order.emplace_back(shares.front().node, live_.jobs[id].start, id);
    } else if (!state.site.partitions.empty()) {
      seat(new_stand_in(""), shares);  // its partition is hidden
    }
  }
  // In node order, segments are split at the end of their list.
  std::sort(order.begin(), order.end());
  for (const auto& [node, start, id] : order) seat(state.jobs[id], std::move(use_.by_job[id]));
  if (state.site.partitions.empty()) return;
  for (const NodeShare& share : use_.unexplained)
    by_owner[live_.nodes[share.node].owner].push_back(share);
  for (const auto& [owner, shares] : by_owner) seat(new_stand_in(owner), shares);
  count_unseen_licenses(new_stand_in(""));
}

void Loaded::seat_closed_cores() {
  for (const LiveReservation& live : live_.reservations) {
    if (live.closed.empty()) continue;
    for (std::size_t index = 0; index < live_.jobs.size(); ++index)
      leave_closed_cores(live, live_.jobs[index], use_.by_job[index]);
    const Reservation& reservation =
        *std::ranges::find(state.site.reservations, live.name, &Reservation::name);
    Job& stand_in = new_stand_in("");
    seat(stand_in, live.closed);
    closed_cores_.emplace(stand_in.id, &reservation);
    if (live.is_own || reservation.end >= kYear) continue;
    stand_in.allocation->end = reservation.end;
    state.cluster.update(*stand_in.allocation);
    if (purpose_ == Purpose::RunOn)
      state.script_ends.emplace(stand_in.script_end = reservation.end, stand_in.id);
  }
}

// It never ends, is never preempted, and counts against no limit.
Job& Loaded::new_stand_in(const std::string& owner) {
  Job& job = new_job({.user = owner});
  QueueEntry entry{.credentials = {.partition = 0}};
  entry.demand.tracks_memory = *state.site.select.tracks_memory;
  entry.demand.owns_node = !owner.empty();
  state.admission.admit(job, state.record(job), {.entries = {entry}});
  Entry& admitted = job.entries.front();
  admitted.terms = &never_preempted_;
  admitted.partition = &no_partition_;
  admitted.sharing = Sharing::OneRow;
  admitted.unshared = *state.site.select.type == SelectType::Linear;
  job.phase = Phase::Finished;
  return job;
}

void Loaded::seat(Job& job, std::vector<NodeShare> shares) {
  static const LiveJob kUnlisted;
  const LiveJob& listed = job.id < std::ssize(live_.jobs) ? live_.jobs[job.id] : kUnlisted;
  const Entry& entry = job.entries.front();
  const bool suspended = listed.phase == JobPhase::Suspended;
  const bool gang = *state.site.preempt.gang;
  for (NodeShare& share : shares) {
    if (suspended && !gang) share.cpus = 0;  // `scontrol suspend` frees the cores
  }
  job.allocation = lay_out(Scene{state.cluster}, entry, shares);
  Allocation& held = *job.allocation;
  if (listed.tres.size() == held.charge.size()) held.charge = listed.tres;
  held.suspended = suspended;
  held.time_limit = *entry.time_limit;
  held.start = std::min<Seconds>(listed.start, 0);
  held.end = span_of(held.time_limit) - listed.run_time;
  if (!suspended && listed.end != kNever && held.time_limit < kUnlimited) held.end = listed.end;
  job.phase = Phase::Running;
  job.ran = listed.run_time;
  job.signalled = job.keeps_end = listed.preempted != kNever;
  state.cluster.add(held);
  state.ledger.add(held);
  state.ledger.count_licenses(entry, 1);
  if (purpose_ == Purpose::OneCycle) return;

  JobRecord& record = state.record(job);
  record.runs.push_back({.start = held.start});
  if (suspended || job.signalled) record.preemptions.emplace_back();
  if (job.array != nullptr) ++job.array->running_tasks;
  if (entry.terms == &never_preempted_) return;
  if (gang) {
    state.gangs[entry.partition_id()].push_back(
        {&job, suspended ? GangMember::Turn::Out : GangMember::Turn::Active});
  }
  if (entry.terms->exempt_time > 0) state.alarms.push(held.start + entry.terms->exempt_time);
  if (suspended || held.time_limit >= kUnlimited || job.signalled) return;
  // An overdue job is left to the check of time limits.
  if (held.end > 0) state.script_ends.emplace(job.script_end = held.end, job.id);
}

void Loaded::count_unseen_licenses(Job& stand_in) {
  Entry& entry = stand_in.entries.front();
  for (const LicenseUse& use : live_.licenses) {
    const int id = state.site.find_license(use.name);
    const Count unseen = id == kNone ? 0 : use.used - state.ledger.licenses_in_use(id);
    if (unseen > 0) entry.demand.licenses.push_back({use.name, unseen});
  }
  // Slurm keeps a reservation's licences from any other job that would overlap it.
  const Job* const asked = subject_ == kNone ? nullptr : &state.jobs[subject_];
  const bool is_queued = asked != nullptr && !asked->entries.empty();
  const Seconds span = is_queued ? span_of(*asked->entries.front().time_limit) : 1;
  for (const Reservation& reservation : state.site.reservations) {
    const auto live =
        std::ranges::find(live_.reservations, reservation.name, &LiveReservation::name);
    if (live == live_.reservations.end() || reservation.end <= 0 || reservation.start >= span ||
        (is_queued && asked->reservation == &reservation)) {
      continue;
    }
    for (const LicenseRequest& license : live->licenses) {
      if (state.site.find_license(license.name) == kNone) continue;
      entry.demand.licenses.push_back(license);
      reserved_licenses_.emplace_back(&reservation, license);
    }
  }
  state.ledger.count_licenses(entry, 1);
}

// Past use, and that of hidden jobs, is taken off each limit.
void Loaded::count_unseen_use() {
  std::map<std::tuple<PoolNames, LimitKind, std::string>, Count> reported;
  for (const LimitUse& use : live_.limit_uses)
    reported[{{use.qos, use.account, use.user, use.partition}, use.kind, use.tres}] = use.used;
  if (reported.empty()) return;
  const bool all_jobs = lists_all_jobs(live_);
  for (auto& [key, terms] : state.admission.terms()) {
    for (BoundLimit& limit : terms.limits) {
      const bool budget = is_budget(limit.kind);
      if (limit.pool_id == kNone || (all_jobs && !budget) || is_accrue_limit(limit)) continue;
      const auto found = reported.find({names_of(state.site.accounting, limit.pool), limit.kind,
                                        limit.tres == kNone ? "" : (*state.site.tres)[limit.tres]});
      if (found == reported.end()) continue;
      const Count unseen =
          std::max<Count>(found->second - state.ledger.use_of(limit, state.past), 0);
      unseen_use_[&limit] = unseen;
      limit.value -= unseen;
    }
  }
}

}  // namespace sverify::scheduler

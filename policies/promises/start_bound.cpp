#include "policies/promises/start_bound.h"

#include <algorithm>
#include <set>
#include <utility>

#include "encoder/priority.h"
#include "policies/locations.h"
#include "policies/overtakers.h"
#include "policies/preemption/parts.h"
#include "policies/promises/forms.h"
#include "policies/promises/passing.h"
#include "policies/promises/ranking.h"
#include "policies/queue_cycles.h"
#include "policies/uneven_charges.h"
#include "policies/watch.h"

namespace sverify::promises {
namespace {

// BF-15: time limits are enforced by a sweep.
constexpr Seconds kSweep = 30;

Workload batch_only(Workload workload) {
  workload.interactive = false;
  return workload;
}

// BF-7: a start that is planned in the window's last bf_resolution holds no nodes, so until the
// window has moved on, a new job can take the place of this holder.
Seconds slip_at_window_end(const Site& site, const Submitter& holder) {
  const SchedulerSettings& settings = site.scheduler;
  if (!settings.backfills()) return 0;
  const Minutes spare = std::max<Minutes>(*settings.bf_window - *holder.longest, 0);
  return std::max<Seconds>(*settings.bf_resolution - spare * kMinute, 0);
}

class Prover {
 public:
  Prover(const Inquiry& inquiry, const Promise& promise, Solver& solver)
      : inquiry_(inquiry),
        site_(inquiry.site),
        promise_(promise),
        solver_(solver),
        proof_(prove_no_overtaking(inquiry, solver, Horizon::Once,
                                   [](const Submitter&) { return false; })),
        suspension_gap_(std::exchange(proof_.gap, {})),
        own_kinds_(kinds_in(site_, inquiry.population, promise.jobs)),
        outside_kinds_(kinds_in(site_, inquiry.population, everyone(), &promise.jobs)),
        all_(distinct(kinds_in(site_, inquiry.population, everyone()))),
        ranking_(site_, solver),
        cycles_(site_, all_),
        by_outsiders_(site_, inquiry.workload, solver, Horizon::Once),
        by_peers_(site_, batch_only(inquiry.workload), solver, Horizon::Once) {}

  Proof run() && {
    const Submitters own = distinct(own_kinds_);
    const Submitters outsiders = distinct(outside_kinds_);
    for (const Submitter* who : own)
      examine(*who, neighbours(site_, *who, outsiders),
              *promise_.own_jobs_leave_room ? Submitters{} : neighbours(site_, *who, own));
    UnevenCharges charges(site_);
    for (const Submitter* who : own_kinds_) {
      check_limits(*who);
      charges.examine(*who);
    }
    charges.add_to(proof_);
    if (*site_.scheduler.sched_interval < 0 ||
        (*site_.scheduler.bf_licenses && !site_.licenses.empty()))
      proof_.gap = "the main pass may not get as far as a promised job";
    if (proof_.missing.empty()) proof_.missing = ranking_.missing(inquiry_.given);
    if (proof_.suspects.empty() && bound_ < kYear && is_certain())
      proof_.best_bound = ceil_div(bound_, kMinute) * kMinute;
    if (bound_ > promise_.time && slow_.empty())
      proof_.gap = "the scheduler's own cycle may take longer than that";

    // One trace is enough, so the other causes are tried only if the first gives none.
    const auto fails_outright = [](const Suspect& each) {
      return each.variant == kFailedPreemption;
    };
    proof_.suspects.insert(proof_.suspects.begin(), slow_.begin(), slow_.end());
    std::stable_partition(proof_.suspects.begin(), proof_.suspects.end(), fails_outright);
    for (Suspect& each : proof_.suspects)
      each.last_resort = each.cause.id != proof_.suspects.front().cause.id;
    assume();
    return std::move(proof_);
  }

 private:
  bool is_certain() const {
    return proof_.gap.empty() && proof_.missing.empty() && !solver_.gave_up();
  }

  Suspect suspect(Delay delay, Cause cause, const Submitter& who, const Submitter& other) const {
    return {.cause = std::move(cause),
            .parties = cast(inquiry_, promise_, {&who, &other}),
            .node_class = common_class(site_, who, other),
            .variant = delay};
  }

  void examine(const Submitter& who, const Submitters& outsiders, const Submitters& peers) {
    Submitters holders = outsiders;
    holders.insert(holders.end(), peers.begin(), peers.end());
    add_waits(who, holders);
    for (const Submitter* rival : outsiders) {
      if (ranking_.may_stand_before(*rival, who))
        proof_.suspects.push_back(
            suspect(kOutranked, outranked_cause(site_, *rival, who), who, *rival));
      else if (cycles_.may_be_carried_before(*rival, who))
        proof_.gap = kCarriedPast;
    }
    const auto found = [&](Gap gap, const Rivalry& rivalry) { add_passing(gap, rivalry); };
    if (!find_passings(site_, by_outsiders_, who, outsiders, holders, found) ||
        !find_passings(site_, by_peers_, who, peers, holders, found))
      proof_.gap = "a lower job may pass by a rule that has no name";
  }

  void add_passing(Gap gap, const Rivalry& rivalry, const EffectiveLimit* limit = nullptr) {
    if (passings_.emplace(gap, rivalry.victim, rivalry.rival).second)
      proof_.suspects.push_back(passing_suspect(inquiry_, promise_, gap, rivalry, limit));
  }

  // It waits for the last job to end or to become preemptable, and then for the preemption.
  void add_waits(const Submitter& who, const Submitters& holders) {
    const Submitters near = neighbours(site_, who, all_);
    Seconds closing = 2 * scheduling_cycle(site_);
    Seconds late = 0;
    for (const Submitter* holder : near) late = std::max(late, overrun(site_, *holder));
    Seconds slip = 0;
    for (const Submitter* holder : holders) {
      if (!preempts(site_, who, *holder) || *exempt_time(site_, holder->credentials) > 0)
        slip = std::max(slip, slip_at_window_end(site_, *holder));
      if (preempts(site_, who, *holder))
        closing = std::max(closing, std::min(*grace_time(site_, holder->credentials), kYear) +
                                        preemption::latency(site_));
    }
    bound_ = std::max(bound_, closing);
    for (const Submitter* holder : holders) {
      const bool yields = preempts(site_, who, *holder);
      if (yields) check_preemption(who, *holder, near);
      const Seconds ends = std::min(*holder->longest * kMinute, kYear) + late + slip + kSweep;
      const Seconds lasts = yields ? std::min(*exempt_time(site_, holder->credentials), ends)
                                   : ends + *site_.kill_wait;
      if (lasts > 0 && !suspension_gap_.empty()) proof_.gap = suspension_gap_;
      bound_ = std::max(bound_, lasts + closing);
      if (lasts + closing > promise_.time) slow_.push_back(slow_holder(who, *holder, yields));
    }
  }

  Suspect slow_holder(const Submitter& who, const Submitter& holder, bool yields) const {
    if (!yields) {
      const Origin& partition = site_.partitions[holder.credentials.partition].origin;
      return suspect(kLongJob,
                     {.id = "long-jobs",
                      .locations = {located(site_, holder.longest.origin, "MaxTime", partition)},
                      .rules = {"BF-3", "PRE-2"}},
                     who, holder);
    }
    Cause cause{.id = "slow-preemption", .rules = {"PRE-6", "PRE-8"}};
    add_written(cause.locations, {exempt_time(site_, holder.credentials).origin,
                                  grace_time(site_, holder.credentials).origin});
    return suspect(kSlowPreemption, std::move(cause), who, holder);
  }

  // PRE-3, PRE-5, PRE-11, PRE-12: preempting the holder frees all that it holds.
  void check_preemption(const Submitter& who, const Submitter& holder, const Submitters& near) {
    const Pairing rules = pairing(site_, who.credentials, holder.credentials);
    const auto in_other_mode = [&](const Submitter* other) {
      return may_preempt(site_, who.credentials, other->credentials) != MayPreempt::No &&
             preemption::kills(*preempt_mode(site_, other->credentials)) !=
                 preemption::kills(rules.mode);
    };
    if (*site_.preempt.min_exempt_priority < kUnlimited ||
        (rules.by_qos && std::any_of(near.begin(), near.end(), in_other_mode)))
      proof_.gap = "mixed preemption modes or min_exempt_priority may spare a job in its way";
    check_refill(who, holder);

    Meeting meeting{rules, habits(site_, inquiry_.workload, who.credentials),
                    habits(site_, inquiry_.workload, holder.credentials)};
    for (const NodeClassId id : *site_.partitions[who.credentials.partition].classes) {
      if (!site_.in_partition(id, holder.credentials.partition)) continue;
      meeting.put_on(site_, id);
      if (!is_hindered(meeting)) continue;
      Cause cause{.id = "failed-preemption", .rules = {"PRE-3", "PRE-11"}};
      for (const Submitter* each : {&who, &holder})
        add_written(cause.locations,
                    {site_.partitions[each->credentials.partition].exclusive_user.origin});
      if (!preemption::kills(rules.mode))
        add_written(cause.locations, {preempt_mode(site_, holder.credentials).origin});
      proof_.suspects.push_back(suspect(kFailedPreemption, std::move(cause), who, holder));
      if (*site_.node_classes[id].available) proof_.suspects.back().node_class = id;
      return;
    }
  }

  bool is_hindered(const Meeting& meeting) {
    const auto [entry, is_new] = hindered_.try_emplace(meeting);
    if (!is_new) return entry->second;
    solver_.reset();
    const Term hindered = any_encounter(solver_, meeting).encounter.hindered();
    return entry->second = preemption::possible(solver_, "hindered", {hindered});
  }

  // PRE-10: during a grace time, no new holder takes what has been freed.
  void check_refill(const Submitter& who, const Submitter& holder) {
    if (*grace_time(site_, holder.credentials) == 0) return;
    solver_.reset();
    const Standing waiting{
        .age = solver_.integer("age", 0, kYear),
        .priority = *site_.priority.multifactor ? who.fixed_priority : kFirstBasicPriority};
    const Treatment treatment = treat(site_, who, waiting);
    const Term backfilled =
        site_.scheduler.backfills() && (!treatment.reserves || has_no_reserve(site_, holder));
    const Term jumps =
        inquiry_.workload.interactive &&
        passes_at_submission(site_, waiting, holder.fixed_priority + priority_leeway(site_), true);
    if (preemption::possible(solver_, "refill", {backfilled || !treatment.blocks}))
      proof_.gap = "new jobs may take the freed nodes during a grace time";
    else if (preemption::possible(solver_, "refill.interactive", {jumps}))
      proof_.gap = "an srun or salloc may take the freed nodes during a grace time";
  }

  // Stand-ins are few, so an account that has the same limit stands for the pool's own.
  bool may_share(const Submitter& other, const EffectiveLimit& limit) const {
    const auto& tree = site_.accounting.associations;
    return std::any_of(other.pools.begin(), other.pools.end(), [&](const Pool& pool) {
      if (pool.scope != limit.pool.scope) return false;
      if (pool.scope != Pool::Scope::Association || pool == limit.pool)
        return pool.owner == limit.pool.owner;
      const auto same = [&](const Limit& each) { return each.kind == limit.kind; };
      const Association& row = tree[pool.owner];
      return row.user.empty() && !has_name(named_.accounts, row.account) &&
             !has_name(named_.accounts, tree[limit.pool.owner].account) &&
             std::any_of(row.limits.begin(), row.limits.end(), same);
    });
  }

  // LIM-5, PRE-13: no job that counts against the promise uses up a limit of the promised job.
  void check_limits(const Submitter& who) {
    for (const EffectiveLimit& limit : who.limits) {
      if (!preemption::is_used_up(site_, limit) || !pools_.insert(limit.pool).second) continue;
      const auto shares = [&](const Submitter* other) { return may_share(*other, limit); };
      const auto outsider = std::find_if(outside_kinds_.begin(), outside_kinds_.end(), shares);
      if (outsider == outside_kinds_.end() && *promise_.own_jobs_leave_room) continue;
      const Submitter* rival = outsider != outside_kinds_.end() ? *outsider : &who;
      add_passing(Gap::Limit, {&who, rival, rival, common_class(site_, who, who)}, &limit);
    }
  }

  void assume() {
    std::vector<std::string>& all = proof_.assumptions;
    std::erase_if(all, [](const std::string& each) { return each.starts_with("stays-first"); });
    all.insert(all.begin(),
               *promise_.own_jobs_leave_room
                   ? "own-jobs-leave-room: the wait counts while other promised jobs and the "
                     "user's own leave room, and none of them waits ahead or starts first"
                   : "first-in-queue: the wait counts while the user's own jobs leave room, and no "
                     "other promised job waits ahead, starts from ahead or starts by srun");
    all.insert(all.end(), {kOrdinaryJobs, "no-nice: nobody changes a job's priority by hand"});
    if (*site_.scheduler.sched_max_job_start > 0)
      all.emplace_back("within-reach: jobs on other nodes do not use up sched_max_job_start");
    if (!site_.licenses.empty()) all.emplace_back("no-licenses: the job asks for no licence");
    if (*site_.preempt.type != PreemptType::None)
      all.emplace_back(
          "prompt-exit: a preempted job exits when told to, on the nodes first chosen");
  }

  const Inquiry& inquiry_;
  const Site& site_;
  const Promise& promise_;
  Solver& solver_;
  Proof proof_;
  const std::string suspension_gap_;
  const Submitters own_kinds_;
  const Submitters outside_kinds_;
  const Submitters all_;
  const Named named_ = PolicyFile{.promises = {promise_}}.named();
  Ranking ranking_;
  QueueCycles cycles_;
  OvertakingProof by_outsiders_;
  OvertakingProof by_peers_;  // whose interactive starts are in the small print
  Seconds bound_ = 0;
  std::vector<Suspect> slow_;  // holders that stay too long, but not for ever
  std::map<Meeting, bool> hindered_;
  std::set<Pool> pools_;
  std::set<std::tuple<Gap, const Submitter*, const Submitter*>> passings_;
};

}  // namespace

Proof prove_start_bound(const Inquiry& inquiry, const Promise& promise, Solver& solver) {
  return Prover(inquiry, promise, solver).run();
}

}  // namespace sverify::promises

#include "scheduler/backfill.h"

#include <algorithm>
#include <set>
#include <utility>

#include "scheduler/attempt.h"
#include "scheduler/backfill_quota.h"
#include "scheduler/eligibility.h"
#include "scheduler/horizon.h"
#include "scheduler/layout.h"
#include "scheduler/node_plan.h"
#include "scheduler/record.h"
#include "scheduler/reservations.h"
#include "scheduler/will_run.h"

namespace sverify::scheduler {
namespace {

constexpr Seconds kLimitRetry = 500;       // BF-13
constexpr std::size_t kShortTrace = 2000;  // jobs

// One entry's search for a start (BF-4).
struct Search {
  Entry& entry;
  Seconds duration = 0;
  bool now_only = false;  // BF-10
  Origin now_only_by{};
  bool tested = false;
  Seconds later = kNever;  // the next time to try

  Seconds start = kNever;
  bool moves = false;     // with the clock
  Bits open{};            // the nodes that it could choose from
  Placement placement{};  // until a job is stopped
  Bits nodes{};
};

enum class Step { Started, Reserved, Dropped };

class Cycle {
 public:
  Cycle(State& state, Count depth)
      : state_(state),
        depth_(depth),
        site_(state.site),
        settings_(site_.scheduler),
        now_(state.now),
        resolution_(std::max<Seconds>(*settings_.bf_resolution, 1)),
        window_end_(now_ + *settings_.bf_window * kMinute),
        order_(state.queue.in_order()),
        hopeful_(order_.size()),
        plan_(site_, state.cluster.up(), rounded_down(now_), rounded_down(window_end_)),
        quota_(settings_),
        horizon_(now_, resolution_) {}

  BackfillReport run() {
    note_clock();
    if (*settings_.bf_running_job_reserve || *settings_.bf_licenses) {
      for (const Allocation* allocation : state_.cluster.allocations())
        reserve_running(*allocation);
    }
    for (std::size_t next = 0; next < order_.size() && rest_matters(next); ++next) {
      Entry& entry = *order_[next];
      if (!entry.job->queued) continue;
      if (ended_by_ == nullptr && tested_ >= *settings_.bf_max_job_test) {
        ended_by_ = &settings_.bf_max_job_test;
      }
      if (ended_by_ != nullptr) {
        drop(entry, "BF-8", ended_by_->origin);
      } else if (entry.job->role == Role::Probe) {
        try_probe(entry);
      } else {
        try_tasks(entry);
      }
    }
    for (auto& [job, plan] : plans_) {
      if (job->pending()) record_plan(state_, *job, std::move(plan));
    }
    state_.idle_nodes_planned = planned_idle_;
    report_.updates |= planned_idle_;
    report_.valid_until = horizon_.first_meeting();
    report_.drifts = horizon_.has_moving_boundaries();
    return report_;
  }

 private:
  Seconds rounded_down(Seconds time) const { return time - (time + state_.epoch) % resolution_; }
  Seconds rounded_end(Seconds time) const {
    const bool up = has(site_.release, Behaviour::ReservationEndRoundsUp);
    return rounded_down(up ? time + resolution_ - 1 : time);
  }

  void note_next_end(Seconds time) {
    for (const Allocation* allocation : state_.cluster.allocations()) {
      if (allocation->end < time) continue;
      horizon_.note(allocation->end, false);
      if (allocation->end > time) return;
    }
  }

  void note_clock() {
    for (const Seconds time : {now_, window_end_, window_end_ - resolution_})
      horizon_.note(time, true);
    note_next_end(now_);
    for (const Reservation& reservation : site_.reservations) {
      horizon_.note(reservation.start, false);
      horizon_.note_boundary(reservation.end, rounded_down(reservation.end), false);
    }
  }

  // Planning also leaves marks on jobs: their reasons, which can feed back (LIM-11), and their size
  // (PRI-5). Only a long trace is allowed to take the size as known a little early.
  bool may_cut_short() const {
    if (state_.options.explain) return false;
    if (leaves_marks() && state_.jobs.size() <= kShortTrace) return false;
    if (state_.has_limits && (*settings_.assoc_limit_stop || state_.has_interactive_jobs))
      return false;
    return report_.updates || planned_idle_ || job_event_before_next_cycle();
  }

  bool leaves_marks() const { return state_.has_limits || *site_.priority.weight_job_size > 0; }

  // A plan only serves to keep later jobs from starting, so it can stop once none of them could.
  bool rest_matters(std::size_t next) {
    if (ended_by_ != nullptr) return state_.options.explain;
    if (!may_cut_short()) return true;
    if (plan_version_ != checked_version_ || hopeful_ <= next) {
      while (hopeful_ > next && !could_start(*order_[hopeful_ - 1])) --hopeful_;
      checked_version_ = plan_version_;
    }
    if (hopeful_ > next) return true;
    for (; leaves_marks() && next < order_.size(); ++next) order_[next]->job->sized = true;
    return false;
  }

  // Then it does not matter whether this cycle counts as an update (BF-1).
  bool job_event_before_next_cycle() const {
    const Seconds next_cycle = now_ + *settings_.bf_interval;
    if (!state_.script_ends.empty()) {
      const auto [time, id] = state_.script_ends.top();
      if (time <= next_cycle && state_.jobs[id].script_end == time) return true;
    }
    const std::size_t next = state_.by_number.back()->id + 1;
    return next < state_.jobs.size() && state_.jobs[next].phase == Phase::Unsubmitted &&
           !state_.jobs[next].entries.empty() && state_.jobs[next].trace->at <= next_cycle;
  }

  bool could_start(const Entry& entry) const {
    if (*site_.preempt.type != PreemptType::None || may_share_cores(site_, entry)) return true;
    Bits nodes = nodes_with_room(state_.cluster, entry, *entry.eligible);
    if (!entry.job->queued || nodes.count() < entry.demand.min_nodes) return false;
    nodes = plan_.opening(entry, nodes, now_, now_ + duration_of(entry)).nodes;
    return place(Scene{state_.cluster}, entry, nodes, first_try(entry)).has_value();
  }

  Minutes least_time_limit(const Entry& entry) const {
    return std::min(*entry.time_limit, entry.job->request().time_min.value_or(kUnlimited));
  }

  // BF-3, BF-11, BF-16
  Seconds duration_of(const Entry& entry) const {
    if (entry.terms->no_reserve &&
        (*site_.preempt.mode != PreemptMode::Off || *site_.preempt.gang)) {
      return kMinute;
    }
    return span_of(std::min(least_time_limit(entry), *entry.partition->max_time));
  }

  void try_tasks(Entry& entry) {
    Job& job = *entry.job;
    if (job.preempted_in_pass == state_.passes) return;
    Count reserved = 0;
    while (job.queued && ended_by_ == nullptr) {
      const Step step = try_entry(entry);
      if (step == Step::Dropped) return;
      if (step == Step::Reserved &&
          ++reserved >= std::min(*settings_.bf_max_job_array_resv, job.tasks_left())) {
        return;
      }
    }
  }

  // On a copy, so that it takes no count and no nodes from the jobs after it.
  void try_probe(Entry& entry) {
    if (entry.job->rehearsal) return;
    std::map<const Job*, Plan> plans = std::exchange(plans_, {});
    Cycle trial(*this);
    trial.try_entry(entry);
    plans_ = std::move(plans);
    plans_.merge(trial.plans_);
  }

  Step try_entry(Entry& entry) {
    if (entry.barred && !allows_qos(site_, entry.partition_id(), entry.credentials.qos)) {
      hold_as_barred(state_, entry, Pass::Backfill);
      report_.updates = true;
      return drop(entry, "BF-17");
    }
    if (!*settings_.assoc_limit_stop &&
        !passes_limits_before_selection(state_, entry, *entry.time_limit, Pass::Backfill)) {
      return drop(entry, "BF-12");
    }
    if (const Setting<Count>* const cap = quota_.take(entry))
      return drop(entry, "BF-9", cap->origin);
    const bool plans_licenses =
        *settings_.bf_licenses && !(*site_.select.type == SelectType::Linear &&
                                    has(site_.release, Behaviour::LinearNeverPlansLicenses));
    if (!plans_licenses && state_.ledger.short_license(entry) != kNone) return drop(entry, "BF-14");
    if (!passes_node_cap(state_, entry, Pass::Backfill)) return drop(entry, "LIM-9");

    Search search{entry, duration_of(entry)};
    limit_to_now(search);
    search.later = std::max({now_, blocked_until_[entry.credentials.qos],
                             blocked_until_[partition_qos(site_, entry.partition_id())]});
    while (search.later != kNever) {
      if (const std::optional<Step> step = try_at(search, search.later)) return *step;
      if (search.now_only) return drop(entry, "BF-10", search.now_only_by);
    }
    return drop(entry, "BF-4");
  }

  // BF-10
  void limit_to_now(Search& search) {
    const Entry& entry = search.entry;
    std::optional<Origin> setting = below_reserve_threshold(state_, entry);
    const Setting<Count>& most = settings_.bf_job_part_count_reserve;
    if (*most > 0 && reservations_[entry.partition_id()] >= *most) setting = most.origin;
    if (*settings_.bf_one_resv_per_job && planned_.contains(entry.job)) {
      setting = settings_.bf_one_resv_per_job.origin;
    }
    const bool is_probe = entry.job->role == Role::Probe;
    search.now_only =
        setting.has_value() || (is_probe ? !state_.explains(*entry.job) : tested_ >= depth_);
    search.now_only_by = setting.value_or(nullptr);
  }

  // Nothing if the search is to go on from `search.later`.
  std::optional<Step> try_at(Search& search, Seconds trial) {
    if (!find_nodes(search, trial) || !estimate(search, trial)) return std::nullopt;
    if (search.start <= now_) {
      if (const std::optional<Step> step = start(search)) return step;
    }
    if (search.start > now_ && search.now_only) return std::nullopt;
    if (search.start > search.later) return std::nullopt;
    const Seconds from = rounded_down(search.start);
    const Seconds to = rounded_end(search.start + search.duration);
    horizon_.note_boundary(search.start, from, search.moves);
    horizon_.note_boundary(search.start + search.duration, to, search.moves);
    if (search.start > window_end_) return drop(search, "BF-7", settings_.bf_window.origin);
    if (search.start > now_ && plan_.collides(search.entry, search.nodes, from, to)) {
      search.later = search.start > trial ? search.start : trial + resolution_;
      return std::nullopt;
    }
    return reserve(search, from, to);
  }

  bool find_nodes(Search& search, Seconds trial) {
    const Entry& entry = search.entry;
    const Cluster& cluster = state_.cluster;
    const Seconds end = trial + search.duration;
    horizon_.note(end, horizon_.moves(trial));
    Bits nodes = *entry.partition_nodes & cluster.up();
    Seconds later = kNever;
    if (apply_reservations(site_, *entry.job, trial, end, nodes)) {
      const Seconds freed = rounded_down(next_reservation_end(site_, trial) + resolution_ - 1) + 1;
      if (freed < plan_.end()) later = freed;
    }
    if (cluster.has_owners(entry)) later = std::min(later, drop_owned_nodes(entry, trial, nodes));
    NodePlan::Opening opening = plan_.opening(entry, nodes, trial, end);
    search.later = std::min(later, opening.later);
    search.open = std::move(opening.nodes &= *entry.eligible);
    const bool enough = opening.has_licenses && search.open.count() >= entry.demand.min_nodes &&
                        (!entry.required || entry.required->within(search.open));
    if (trial == now_ && state_.explains(*entry.job)) explain_reserved(search);
    return enough;
  }

  // SEL-8. Gives the time at which one of them is expected to come free, if the release cares.
  Seconds drop_owned_nodes(const Entry& entry, Seconds trial, Bits& nodes) {
    const bool plans = has(site_.release, Behaviour::BackfillPlansOnOwnedNodes);
    const Bits owned = state_.cluster.foreign_to(entry, plans ? trial : -kNever) & nodes;
    nodes -= owned;
    for (const Allocation* other : state_.cluster.allocations()) {
      if (!plans || other->end <= trial || !other->nodes.overlaps(owned)) continue;
      horizon_.note(other->end, false);
      return other->end;
    }
    return kNever;
  }

  bool estimate(Search& search, Seconds trial) {
    Entry& entry = search.entry;
    if (!std::exchange(search.tested, true)) ++tested_;
    if (horizon_.moves(search.later)) note_next_end(search.later);
    std::optional<Estimate> found =
        will_run(state_.cluster, entry, search.open,
                 {now_, trial, search.later, search.now_only, state_.options.exact_estimates});
    if (!found) return false;
    entry.job->sized = true;
    report_.updates |= trial > found->start;
    horizon_.note(found->start, found->follows_clock);
    search.start = std::max(trial, found->start);
    search.moves = trial >= found->start ? horizon_.moves(trial) : found->follows_clock;
    search.placement = std::move(found->placement);
    search.nodes = search.placement.nodes(state_.cluster.size());
    if (search.start <= now_ && search.nodes.overlaps(state_.completing_nodes)) {
      search.start = now_ + 1;
      search.later = kNever;
    }
    return true;
  }

  // Nothing if the job is to get a reservation instead (BF-13, BF-17).
  std::optional<Step> start(Search& search) {
    Entry& entry = search.entry;
    Job& job = *entry.job;
    const Count tasks = job.tasks_left();
    const Outcome outcome =
        state_.ledger.short_license(entry) != kNone
            ? Outcome::Busy
            : attempt_start(state_, entry, search.open, granted_time_limit(search), Pass::Backfill);
    if (outcome == Outcome::Started) {
      const Job& started = tasks > 1 ? *job.tasks.back() : job;
      if (started.running()) reserve_running(*started.allocation);
      ++plan_version_;
      if (++started_ == *settings_.bf_max_job_start) ended_by_ = &settings_.bf_max_job_start;
      return Step::Started;
    }
    report_.updates |= outcome == Outcome::Unavailable || outcome == Outcome::Barred;
    if (outcome != Outcome::OverLimit) {
      search.later = kNever;
      return std::nullopt;
    }
    if (!*settings_.assoc_limit_stop) return drop(entry, "BF-12");
    search.moves = search.later == kNever || horizon_.moves(search.later);
    search.start = search.later == kNever ? now_ + kLimitRetry : search.later;
    horizon_.note_boundary(search.start, rounded_down(search.start), search.moves);
    block_qos(*job.reason.limit, search.start);
    return std::nullopt;
  }

  // BF-16
  Minutes granted_time_limit(const Search& search) const {
    const Entry& entry = search.entry;
    Minutes least = least_time_limit(entry);
    if (least == *entry.time_limit || !has(site_.release, Behaviour::BackfillExtendsTimeMin)) {
      return least;
    }
    Minutes too_long =
        std::min({*entry.time_limit, *entry.partition->max_time, kYear / kMinute}) + 1;
    while (too_long - least > 1) {
      const Minutes middle = (least + too_long) / 2;
      (plan_.collides(entry, search.nodes, now_, now_ + middle * kMinute) ? too_long : least) =
          middle;
    }
    return least;
  }

  // BF-13
  void block_qos(const BoundLimit& limit, Seconds until) {
    const bool of_group = limit.kind == LimitKind::GrpTres ||
                          limit.kind == LimitKind::GrpTresMins ||
                          limit.kind == LimitKind::GrpTresRunMins;
    if (limit.qos == kNone || !of_group) return;
    blocked_until_[limit.qos] = std::max(blocked_until_[limit.qos], until);
  }

  // A start that preempted has changed the cluster under the placement.
  TresVector charge_of(const Search& search) const {
    const Entry& entry = search.entry;
    if (entry.job->preempted_in_pass == state_.passes) return assumed_charge(state_, entry);
    return claim_of(Scene{state_.cluster}, entry, search.placement).charge;
  }

  Step reserve(Search& search, Seconds from, Seconds to) {
    Entry& entry = search.entry;
    if (!*settings_.assoc_limit_stop && !entry.terms->limits.empty() &&
        !passes_limits_after_selection(state_, entry, least_time_limit(entry), charge_of(search),
                                       entry.required ? &*entry.required : nullptr,
                                       Pass::Backfill)) {
      return drop(search, "BF-12");
    }
    if (entry.terms->no_reserve) {
      return drop(search, "BF-11", site_.accounting.qos[entry.credentials.qos].no_reserve.origin);
    }
    const Setting<Count>& most = settings_.bf_job_part_count_reserve;
    if (*most > 0 && reservations_[entry.partition_id()]++ >= *most) {
      return drop(search, "BF-10", most.origin);
    }
    planned_idle_ |= !search.nodes.within(state_.cluster.busy());
    const bool first = planned_.insert(entry.job).second;
    if (!first && *settings_.bf_one_resv_per_job) return Step::Reserved;
    if (plan_.records() >= *settings_.bf_node_space_size) {
      ended_by_ = &settings_.bf_node_space_size;
      return drop(search, "BF-8", ended_by_->origin);
    }
    plan_.reserve(entry, search.nodes, from, to);
    ++plan_version_;
    if (state_.options.explain && first) {
      plans_[entry.job] = from < plan_.end() ? Plan{now_, search.start, search.nodes.list()}
                                             : Plan{now_, search.start, {}, "BF-7"};
    }
    return Step::Reserved;
  }

  // BF-2, BF-14. select/linear does not mark its jobs as holding whole nodes.
  void reserve_running(const Allocation& allocation) {
    const Entry& entry = *allocation.entry;
    const bool whole = entry.demand.takes_all_cpus && *site_.select.type != SelectType::Linear &&
                       entry.terms->preempt_mode == PreemptMode::Off;
    if (allocation.suspended || (!whole && entry.demand.licenses.empty())) return;
    if (plan_.records() >= *settings_.bf_node_space_size) return;
    const Seconds end = rounded_end(allocation.end);
    horizon_.note_boundary(allocation.end, end, false);
    if (end <= now_) horizon_.note_boundary(now_, rounded_down(now_) + resolution_, true);
    plan_.reserve(entry, whole ? allocation.nodes : Bits(state_.cluster.size()), 0, end);
  }

  Step drop(const Entry& entry, const char* rule, const Origin& setting = {},
            Seconds start = kNever) {
    if (!state_.explains(*entry.job)) return Step::Dropped;
    plans_.try_emplace(entry.job, Plan{now_, start, {}, rule});
    const bool unseen = setting && start == kNever && !state_.causes.contains(entry.job->id);
    if (unseen && fits_now(entry))
      record_cause(state_, *entry.job, Pass::Backfill, {rule, {}, setting});
    return Step::Dropped;
  }
  Step drop(const Search& search, const char* rule, const Origin& setting = {}) {
    return drop(search.entry, rule, setting, search.start);
  }

  bool fits_now(const Entry& entry) const {
    const Bits nodes = *entry.eligible & state_.cluster.up();
    return entry.job->reason.kind != Reason::Limit &&
           will_run(state_.cluster, entry, nodes, {.now = now_, .from = now_, .now_only = true});
  }

  // For a job that would fit now but for the plan.
  void explain_reserved(const Search& search) {
    const Entry& entry = search.entry;
    std::vector<JobId> jobs = plan_.reservers(*entry.eligible, now_, now_ + search.duration);
    std::erase(jobs, entry.job->id);
    if (jobs.empty() || !fits_now(entry)) return;
    record_cause(state_, *entry.job, Pass::Backfill, {"BF-4", std::move(jobs)});
  }

  State& state_;
  const Count depth_;
  const Site& site_;
  const SchedulerSettings& settings_;
  const Seconds now_;
  const Seconds resolution_;
  const Seconds window_end_;
  const std::vector<Entry*> order_;
  std::size_t hopeful_;  // no entry from here on can start
  Count plan_version_ = 0;
  Count checked_version_ = -1;
  NodePlan plan_;
  BackfillQuota quota_;
  Horizon horizon_;
  std::map<QosId, Seconds> blocked_until_;
  std::map<PartitionId, Count> reservations_;
  std::set<const Job*> planned_;
  Count tested_ = 0;
  Count started_ = 0;
  const Setting<Count>* ended_by_ = nullptr;
  bool planned_idle_ = false;
  BackfillReport report_;
  std::map<const Job*, Plan> plans_;
};

}  // namespace

BackfillReport run_backfill(State& state, Count depth) {
  if (std::exchange(state.idle_nodes_planned, false)) state.updated_at = state.now;
  refresh_queue(state, Pass::Backfill);
  const BackfillReport report = state.queue.empty() ? BackfillReport{} : Cycle(state, depth).run();
  if (report.updates) state.updated_at = state.now;
  publish_reasons(state);
  return report;
}

}  // namespace sverify::scheduler

#include "encoder/round.h"

#include "encoder/priority.h"
#include "model/preemption.h"

namespace sverify {
namespace {

constexpr Seconds kFarFuture = 8 * kYear;

// BF-2: whole nodes, for a stretch of time.
struct Reserved {
  const Wave* wave;
  Term holds;
  Term from;
  Term until;
};

Terms both(const Terms& first, const Terms& second) {
  Terms result;
  for (std::size_t i = 0; i < first.size(); ++i) result.push_back(first[i] && second[i]);
  return result;
}

// PRE-5, PRE-6
Term is_candidate(const Site& site, const Wave& wave, const Holding& holder) {
  if (!preempts(site, wave.who(), holder.wave->who())) return false;
  return holder.elapsed >= *exempt_time(site, holder.wave->credentials());
}

Holdings still_running(const Holdings& running, const Terms& ends, const Term& time) {
  Holdings later = running;
  for (std::size_t i = 0; i < later.size(); ++i)
    later[i].present = later[i].present && ends[i] > time;
  return later;
}

class Decider {
 public:
  Decider(const Scene& scene, const Holdings& running, std::optional<Seconds> now)
      : now_(now),
        scene_(scene),
        site_(scene.site),
        running_(running),
        withdrawn_(scene.cells.size(), false) {}

  void add(const Queued& job) {
    const Wave& wave = *job.wave;
    Decision decision{.headroom = headroom(scene_, wave, running_)};
    const Terms free = free_by_preempting(wave);
    Standing& standing = decision.standing;
    standing = {.fits_now = fits(scene_, wave, free),
                .over_limit = decision.headroom.over_limit,
                .over_job_count = decision.headroom.over_job_count,
                .short_of_licenses = decision.headroom.short_of_licenses,
                .age = job.age,
                .priority = scaled_priority(scene_, wave, job.age),
                .ahead = count_ahead(wave)};
    plan(wave, decision);
    decision.treatment = treat(site_, wave.who(), in_points(standing, wave.who()));
    decide_start(wave, free, decision);
    if (job.barred) decision.may_start = decision.starts_here = false;
    hold_nodes(job, decision);
    queue_.push_back(job);
    decisions.push_back(decision);
  }

  std::vector<Decision> decisions;

 private:
  // All that the rules ask of the number is whether it reaches the threshold.
  static Standing in_points(Standing standing, const Submitter& who) {
    standing.priority = ite(standing.priority >= *who.reserve_threshold * kPriorityScale,
                            *who.reserve_threshold, 0);
    return standing;
  }

  // PRE-3, PRE-11: an owner still hides its node, and suspension frees only cores.
  Terms free_by_preempting(const Wave& wave) const {
    Holdings rest = running_;
    for (Holding& holder : rest) {
      const Term candidate = is_candidate(site_, wave, holder);
      if (*preempt_mode(site_, holder.wave->credentials()) == PreemptMode::Suspend) {
        holder.suspended = holder.suspended || (candidate && *site_.preempt.gang);
      } else {
        holder.present = holder.present && !candidate;
      }
    }
    Holdings owners = running_;
    for (Holding& holder : owners) {
      const Term exclusive = holder.wave->shape_is(
          [](const Shape& shape) { return shape.demand.sharing == Sharing::WholeNode; });
      holder.present = holder.present && !(exclusive && is_candidate(site_, wave, holder));
    }
    return both(rooms(scene_, wave, rest), not_owned(wave, owners));
  }

  Terms not_owned(const Wave& wave, const Holdings& holders) const {
    Terms visible;
    for (int cell = 0; cell < scene_.cell_count(); ++cell)
      visible.push_back(room(scene_, wave, cell, holders).not_owned);
    return visible;
  }

  // BF-8, BF-9: of one user's identical jobs, those past a cap are not counted.
  Count tested(Count copies) const {
    const SchedulerSettings& settings = site_.scheduler;
    for (const Count cap :
         {*settings.bf_max_job_user, *settings.bf_max_job_user_part, *settings.bf_max_job_assoc}) {
      if (cap > 0) copies = std::min(copies, cap);
    }
    return copies;
  }

  Ahead count_ahead(const Wave& wave) const {
    Ahead ahead;
    for (std::size_t i = 0; i < queue_.size(); ++i) {
      const Wave& other = *queue_[i].wave;
      const Count copies = queue_[i].copies;
      const bool same_user = other.who().user == wave.who().user;
      const bool same_partition = other.credentials().partition == wave.credentials().partition;
      const bool same_association =
          same_user && other.credentials().association == wave.credentials().association;
      ahead.all = ahead.all + tested(copies);
      if (same_user) ahead.of_user = ahead.of_user + copies;
      if (same_association) ahead.of_association = ahead.of_association + copies;
      if (!same_partition) continue;
      ahead.in_partition = ahead.in_partition + copies;
      if (same_user) ahead.of_user_in_partition = ahead.of_user_in_partition + copies;
      ahead.reserved_in_partition =
          ahead.reserved_in_partition + ite(reserved_[i].holds, copies, 0);
    }
    return ahead;
  }

  // BF-4: by cell, no reservation meets the closed interval.
  Terms unreserved(const Term& from, const Term& until) const {
    Terms free(scene_.cells.size(), true);
    for (const Reserved& other : reserved_) {
      const Term meets = all_of({other.holds, other.from <= until, from < other.until});
      for (int cell = 0; cell < scene_.cell_count(); ++cell)
        free[cell] = free[cell] && !(meets && other.wave->on[cell]);
    }
    return free;
  }

  // BF-14: no reservation that meets the interval has licences that the wave needs.
  Term licenses_unreserved(const Wave& wave, const Term& from, const Term& until) const {
    if (scene_.license == kNone || !*site_.scheduler.bf_licenses) return true;
    Terms clashes;
    for (const Reserved& other : reserved_) {
      clashes.push_back(all_of(
          {other.holds, other.from <= until,
           from<other.until, wave.licenses + other.wave->licenses> site_.licenses[scene_.license]
               .count}));
    }
    return !any_of(clashes);
  }

  // BF-4, BF-5: the first end after which it fits, on nodes that nobody ahead has reserved.
  void plan(const Wave& wave, Decision& decision) const {
    Terms ends;
    for (const Holding& holder : running_) {
      ends.push_back(ite(is_candidate(site_, wave, holder), 0,
                         expected_end(site_, holder.wave->who(), holder.remaining())));
    }
    Terms visible(scene_.cells.size(), true);
    if (!has(site_.release, Behaviour::BackfillPlansOnOwnedNodes))
      visible = not_owned(wave, running_);
    const Term hidden = !fits(scene_, wave, both(visible, rooms(scene_, wave, {})));
    decision.standing.hidden_by_owner = all_of(visible).is_true() ? Term(false) : hidden;

    Terms times = ends;
    times.emplace_back(0);
    for (const Reserved& other : reserved_) times.push_back(other.until);
    const Term duration = planned_duration(site_, wave.who(), wave.time_limit);
    Term start = kFarFuture;
    std::vector<Terms> free_at;
    for (const Term& time : times) {
      const Holdings later = still_running(running_, ends, time);
      Terms free =
          both(both(rooms(scene_, wave, later), visible), unreserved(time, time + duration));
      const Term licensed =
          (!*site_.scheduler.bf_licenses || !headroom(scene_, wave, later).short_of_licenses) &&
          licenses_unreserved(wave, time, time + duration);
      start = ite(fits(scene_, wave, free) && licensed && time < start, time, start);
      free_at.push_back(std::move(free));
    }
    start = scene_.solver.define("planned", start);
    if (batches_estimates(site_, scene_.workload)) start = batched(start, ends);

    Terms forced;
    for (std::size_t i = 0; i < times.size(); ++i) {
      scene_.solver.require(implies(start == times[i], fits_where_it_is(scene_, wave, free_at[i])));
      forced.push_back(implies(start == times[i], scene_.nodes_in(free_at[i]) == wave.spread));
    }
    decision.forced = wave.pinned || all_of(forced);
    decision.standing.planned_start = start;
  }

  // BF-5: the last end in the batch.
  Term batched(const Term& exact, const Terms& ends) const {
    Term first = kFarFuture;
    for (const Term& end : ends) first = least(first, end);
    const Term horizon = batch_end(site_, first, exact);
    Term start = exact;
    for (const Term& end : ends)
      start = ite(exact > 0 && end > start && end <= horizon, end, start);
    return scene_.solver.define("batched", start);
  }

  void decide_start(const Wave& wave, const Terms& free, Decision& decision) const {
    const Treatment& treatment = decision.treatment;
    const Term allowed = decision.headroom.allows();
    Terms open;
    for (const Term& withdrawn : withdrawn_) open.push_back(!withdrawn);
    const Terms main_free = both(free, open);
    const Term in_main = allowed && treatment.main_tries && !pass_ended_;

    // A reservation starts up to one unit early (BF-6), and the cycle may come an interval late.
    const Seconds slack = *site_.scheduler.bf_resolution + *site_.scheduler.bf_interval;
    const Term duration = planned_duration(site_, wave.who(), wave.time_limit);
    const Term in_backfill = allowed && treatment.backfill_tries && !qos_blocked(wave) &&
                             licenses_unreserved(wave, 0, duration);

    Terms passes = {wave.interactive, allowed};
    for (std::size_t i = 0; i < queue_.size(); ++i) {
      const bool overlap =
          site_.overlap(wave.credentials().partition, queue_[i].wave->credentials().partition);
      passes.push_back(
          passes_at_submission(site_, decisions[i].standing, decision.standing.priority, overlap));
    }
    const Term at_submission = all_of(passes);

    decision.main_starts_here = in_main && fits_where_it_is(scene_, wave, main_free);
    decision.backfill_starts_here =
        in_backfill && fits_where_it_is(scene_, wave, both(free, unreserved(0, duration + slack)));
    decision.starts_here = any_of({decision.main_starts_here, decision.backfill_starts_here,
                                   at_submission && fits_where_it_is(scene_, wave, free)});
    decision.may_start =
        any_of({in_main && fits(scene_, wave, main_free),
                in_backfill && fits(scene_, wave, both(free, unreserved(0, duration))),
                at_submission && decision.standing.fits_now});
  }

  // BF-13
  Term qos_blocked(const Wave& wave) const {
    if (!*site_.scheduler.assoc_limit_stop) return false;
    Terms blocked;
    for (std::size_t i = 0; i < queue_.size(); ++i) {
      const std::vector<EffectiveLimit>& limits = queue_[i].wave->who().limits;
      for (std::size_t k = 0; k < limits.size(); ++k) {
        const Pool& pool = limits[k].pool;
        if (pool.scope == Pool::Scope::Qos && limits[k].tres != kNone &&
            wave.who().charged_to(pool))
          blocked.push_back(decisions[i].standing.fits_now && decisions[i].headroom.over[k]);
      }
    }
    return any_of(blocked);
  }

  // BF-6
  Term rounded(const Term& time) const {
    if (!now_) return time;
    const Seconds unit = *site_.scheduler.bf_resolution;
    const Term start = scene_.solver.integer("units", 0, 2 * kFarFuture) * unit - *now_;
    scene_.solver.require(start <= time && time < start + unit);
    return start;
  }

  // MAIN-5, MAIN-6b, MAIN-9
  void withdraw_nodes(const Wave& wave, const Decision& decision) {
    const PartitionId partition = wave.credentials().partition;
    Terms in_partition;
    for (const Cell& cell : scene_.cells)
      in_partition.emplace_back(site_.in_partition(cell.classes.front(), partition));
    const Term tried = decision.treatment.main_tries && !decision.standing.over_job_count;
    const Term too_few =
        site_.node_count(partition) - scene_.nodes_in(both(withdrawn_, in_partition)) < wave.width;
    const Term closes = (tried && too_few) || (decision.treatment.blocks && !wave.pinned);
    const Term keeps_own = wave.pinned && tried && !decision.standing.short_of_licenses;
    for (int cell = 0; cell < scene_.cell_count(); ++cell) {
      withdrawn_[cell] =
          any_of({withdrawn_[cell], closes && in_partition[cell], keeps_own && wave.on[cell]});
    }
  }

  // In the main pass, and in backfill's plan.
  void hold_nodes(const Queued& job, const Decision& decision) {
    const Wave& wave = *job.wave;
    const Treatment& treatment = decision.treatment;
    if (!job.barred) withdraw_nodes(wave, decision);
    pass_ended_ = pass_ended_ || (licenses_end_pass(site_) && decision.standing.short_of_licenses);
    const Term length = planned_duration(site_, wave.who(), wave.time_limit) * job.copies;
    reserved_.push_back({&wave, treatment.reserves, rounded(treatment.reserved_from),
                         treatment.reserved_from + length});
  }

  const std::optional<Seconds> now_;
  const Scene& scene_;
  const Site& site_;
  const Holdings& running_;
  std::vector<Queued> queue_;
  std::vector<Reserved> reserved_;
  Terms withdrawn_;
  Term pass_ended_ = false;
};

}  // namespace

std::vector<Decision> decide(const Scene& scene, const Holdings& running,
                             const std::vector<Queued>& queue, std::optional<Seconds> now) {
  Decider decider(scene, running, now);
  for (const Queued& job : queue) decider.add(job);
  return decider.decisions;
}

Term earliest_start(const Scene& scene, const Wave& wave, const Holdings& running) {
  Terms ends;
  for (const Holding& holder : running) {
    Term end = holder.remaining();
    if (preempts(scene.site, wave.who(), holder.wave->who()))
      end = least(end, *exempt_time(scene.site, holder.wave->credentials()) - holder.elapsed);
    ends.push_back(most(end, 0));
  }
  Terms times = ends;
  times.emplace_back(0);
  Term start = kFarFuture;
  for (const Term& time : times) {
    const Holdings later = still_running(running, ends, time);
    const Term can =
        fits(scene, wave, rooms(scene, wave, later)) && headroom(scene, wave, later).allows();
    start = ite(can && time < start, time, start);
  }
  return scene.solver.define("earliest", start);
}

void add_rival_gaps(const Scene& scene, const Holdings& running, const Wave& waiting,
                    const Wave& rival, Gaps& gaps) {
  const Site& site = scene.site;
  gaps[Gap::Interactive] = rival.interactive;
  if (scene.license != kNone && licenses_end_pass(site)) {
    Holdings after = running;
    after.push_back({.wave = &rival});
    gaps[Gap::LicenseTaken] = !headroom(scene, waiting, running).short_of_licenses &&
                              headroom(scene, waiting, after).short_of_licenses;
  }
  const Term planned = planned_duration(site, rival.who(), rival.time_limit);
  const Term shorter = planned < rival.duration();
  const bool as_one_minute = planned.is_constant() && has_no_reserve(site, rival.who());
  gaps[as_one_minute ? Gap::RivalNoReserve : Gap::LongerThanPlanned] = shorter;
  for (const Holding& holder : running) {
    Term& overdue = gaps[overrun(site, holder.wave->who()) > 0 ? Gap::Overrun : Gap::KillWait];
    overdue = overdue || (holder.present && holder.remaining() <= 0);
    if (preempts(site, waiting.who(), holder.wave->who()))
      gaps[Gap::ExemptTime] =
          gaps[Gap::ExemptTime] || (holder.present && !is_candidate(site, waiting, holder));
  }
}

}  // namespace sverify

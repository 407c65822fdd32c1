#include "encoder/idling.h"

#include "encoder/occupancy.h"

namespace sverify {
namespace {

Term maybe(Solver& solver, bool possible, const std::string& name) {
  return possible ? solver.boolean(name) : Term(false);
}

// SEL-5, for a job that does not take the whole node.
SharingClass class_in(const Partition& partition, Solver& solver) {
  const OverSubscribe::Mode mode = partition.over_subscribe->mode;
  return {.shared = mode == OverSubscribe::Mode::Yes ? solver.boolean("oversubscribe")
                                                     : Term(mode == OverSubscribe::Mode::Force)};
}

}  // namespace

std::vector<Holdup> find_holdups(const Site& site, Solver& solver, const Blocker& blocker,
                                 Seconds patience) {
  solver.reset();
  const Term barred = maybe(solver, blocker.may_be_barred, "above.barred");
  const Term oversized = maybe(solver, blocker.may_be_oversized, "above.oversized");
  const bool stops_at_limit = *site.scheduler.assoc_limit_stop;
  const Term stuck =
      oversized || maybe(solver, blocker.may_be_given_too_much && !stops_at_limit, "above.stuck");
  const Term capped = maybe(solver, blocker.may_be_capped, "above.capped");
  const Term beside = maybe(solver, blocker.leaves_room, "fits.beside");
  const Term yields = maybe(solver, blocker.may_preempt_it, "preemptable");
  Standing above{
      .fits_now = blocker.may_wait_beside_idle ? solver.boolean("above.fits") : Term(true),
      .over_limit = stuck || maybe(solver, blocker.may_be_over_limit, "above.limited"),
      .age = kUnlimited,
      .priority = kUnlimited};
  above.planned_start = ite(above.fits_now, 0, solver.integer("above.planned", 1, kYear));
  solver.require(any_of({!above.fits_now, above.over_limit, barred}));
  const Submitter anyone;
  const Treatment blocking = treat(site, anyone, above);

  const Term duration = solver.integer("minutes", 1, kYear / kMinute) * kMinute;
  const Term due =
      above.planned_start + ite(above.over_limit, solver.integer("limit.clears", 0, kYear), 0);
  const Term ends_in_time = duration + patience <= due;
  solver.require(any_of({barred, stuck, ends_in_time, beside, capped, yields}));

  Standing standing{.fits_now = true, .age = kUnlimited, .priority = kUnlimited};
  standing.ahead.all = standing.ahead.in_partition =
      solver.integer("ahead", 1, *site.max_job_count);
  Treatment own = treat(site, anyone, standing);
  // BF-8: each reservation may take two of the plan's slices.
  own.backfill_tries =
      own.backfill_tries && standing.ahead.all * 2 < *site.scheduler.bf_node_space_size;
  const Term rounding = solver.integer("rounding", 0, *site.scheduler.bf_resolution - 1);
  // MAIN-9: a job that names its nodes withdraws them, even while a limit holds it.
  const Term withdraws = blocking.blocks || solver.boolean("above.names.nodes");
  const Term main_stops =
      any_of({!own.main_tries, withdraws && !barred, barred && blocker.may_wait_beside_idle});
  const Term plan_stops = blocking.reserves && duration >= blocking.reserved_from - rounding;
  solver.require(main_stops && (!own.backfill_tries || plan_stops));

  const bool backfills = site.scheduler.backfills();
  const Term by_limit = stops_at_limit && above.over_limit;
  const Term ordinary = !by_limit && !barred;
  const Term planned = ordinary && own.backfill_tries;
  const std::vector<std::pair<Holdup, Term>> branches = {
      {Holdup::NoBackfill, ordinary && !backfills},
      {Holdup::LimitStop, by_limit && !oversized && !barred && (own.backfill_tries || !backfills)},
      {Holdup::OversizedJob,
       by_limit && oversized && !barred && (own.backfill_tries || !backfills)},
      {Holdup::BarredJob, barred && own.backfill_tries},
      {Holdup::CappedJob, planned && capped && !ends_in_time},
      {Holdup::WholeNodePlan, planned && beside && !ends_in_time},
      {Holdup::PreemptableJob, planned && yields && !ends_in_time},
      {Holdup::Rounding, planned && ends_in_time},
      {Holdup::OutOfReach, backfills && !own.backfill_tries}};
  std::vector<Holdup> open;
  Terms none = {backfills || !barred};
  for (const auto& [holdup, branch] : branches) {
    if (solver.check("idling", {branch}) != Answer::Impossible) open.push_back(holdup);
    none.push_back(!branch);
  }
  if (solver.check("idling.otherwise", none) != Answer::Impossible)
    open.push_back(Holdup::Unexplained);
  return open;
}

bool classes_may_clash(const Site& site, Solver& solver, PartitionId partition,
                       PartitionId holder) {
  const Partition& own = site.partitions[partition];
  const Partition& other = site.partitions[holder];
  const auto whole = [](const Partition& entry) {
    return entry.over_subscribe->mode == OverSubscribe::Mode::Exclusive;
  };
  if (*site.select.type == SelectType::Linear || whole(own) || whole(other)) return false;
  // A job that asks to share has chosen its class; the site's fault lies with those that ask
  // nothing.
  const SharingClass job{.shared = own.over_subscribe->mode == OverSubscribe::Mode::Force};
  const Term clash = classes_clash(site, job, class_in(other, solver),
                                   partition != holder && other.over_subscribe->rows > 1);
  if (clash.is_constant()) return clash.is_true();
  solver.reset();
  return solver.check("sharing", {clash}) != Answer::Impossible;
}

}  // namespace sverify

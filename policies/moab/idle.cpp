// idle under Moab's rules. Backfill tries every job, so only a reservation, or a setting that keeps
// a job from backfill, can hold one that fits.

#include <algorithm>
#include <set>

#include "encoder/script.h"
#include "policies/idle_monitor.h"
#include "policies/locations.h"
#include "policies/moab/causes.h"
#include "policies/moab/properties.h"
#include "policies/moab/searches.h"
#include "policies/overtakers.h"

namespace sverify::moab {
namespace {

enum Fault { kNoBackfill, kChoice };

Cause choice_cause(const Site& site) {
  return {.id = "reserved-nodes",
          .locations = {located(site, site.moab->node_allocation.origin, "NODEALLOCATIONPOLICY")},
          .rules = {"MOAB-7", "MOAB-14"},
          .lift = changing(
              [](MoabSettings& lifted) { lifted.reservation_policy = {ReservationPolicy::Never}; }),
          .condition =
              "the job names the idle node that is reserved, and your NODEALLOCATIONPOLICY may "
              "reserve the other"};
}

Cause no_backfill_cause(const Site& site) {
  return {
      .id = "backfill-none",
      .locations = {located(site, site.moab->backfill.origin, "BACKFILLPOLICY")},
      .rules = {"MOAB-5", "MOAB-7"},
      .lift = changing([](MoabSettings& lifted) { lifted.backfill = {BackfillPolicy::FirstFit}; })};
}

// MOAB-8, MOAB-14: the nodes that are chosen for a job may exceed a throttle that others would not.
bool charge_depends_on_nodes(const Site& site, const Submitter& who) {
  return std::ranges::any_of(who.limits, [&](const EffectiveLimit& limit) {
    return limit.tres == kNode || (limit.tres != kNone && site.node_classes.size() > 1);
  });
}

// A job runs, a wide one waits for it, and a short one could use what is left.
bool search_gap(const Site& site, const Suspect& suspect, const Arena& arena, Solver& solver,
                const Offer& offer) {
  const Stage stage(site, arena, solver);
  const Seconds beat = beat_of(site);
  const Actor victim = stage.add("short", *suspect.parties[kVictim]);
  const Actor wide = stage.add("wide", *suspect.parties[kRival]);
  const Actor fill = stage.add("running", *suspect.parties[kHolder]);
  Timetable running(stage);
  running.add_running(fill, fill.duration() - 2 * beat);
  const std::vector<Outcome> round = iterate(stage, running, {{&wide}, {&victim}});
  solver.require(!round[0].starts && !round[1].starts &&
                 running.fits(victim.size, 0, victim.duration()));
  solver.require(victim.duration() + 8 * beat <= fill.duration() &&
                 stage.priority_of(wide) >= stage.priority_of(victim));
  // The expansion factor lifts the shorter job faster (MOAB-3).
  if (*site.moab->priority.expansion.weight > 0)
    solver.require(wide.time_limit <= victim.time_limit);
  solver.prefer(wide.size == stage.capacity);
  solver.prefer(victim.size == 1 && fill.size == 1);
  solver.prefer(victim.time_limit == 5 && fill.time_limit == 30);
  solver.prefer(is_one_of(wide.time_limit, {5, 30}));
  const auto script = [&](bool names_nodes) {
    const auto from = [&](Count unit) { return names_nodes ? std::optional(unit) : std::nullopt; };
    const Seconds runtime = std::min(solver.value(fill.duration()), 10 * beat);
    Trace trace{.until = runtime + 5 * beat, .victim = "short"};
    add_jobs(trace, stage.jobs_of(fill, "running", 0, runtime, from(0)));
    add_jobs(trace, stage.jobs_of(wide, "wide", beat, beat, from(0)), true);
    add_jobs(trace,
             stage.jobs_of(victim, trace.victim, 2 * beat, beat, from(solver.value(fill.size))));
    return trace;
  };
  return offer_model(stage, wide, {}, script, offer);
}

// Two nodes are idle, a wide job reserves one of them, and a long job asks for that one. Whichever
// is chosen, there is such a trace.
bool search_choice(const Site& site, const Suspect& suspect, const Arena& arena, Solver& solver,
                   const Offer& offer) {
  if (arena.by_processor) return false;
  const Stage stage(site, arena, solver);
  const Seconds beat = beat_of(site);
  const Actor victim = stage.add("long", *suspect.parties[kVictim]);
  const Actor wide = stage.add("wide", *suspect.parties[kRival]);
  const Actor fill = stage.add("running", *suspect.parties[kHolder]);
  const Count units = arena.units();
  solver.require(fill.size == units - 2 && wide.size == units - 1 && wide.size > 2 &&
                 victim.size == 1);
  solver.require(fill.duration() >= 8 * beat && victim.duration() >= fill.duration() &&
                 stage.priority_of(wide) >= stage.priority_of(victim));
  solver.prefer(fill.time_limit == 30 && wide.time_limit == 60 && victim.time_limit == 60);
  if (solver.solve("moab.choice") != Answer::Possible) return false;
  return std::ranges::any_of(std::array<Count, 4>{units - 2, units - 1, 0, 1}, [&](Count named) {
    Trace trace{.until = 12 * beat, .victim = "long"};
    add_jobs(trace, stage.jobs_of(fill, "running", 0, 8 * beat, std::nullopt));
    add_jobs(trace, stage.jobs_of(wide, "wide", beat, beat, std::nullopt), true);
    add_jobs(trace, stage.jobs_of(victim, trace.victim, 2 * beat, beat, named));
    return offer(trace);
  });
}

class Idle : public Property {
 public:
  std::string id() const override { return "idle"; }

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    const Site& site = inquiry.site;
    Proof proof{.assumptions = common_assumptions(site), .missing = unmodelled_throttles(site)};
    proof.assumptions.emplace_back(
        "load-as-asked: no node fails, and measured use never makes a free one look full");
    if (*site.moab->backfill_depth > 0)
      proof.missing = "BACKFILLDEPTH can keep backfill from a job, which is not searched";
    // Each search is of one shape of queue, which is too little for the verdict `bounded`.
    std::set<PartitionId> reserving;
    std::set<std::tuple<PartitionId, QosId, bool>> seen;
    for (const Submitter* who : inquiry.population.kinds()) {
      if (charge_depends_on_nodes(site, *who))
        proof.missing = "a throttle may hold a job on the nodes chosen, which is not searched";
      const Submitter* const wide = inquiry.population.other_than(*who, {who->user});
      if (!seen.emplace(who->credentials.partition, who->credentials.qos, wide == nullptr).second)
        continue;
      const Treatment harmless =
          treat(site, *who, {.fits = true, .blocked = true, .reserved = kUnlimited});
      const Term waits = !harmless.starts && !harmless.left_to_backfill;
      const bool is_left = solver.check("moab.harmless", {waits}) != Answer::Impossible;
      const Term reserves = treat(site, *who, {.fits = false}).reserves;
      const bool may_reserve = solver.check("moab.reserves", {reserves}) != Answer::Impossible;
      if (is_left) proof.missing = "no job is backfilled, and no trace shows the harm";
      if (may_reserve)
        proof.missing =
            "a reservation may take nodes that it could do without, and no trace shows it";
      if (has_flag(site, *who, &MoabCredential::no_backfill)) {
        proof.missing = "a job with NOBF is never backfilled, which is not searched";
        continue;
      }
      if (wide == nullptr) continue;
      // Strict order is what NONE is for, and every site that reserves has the other cause.
      Suspect suspect{
          .severity = Severity::Note,
          .parties = {who, wide, inquiry.population.other_than(*who, {who->user, wide->user})}};
      if (is_left) {
        suspect.cause = no_backfill_cause(site);
      } else if (may_reserve && reserving.insert(who->credentials.partition).second) {
        suspect.cause = choice_cause(site);
        suspect.variant = kChoice;
        suspect.last_resort = true;
      } else {
        continue;
      }
      state_unknown_weights(site, *wide, *who, suspect.cause);
      proof.suspects.push_back(std::move(suspect));
    }
    if (inquiry.population.submitters.empty()) proof.not_applicable = "no class takes jobs";
    return proof;
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    for (const Arena& arena : arenas_for(inquiry.site, suspect.parties)) {
      solver.reset();
      const auto search = suspect.variant == kChoice ? search_choice : search_gap;
      if (search(inquiry.site, suspect, arena, solver, offer)) return;
    }
  }

  std::string bounds(const Inquiry&) const override { return "queues of two jobs"; }

  std::unique_ptr<Monitor> monitor(const Site& site, const Trace& trace) const override {
    return idle_monitor(site, trace);
  }

  Wording describe(const Evidence& evidence) const override {
    if (evidence.suspect.variant == kChoice)
      return {"a job waits for an idle node that a reservation could do without",
              "A reservation is for particular nodes, and backfill does not move it to others that "
              "would serve as soon."};
    return {"a short job waits beside idle nodes that it would give back in time",
            "Under BACKFILLPOLICY NONE no job starts while one above it waits."};
  }
};

}  // namespace

std::shared_ptr<const Property> idle() { return std::make_shared<Idle>(); }

}  // namespace sverify::moab

// idle under Moab's rules. There is no proof: where a reservation falls decides what it leaves to
// backfill, and Moab's choice of nodes is not modelled. The search covers jobs that are never
// backfilled.

#include <algorithm>

#include "encoder/script.h"
#include "policies/idle_monitor.h"
#include "policies/locations.h"
#include "policies/moab/causes.h"
#include "policies/moab/properties.h"
#include "policies/moab/searches.h"
#include "policies/overtakers.h"

namespace sverify::moab {
namespace {

Cause no_backfill_cause(const Site& site) {
  return {
      .id = "backfill-none",
      .locations = {located(site, site.moab->backfill.origin, "BACKFILLPOLICY")},
      .rules = {"MOAB-5", "MOAB-7"},
      .lift = changing([](MoabSettings& lifted) { lifted.backfill = {BackfillPolicy::FirstFit}; })};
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
  solver.prefer(wide.size == stage.capacity);
  solver.prefer(victim.size == 1 && fill.size == 1);
  solver.prefer(victim.time_limit == 5 && fill.time_limit == 30 && wide.time_limit == 30);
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

class Idle : public Property {
 public:
  std::string id() const override { return "idle"; }

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    Proof proof{.missing =
                    "which nodes Moab reserves decides what is left to backfill, and that choice "
                    "is not modelled"};
    for (const Submitter* who : inquiry.population.kinds()) {
      const Submitter* const wide = inquiry.population.other_than(*who, {who->user});
      if (wide == nullptr || has_flag(inquiry.site, *who, &MoabCredential::no_backfill)) continue;
      const Treatment harmless =
          treat(inquiry.site, *who, {.fits = true, .blocked = true, .reserved = kUnlimited});
      if (solver.check("moab.harmless", {!harmless.starts && !harmless.left_to_backfill}) ==
          Answer::Impossible)
        continue;
      // Strict order is what the setting is for.
      proof.suspects.push_back(
          {no_backfill_cause(inquiry.site),
           Severity::Note,
           {who, wide, inquiry.population.other_than(*who, {who->user, wide->user})}});
    }
    return proof;
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    for (const Arena& arena : arenas_for(inquiry.site, suspect.parties)) {
      solver.reset();
      if (search_gap(inquiry.site, suspect, arena, solver, offer)) return;
    }
  }

  std::string bounds(const Inquiry&) const override { return "queues of two jobs"; }

  std::unique_ptr<Monitor> monitor(const Site& site, const Trace& trace) const override {
    return idle_monitor(site, trace);
  }

  Wording describe(const Evidence&) const override {
    return {"a short job waits beside idle nodes that it would give back in time",
            "Under BACKFILLPOLICY NONE no job starts while one above it waits."};
  }
};

}  // namespace

std::shared_ptr<const Property> idle() { return std::make_shared<Idle>(); }

}  // namespace sverify::moab

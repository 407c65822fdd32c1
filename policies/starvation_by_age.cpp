// starvation, second part: later jobs rank above the victim for ever only because its age is capped
// or does not accrue (PRI-3, PRI-4). It takes a standing backlog, so it is a note.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "encoder/priority.h"
#include "model/duration.h"
#include "policies/casting.h"
#include "policies/gap_causes.h"
#include "policies/job_words.h"
#include "policies/locations.h"
#include "policies/loop_monitor.h"
#include "policies/properties.h"

namespace sverify {
namespace {

constexpr Count kUsualBacklog = 6;
constexpr Count kDeepestBacklog = 60;

Cause capped_age(const Site& site) {
  const PrioritySettings& priority = site.priority;
  Cause cause{.id = "age-saturates",
              .locations = {located(site, priority.max_age.origin, "PriorityMaxAge",
                                    priority.weight_age.origin)},
              .rules = {"PRI-3"}};
  add_written(cause.locations, {priority.weight_age.origin});
  // Age goes on growing at the same rate.
  cause.lift = [](Site& copy) {
    constexpr Count kFactor = 16;
    copy.priority.max_age.value *= kFactor;
    copy.priority.weight_age.value *= kFactor;
  };
  return cause;
}

Cause stuck_slot(const Site& site, const EffectiveLimit& limit) {
  return {.id = "accrue-slot",
          .locations = {located(site, limit.origin, limit_name(limit.kind, limit.qos != kNone))},
          .rules = {"PRI-4"},
          .limit = limit,
          .lift = [limit](Site& copy) { lift_limit(copy, limit.origin, limit.kind); }};
}

// A job that is accepted, never starts, and so keeps its slot (SUB-10).
std::optional<Request> stuck_request(const Site& site, const Submitter& who) {
  if (*who.longest == kUnlimited) return std::nullopt;
  Request request = who.request;
  request.time = *who.longest + 1;
  const Submission submission = submit(site, who.user, request);
  return submission.refusal || submission.entries.front().barred ? std::nullopt
                                                                 : std::optional(request);
}

const EffectiveLimit* shared_accrue_limit(const Site& site, const Submitter& who) {
  for (const EffectiveLimit& limit : who.limits) {
    const bool on_accrual =
        limit.kind == LimitKind::GrpJobsAccrue || limit.kind == LimitKind::MaxJobsAccruePerAccount;
    if (on_accrual && is_shared(site, limit) && limit.value <= kDeepestBacklog) return &limit;
  }
  return nullptr;
}

// What a rival's size and TRES can add; a rival that keeps running loses its fair share.
Count size_leeway(const Site& site) {
  return priority_leeway(site) - *site.priority.weight_fairshare;
}

// The rival outranks the aged victim once it has waited, but not when it is new.
bool may_win_by_waiting(const Site& site, Solver& solver, Count lead) {
  solver.reset();
  const Count weight = *site.priority.weight_age;
  const Term gap = lead + solver.integer("size", -size_leeway(site), size_leeway(site));
  return solver.check("age", {gap + solver.integer("rival.age", 0, weight) > weight,
                              gap <= weight}) != Answer::Impossible;
}

class StarvationByAge : public Property {
 public:
  std::string id() const override { return "starvation"; }

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    const Site& site = inquiry.site;
    Proof proof{.advisory = true};
    if (!*site.priority.multifactor || *site.priority.weight_age == 0) return proof;
    const std::vector<const Submitter*> lanes = lanes_of(inquiry);
    std::map<Count, bool> by_lead;
    int found = 0;
    for (const Submitter* victim : lanes) {
      const EffectiveLimit* slots = shared_accrue_limit(site, *victim);
      for (const Submitter* lane : lanes) {
        const NodeClassId node_class = common_class(site, *victim, *lane);
        if (node_class == kNone || fixed_rank(site, *victim, *lane) != 0) continue;
        const Count lead = lane->fixed_priority - victim->fixed_priority;
        const Submitter* rival = inquiry.population.other_than(*lane, {victim->user});
        if (found < inquiry.depth && !by_lead.contains(lead))
          by_lead[lead] = may_win_by_waiting(site, solver, lead);
        if (found < inquiry.depth && by_lead[lead]) {
          ++found;
          proof.suspects.push_back({capped_age(site), Severity::Note, {victim, rival}, node_class});
        }
        if (slots != nullptr) suspect_slots(inquiry, *victim, *slots, *lane, proof);
      }
    }
    return proof;
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    const Site& site = inquiry.site;
    const bool accrues = !suspect.cause.limit;
    Scene scene(
        site, inquiry.workload, solver,
        {.roles = {{"victim", suspect.parties[kVictim]}, {"rival", suspect.parties[kRival]}},
         .focus = suspect.node_class,
         .parts = 2});
    const Wave& victim = scene.waves[0];
    const Wave& rival = scene.waves[1];
    const Seconds refresh = *site.priority.calc_period;
    const Seconds wait = accrues ? *site.priority.max_age + 2 * refresh : 2 * refresh;
    const Seconds period =
        std::min(ceil_div(wait, kUsualBacklog * kMinute), *rival.who().longest) * kMinute;
    const Count backlog = ceil_div(wait, period) + 1;
    if (backlog > kDeepestBacklog) return;

    // The rivals run one at a time, and each leaves no room for the victim.
    const Holdings running = {{.wave = &rival}};
    solver.require(can_join(scene, victim, {}) && can_join(scene, rival, {}) &&
                   rival.duration() == period);
    solver.require(!fits(scene, victim, rooms(scene, victim, running)) &&
                   !fits(scene, rival, rooms(scene, rival, running)));
    const Seconds age = accrues ? *site.priority.max_age : 0;
    solver.require(outranks(scene, victim, age, rival, 0) || !accrues);
    solver.require(scaled_priority(scene, rival, wait) >=
                   scaled_priority(scene, victim, age) + 2 * kPriorityScale);
    solver.prefer(victim.width == 1);
    scene.prefer_ordinary_jobs();
    if (solver.solve("backlog") != Answer::Possible) return;

    Trace trace{.until = (backlog + 1 + kLoopTurns) * period, .victim = "victim"};
    trace.loop = {.start = (backlog + 1) * period, .period = period};
    for (Count serial = 0; serial < 2 * backlog + 1 + kLoopTurns; ++serial) {
      const Seconds at = std::max<Count>(serial - backlog, 0) * period;
      const std::string name = fmt::format("rival-{}", serial + 1);
      add_jobs(trace, jobs_of(scene, rival, name, at, period, Placement::AsSolved), at > 0);
      if (serial == backlog + 1) trace.loop->jobs = {name};
    }
    for (Count slot = 1; !accrues && slot <= suspect.cause.limit->value; ++slot) {
      const Submitter& colleague = *suspect.parties[kHolder];
      add_jobs(trace, {{fmt::format("stuck-{}", slot), 0, colleague.user, kMinute, std::nullopt,
                        *stuck_request(site, colleague)}});
    }
    add_jobs(trace, jobs_of(scene, victim, "victim", period / 2, kMinute, Placement::AsSolved));
    offer(trace);
  }

  std::string bounds(const Inquiry&) const override {
    return fmt::format("backlogs of up to {} jobs", kDeepestBacklog);
  }

  std::unique_ptr<Monitor> monitor(const Site& site, const Trace& trace) const override {
    return loop_monitor(site, trace, Overtakers::CameLater);
  }

  bool convincing(const Evidence& evidence) const override {
    return !evidence.without_culprits.jobs[evidence.without_culprits.find(evidence.trace.victim)]
                .runs.empty();
  }

  Wording describe(const Evidence& evidence) const override {
    if (evidence.suspect.cause.limit)
      return {"a job that cannot gain age can wait for ever",
              "a colleague's job that can never start keeps the slot that it needs to accrue age."};
    return {"under a deep backlog, a job can wait for ever behind later ones",
            fmt::format("age stops counting after {}, so later jobs that have waited as long win "
                        "by any small advantage.",
                        spoken_time(*evidence.site.priority.max_age))};
  }

  std::vector<Remedy> remedies(const Inquiry& inquiry, const Evidence& evidence) const override {
    if (!evidence.suspect.cause.limit) return {};
    const std::string& qos =
        inquiry.site.accounting.qos[evidence.suspect.parties[kHolder]->credentials.qos].name;
    return {{"set DenyOnLimit on QOS " + qos,
             "such jobs are refused at submission",
             {{Edit::Scope::Qos, qos, "Flags+", "DenyOnLimit"}}}};
  }

 private:
  static void suspect_slots(const Inquiry& inquiry, const Submitter& victim,
                            const EffectiveLimit& slots, const Submitter& lane, Proof& proof) {
    const Site& site = inquiry.site;
    const Submitter* colleague = inquiry.population.other_than(victim, {victim.user});
    if (!colleague->charged_to(slots.pool) || !stuck_request(site, *colleague) ||
        proof.suspects.size() > 8)
      return;
    for (const Submitter& rival : inquiry.population.submitters) {
      if (rival.credentials.partition != lane.credentials.partition ||
          rival.credentials.qos != lane.credentials.qos || rival.charged_to(slots.pool) ||
          rival.user == victim.user)
        continue;
      proof.suspects.push_back({stuck_slot(site, slots),
                                Severity::Note,
                                {&victim, &rival, colleague},
                                common_class(site, victim, rival)});
      return;
    }
  }
};

}  // namespace

std::shared_ptr<const Property> starvation_by_age() { return std::make_shared<StarvationByAge>(); }

}  // namespace sverify

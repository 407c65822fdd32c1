// The encoder against the reference scheduler: one concrete round, pinned in the formula, must be
// satisfiable and have the same outcome.

#include <algorithm>
#include <catch2/catch.hpp>

#include "encoder/round.h"
#include "encoder/script.h"
#include "formats/trace_file.h"
#include "scheduler/simulate.h"
#include "verifier/random_sites.h"

namespace sverify::testing {
namespace {

constexpr Seconds kWaiterArrives = 60;
constexpr Seconds kLastArrives = 90;
constexpr Seconds kLongEnough = 5 * kMinute;

const Submitter* submitter(Dice& dice, const Population& population, const std::string& user) {
  std::vector<const Submitter*> choices;
  for (const Submitter& who : population.submitters) {
    if (who.user == user && who.request.qos.empty()) choices.push_back(&who);
  }
  return choices.empty() ? nullptr : choices[dice.between(0, std::ssize(choices) - 1)];
}

// The jobs name their nodes, so that neither side has a choice.
void pin(Dice& dice, const Scene& scene, const Wave& wave) {
  const Minutes limit = dice.between(kLongEnough / kMinute, *wave.who().longest);
  scene.solver.require(wave.pinned && wave.time_limit == limit);
  scene.solver.prefer(wave.shape[dice.between(0, std::ssize(wave.shape) - 1)]);
  for (const Term& on : wave.on) scene.solver.prefer(dice.one_in(3) ? !on : on);
}

}  // namespace

TEST_CASE("the encoder and the reference scheduler decide a round alike") {
  Solver solver;
  int started = 0;
  int refused = 0;
  for (unsigned seed = 1; seed <= 400; ++seed) {
    Dice dice(seed);
    const SiteText text = random_site(dice);
    const Population population = populate(text.read(), {});
    const Site& site = *population.site;
    const std::vector<Role> roles = {{"running", submitter(dice, population, "ben")},
                                     {"waiter", submitter(dice, population, "ana")},
                                     {"last", submitter(dice, population, "cy")}};
    if (std::any_of(roles.begin(), roles.end(),
                    [](const Role& role) { return role.who == nullptr; }))
      continue;
    if (fixed_rank(site, *roles[1].who, *roles[2].who) < 0 ||
        *site.preempt.type != PreemptType::None)
      continue;

    solver.reset();
    const Scene scene(site, {}, solver,
                      {.roles = roles, .focus = site.nodes->class_of.back(), .parts = 4});
    for (const Wave& wave : scene.waves) pin(dice, scene, wave);
    const Holdings running = {{.wave = &scene.waves[0], .elapsed = kLastArrives}};
    const std::vector<Decision> round =
        decide(scene, running, {{&scene.waves[1], 30}, {&scene.waves[2], 0}});
    solver.require(can_join(scene, scene.waves[0], {}) && can_join(scene, scene.waves[1], {}) &&
                   can_join(scene, scene.waves[2], {}) && !round[0].may_start);
    if (solver.solve("round") != Answer::Possible) continue;

    Trace trace{.until = kLastArrives + 2 * kMinute};
    const Seconds arrivals[] = {0, kWaiterArrives, kLastArrives};
    for (std::size_t i = 0; i < roles.size(); ++i)
      add_jobs(trace, jobs_of(scene, scene.waves[i], roles[i].name, arrivals[i], kLongEnough,
                              Placement::Named));
    const Timeline timeline = simulate(site, trace, {.exact_estimates = true});
    INFO("seed " << seed << ", Slurm " << to_string(text.release) << "\n"
                 << text.slurm_conf << text.sacctmgr << write_trace(trace));
    CHECK(timeline.jobs[0].start() < kWaiterArrives);
    CHECK(timeline.jobs[1].start() == kNever);
    // Between the two lies only the phase of the timers.
    if (solver.holds(round[1].starts_here)) {
      CHECK(timeline.jobs[2].start() != kNever);
      ++started;
    } else if (!solver.holds(round[1].may_start)) {
      CHECK(timeline.jobs[2].start() == kNever);
      ++refused;
    }
  }
  CHECK(started >= 20);
  CHECK(refused >= 20);
}

}  // namespace sverify::testing

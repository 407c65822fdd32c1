// The encoder against the reference scheduler, in both directions, on one round: a running job and
// a queue of jobs that arrive together. All name their nodes, so that neither side has a choice.

#include <fmt/core.h>

#include <algorithm>
#include <catch2/catch.hpp>

#include "encoder/priority.h"
#include "encoder/round.h"
#include "encoder/script.h"
#include "formats/trace_file.h"
#include "scheduler/simulate.h"
#include "soundness/family.h"
#include "verifier/sites_wanted.h"

namespace sverify::testing {
namespace {

constexpr Seconds kQueueArrives = 30;
constexpr Minutes kLongEnough = 5;
// Longer than any bf_interval of the sites, and shorter than any of their thresholds of age.
constexpr Seconds kRoundLasts = 150;

// The search's rounds follow neither time slices nor suspension, nor which cores a GPU is near,
// nor preemption for a licence.
bool is_encoded(const Site& site) {
  const auto is_bound = [](const NodeClass& node) {
    return std::ranges::any_of(node.gres, [](const Gres& gres) { return !gres.cores->empty(); });
  };
  const bool suspends = std::ranges::any_of(site.accounting.qos,
                                            [](const Qos& qos) {
                                              return *qos.preempt_mode == PreemptMode::Suspend;
                                            }) ||
                        std::ranges::any_of(site.partitions, [](const Partition& each) {
                          return *each.preempt_mode == PreemptMode::Suspend;
                        });
  return !*site.preempt.gang && !suspends &&
         (site.licenses.empty() || *site.preempt.type == PreemptType::None) &&
         std::ranges::none_of(site.node_classes, is_bound);
}

class Round {
 public:
  Round(unsigned seed, Solver& solver)
      : dice(seed),
        seed_(seed),
        text_(slurm_family().site(dice)),
        population_(populate(text_.read(), {})),
        site_(*population_.site),
        solver_(solver) {}

  // With `any_demand` each job has one random demand, and else the search's menu.
  bool cast(bool any_demand) {
    if (!is_encoded(site_) || population_.submitters.empty()) return false;
    Slice slice{.focus = site_.nodes->class_of.front(),
                .license = site_.licenses.empty() ? kNone : 0,
                .parts = 4};
    for (Count index = 0, jobs = dice.between(3, 4); index < jobs; ++index) {
      const Submitter& who =
          population_.submitters[dice.between(0, std::ssize(population_.submitters) - 1)];
      if (*who.longest < kLongEnough || who.widest == 0) return false;
      slice.roles.push_back({fmt::format("job-{}", index), &who});
      if (const std::optional<Shape> shape = any_demand ? random_shape(who) : std::nullopt)
        slice.roles.back().menu = {*shape};
    }
    solver_.reset();
    scene.emplace(site_, Workload{}, solver_, std::move(slice));
    std::vector<Queued> queue;
    for (const Wave& wave : scene->waves) {
      solver_.require(wave.pinned && wave.time_limit >= kLongEnough && can_join(*scene, wave, {}));
      if (&wave != &scene->waves.front()) queue.push_back({&wave});
    }
    decisions = decide(*scene, {{.wave = &scene->waves.front(), .elapsed = kQueueArrives}}, queue);
    // BF-7: at the window's edge, the time of day decides whether a reservation holds.
    const Seconds window = *site_.scheduler.bf_window * kMinute;
    for (const Decision& decision : decisions) {
      const Term& planned = decision.standing.planned_start;
      solver_.require(planned < window - *site_.scheduler.bf_resolution ||
                      planned > window + kRoundLasts);
    }
    // BF-6: and, where its end is rounded up, when the next reservation on those nodes begins.
    if (decisions.size() > 2 && has(site_.release, Behaviour::ReservationEndRoundsUp)) {
      const Term overlap = scene->waves.back().duration() - decisions[1].standing.planned_start;
      solver_.require(overlap < 0 || overlap > 2 * *site_.scheduler.bf_resolution);
    }
    return true;
  }

  // Runs the solver's last model.
  Timeline run() {
    trace_ = {.until = kQueueArrives + kRoundLasts};
    for (const Wave& wave : scene->waves) {
      add_jobs(trace_,
               jobs_of(*scene, wave, wave.role.name, trace_.jobs.empty() ? 0 : kQueueArrives,
                       kLongEnough * kMinute, Placement::Named));
    }
    return simulate(site_, trace_, {.exact_estimates = true});
  }

  // The encoder is told the order of the queue, and the running job must run.
  bool is_as_encoded(const Timeline& timeline) const {
    if (!std::ranges::all_of(timeline.jobs, &JobRecord::accepted)) return false;
    for (std::size_t job = 1; job + 1 < timeline.jobs.size(); ++job) {
      const int rank = fixed_rank(site_, scene->waves[job].who(), scene->waves[job + 1].who());
      if (rank < 0 ||
          (rank == 0 && first_priority(timeline, job) < first_priority(timeline, job + 1)))
        return false;
    }
    return timeline.jobs.front().start() < kQueueArrives;
  }

  static Count first_priority(const Timeline& timeline, std::size_t job) {
    return timeline.jobs[job].priorities.front().priority;
  }

  // A job that preempts has won, though it may not have started yet.
  static bool wins(const Timeline& timeline, JobId job) {
    return timeline.jobs[job].start() != kNever ||
           std::ranges::any_of(timeline.jobs.front().preemptions,
                               [&](const Preemption& loss) { return loss.by == job; });
  }

  std::string listing() const {
    std::string text = fmt::format("seed {}, Slurm {}\n", seed_, to_string(*text_.release));
    for (const TextFile& file : text_.files) text += file.bytes;
    return text + write_trace(trace_);
  }

  Dice dice;
  std::optional<Scene> scene;
  std::vector<Decision> decisions;  // of the jobs that queue

 private:
  std::optional<Shape> random_shape(const Submitter& who) {
    const Request drawn = slurm_family().request(dice, site_);
    Request request = who.request;
    request.cpus_per_task = drawn.cpus_per_task;
    request.mem = drawn.mem;
    request.gres = drawn.gres;
    request.exclusive = drawn.exclusive;
    request.oversubscribe = drawn.oversubscribe;
    return shape_of(site_, who, request);
  }

  const unsigned seed_;
  const SiteText text_;
  const Population population_;
  const Site& site_;
  Solver& solver_;
  Trace trace_;
};

// Rolls each job's nodes, time limit and licences, as far as it could then run.
void roll(Round& round, Solver& solver) {
  for (const Wave& wave : round.scene->waves) {
    const Minutes longest = std::min<Minutes>(*wave.who().longest, 2000);
    solver.prefer(wave.time_limit == round.dice.between(kLongEnough, longest));
    solver.prefer(wave.licenses == round.dice.between(0, 2));
    for (const Term& on : wave.on) solver.prefer(round.dice.one_in(3) ? !on : on);
  }
}

// All that the jobs of the last model ask for, and nothing of what becomes of them.
Term requests(const Scene& scene) {
  Terms equal;
  for (const Wave& wave : scene.waves) {
    Terms inputs = {wave.time_limit, wave.licenses};
    inputs.insert(inputs.end(), wave.shape.begin(), wave.shape.end());
    inputs.insert(inputs.end(), wave.on.begin(), wave.on.end());
    for (const Term& input : inputs)
      equal.push_back(input.is_bool() ? input == scene.solver.holds(input)
                                      : input == scene.solver.value(input));
  }
  return all_of(equal);
}

}  // namespace

TEST_CASE("a concrete round has the same outcome in the formula, and no other") {
  Solver solver;
  std::array<int, 2> outcomes{};
  for (unsigned seed = 1; seed <= sites_wanted(250); ++seed) {
    Round round(seed, solver);
    if (!round.cast(true)) continue;
    roll(round, solver);
    if (solver.solve("jobs") != Answer::Possible) continue;
    const Timeline timeline = round.run();
    if (!round.is_as_encoded(timeline)) continue;
    INFO(round.listing());
    const Term pinned = requests(*round.scene);
    // Each decision supposes that the jobs ahead stay pending.
    for (JobId job = 1; job < std::ssize(timeline.jobs); ++job) {
      INFO("job-" << job);
      const Decision& decision = round.decisions[job - 1];
      const bool wins = Round::wins(timeline, job);
      // Between `may_start` and `starts_here` lies only the phase of the timers.
      const Term agrees = wins ? decision.may_start : !decision.starts_here;
      CHECK(solver.check("same", {pinned, agrees}) == Answer::Possible);
      CHECK(solver.check("other", {pinned, !agrees}) == Answer::Impossible);
      ++outcomes[wins ? 1 : 0];
      if (wins) break;
    }
  }
  CHECK(outcomes[0] >= 20);
  CHECK(outcomes[1] >= 20);
}

TEST_CASE("a model of the formula has the outcome that it says") {
  Solver solver;
  std::array<int, 2> outcomes{};
  for (unsigned seed = 1; seed <= sites_wanted(250); ++seed) {
    Round round(seed, solver);
    if (!round.cast(false)) continue;
    const Scene& scene = *round.scene;
    for (std::size_t job = 1; job + 1 < scene.waves.size(); ++job) {
      solver.require(!round.decisions[job - 1].may_start &&
                     outranks(scene, scene.waves[job], 0, scene.waves[job + 1], 0));
    }
    // The last job either passes the others, or is refused though it fits: the rules decide both.
    const Decision& decision = round.decisions.back();
    solver.require(decision.standing.fits_now);
    for (const bool starts : {false, true}) {
      if (solver.solve("round", {starts ? decision.starts_here : !decision.may_start}) !=
          Answer::Possible)
        continue;
      const Timeline timeline = round.run();
      if (!round.is_as_encoded(timeline)) continue;
      INFO(round.listing());
      const auto last = static_cast<JobId>(timeline.jobs.size() - 1);
      CHECK(Round::wins(timeline, last) == starts);
      // A start begins a new round, in which the others may fare differently.
      for (JobId job = 1; job < last; ++job)
        CHECK(timeline.jobs[job].start() >= timeline.jobs[last].start());
      ++outcomes[starts ? 1 : 0];
    }
  }
  CHECK(outcomes[0] >= 20);
  CHECK(outcomes[1] >= 20);
}

TEST_CASE("the encoder and the reference scheduler give a new job the same priority") {
  Solver solver;
  int compared = 0;
  for (unsigned seed = 1; seed <= sites_wanted(120); ++seed) {
    Round round(seed, solver);
    if (!round.cast(true)) continue;
    const PrioritySettings& settings = round.scene->site.priority;
    roll(round, solver);
    // A search takes every user's fair share as equal.
    if (!*settings.multifactor || *settings.weight_fairshare > 0 ||
        solver.solve("jobs") != Answer::Possible)
      continue;
    const Timeline timeline = round.run();
    INFO(round.listing());
    const Term scaled = scaled_priority(*round.scene, round.scene->waves.front(), 0);
    if (!timeline.jobs.front().accepted) continue;
    CHECK(std::abs(solver.value(scaled) / kPriorityScale - Round::first_priority(timeline, 0)) <=
          1);
    ++compared;
  }
  CHECK(compared >= 20);
}

}  // namespace sverify::testing

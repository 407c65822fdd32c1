// Moab's rules are written twice. On random sites, the terms must give what the reference scheduler
// does; and the scheduler must lose nothing by skipping iterations.

#include <catch2/catch.hpp>
#include <deque>

#include "encoder/moab/iteration.h"
#include "encoder/script.h"
#include "formats/trace_file.h"
#include "scheduler/simulate.h"
#include "soundness/traces.h"
#include "verifier/sites_wanted.h"

using namespace sverify;
using namespace sverify::testing;

namespace {

unsigned site_count() { return sites_wanted(100); }

// Jobs that run, and then a queue that arrives between two iterations.
class Round {
 public:
  Round(const Site& site, const Population& population, const moab::Arena& arena, Solver& solver,
        Dice& dice)
      : stage_(site, arena, solver), dice_(dice), population_(population) {
    solver.require(stage_.capacity == arena.units());
    for (Count job = 0, count = dice.between(1, 2); job < count; ++job) add("running");
    running_ = actors_.size();
    for (Count job = 0, count = dice.between(2, 4); job < count; ++job) add("waiting");
  }

  // False if the round is not one that the terms describe.
  bool compare(Count& starts, Count& waits) {
    Solver& solver = stage_.solver;
    if (solver.check("jobs") != Answer::Possible) return false;
    Trace trace{.until = kArrival};
    for (std::size_t i = 0; i < actors_.size(); ++i) {
      const auto first = stage_.arena.by_processor ? std::optional<Count>(0) : std::nullopt;
      add_jobs(trace, stage_.jobs_of(actors_[i], std::to_string(i), i < running_ ? 0 : kArrival,
                                     kDay, first));
    }
    const Timeline timeline = simulate(stage_.site, trace);
    moab::Timetable timetable(stage_);
    for (std::size_t i = 0; i < running_; ++i) {
      if (timeline.jobs[i].start() != 0) return false;
      timetable.add_running(actors_[i], actors_[i].duration() - kArrival);
    }
    std::vector<std::size_t> order;
    for (std::size_t i = running_; i < actors_.size(); ++i) order.push_back(i);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) {
      return timeline.jobs[i].priorities.front().priority;
    });
    std::vector<moab::Waiting> queue;
    queue.reserve(order.size());
    for (const std::size_t i : order) queue.push_back({&actors_[i]});
    const std::vector<moab::Outcome> outcomes = iterate(stage_, timetable, queue);
    REQUIRE(solver.check("round") == Answer::Possible);

    INFO(write_trace(trace));
    Count reservations = 0;
    for (const moab::Outcome& outcome : outcomes)
      reservations += solver.value(outcome.treatment.reserves);
    if (reservations > 1 && !stage_.arena.by_processor) return false;
    for (std::size_t place = 0; place < order.size(); ++place) {
      const JobRecord& job = timeline.jobs[order[place]];
      const moab::Outcome& outcome = outcomes[place];
      INFO("job " << job.name);
      CHECK(solver.holds(outcome.starts) == !job.runs.empty());
      const Seconds planned = job.plans.empty() ? kNever : job.plans.back().start;
      CHECK(planned == (solver.holds(outcome.treatment.reserves)
                            ? kArrival + solver.value(outcome.reserved_for)
                            : kNever));
      if (is_linear())
        CHECK(solver.value(stage_.priority_of(actors_[order[place]])) ==
              job.priorities.front().priority);
      ++(job.runs.empty() ? waits : starts);
    }
    return true;
  }

 private:
  static constexpr Seconds kArrival = 2 * kMinute;

  bool is_linear() const {
    const MoabPriority& weights = stage_.site.moab->priority;
    return *weights.expansion.weight == 0 && !*weights.tracks_usage;
  }

  void add(const std::string& name) {
    const Submitter* who = nullptr;
    while (who == nullptr ||
           who->credentials.partition != population_.submitters.front().credentials.partition)
      who = &population_.submitters[dice_.between(0, std::ssize(population_.submitters) - 1)];
    const moab::Actor& actor = actors_.emplace_back(stage_.add(name, *who));
    stage_.solver.require(actor.size ==
                          (dice_.one_in(2) ? 1 : dice_.between(1, stage_.arena.units())));
    stage_.solver.require(actor.time_limit == dice_.pick<Minutes>({5, 10, 20, 30}));
  }

  const moab::Stage stage_;
  Dice& dice_;
  const Population& population_;
  std::deque<moab::Actor> actors_;
  std::size_t running_ = 0;
};

// The terms leave out preemption, limits on idle jobs, and the other orders of backfill.
bool is_encoded(const SiteText& text) {
  const std::string& settings = text.files.front().bytes;
  return std::ranges::none_of(
      NameList{"PREEMPTOR", "MAXIJOB", "BESTFIT", "GREEDY", "BACKFILLDEPTH", "NODEACCESSPOLICY"},
      [&](const std::string& word) { return settings.find(word) != std::string::npos; });
}

}  // namespace

TEST_CASE("Moab: an iteration in terms has the outcome of the reference scheduler's") {
  Solver solver;
  Count rounds = 0;
  Count starts = 0;
  Count waits = 0;
  for (unsigned seed = 1; seed <= site_count(); ++seed) {
    Dice dice(seed);
    const SiteText text = moab_family().site(dice);
    if (!is_encoded(text)) continue;
    INFO("seed " << seed << "\n" << text.files.front().bytes);
    const Site site = text.read();
    const Population population = populate(site, {});
    for (const moab::Arena& arena : moab::arenas_for(site, {&population.submitters.front()})) {
      // A larger node may hold two units.
      if (site.class_of(arena.nodes.back()).usable_cpus() > arena.cpus) continue;
      for (int round = 0; round < 6; ++round) {
        solver.reset();
        rounds += Round(site, population, arena, solver, dice).compare(starts, waits) ? 1 : 0;
      }
    }
  }
  UNSCOPED_INFO(rounds << " rounds, " << starts << " starts, " << waits << " waits");
  CHECK(std::min({rounds, starts, waits}) > site_count() / 4);
}

TEST_CASE("Moab: skipping iterations changes no start") {
  const Family family = moab_family();
  for (unsigned seed = 1; seed <= site_count(); ++seed) {
    Dice dice(seed);
    const SiteText text = family.site(dice);
    const Site site = text.read();
    const Trace trace = Traces(family, site, dice, false).random_queue();
    INFO("seed " << seed << "\n" << text.files.front().bytes << write_trace(trace));
    const auto starts = [&](bool every_pass) {
      std::vector<Seconds> times;
      for (const JobRecord& job :
           simulate(site, trace, {.explain = false, .every_pass = every_pass}).jobs) {
        for (const Run& run : job.runs) times.push_back(run.start);
      }
      return times;
    };
    CHECK(starts(false) == starts(true));
  }
}

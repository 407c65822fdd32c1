#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "encoder/script.h"
#include "policies/moab/causes.h"
#include "policies/moab/searches.h"
#include "policies/overtakers.h"

namespace sverify::moab {
namespace {

constexpr Count kMostJobsAhead = 100;
constexpr Minutes kLongestFill = 6 * 60;

struct Cast {
  std::vector<const Submitter*> holders;
  const Submitter* rival = nullptr;
  const Submitter* ahead = nullptr;
  Count jobs_ahead = 0;
};

// The fill starts at 0; then, a beat apart, come the jobs ahead, the victim and the rival.
class PassingSearch {
 public:
  PassingSearch(const Site& site, const Suspect& suspect, Solver& solver, const Arena& arena,
                const Cast& cast)
      : stage_(site, arena, solver),
        beat_(beat_of(site)),
        victim_(stage_.add("victim", *suspect.parties[kVictim])),
        rival_(stage_.add("rival", *cast.rival)) {
    Timetable running(stage_);
    for (const Submitter* who : cast.holders) {
      const Actor& fill = fills_.emplace_back(
          stage_.add("running", *who, fills_.empty() ? jobs_to_fill(suspect, *who) : 1));
      solver.require(iterate(stage_, running, {{&fill}})[0].starts &&
                     fill.duration() >= 6 * beat_ && fill.time_limit <= kLongestFill);
      running.add_running(fill, fill.duration() - 3 * beat_);
    }

    std::vector<Waiting> queue{{&victim_}, {&rival_}};
    if (cast.jobs_ahead > 0) {
      const Actor& ahead = ahead_.emplace(stage_.add("ahead", *cast.ahead, cast.jobs_ahead));
      solver.require(ahead.time_limit == ceil_div(beat_, kMinute));
      if (cast.jobs_ahead > 1) solver.require(ahead.size * 2 > stage_.capacity);
      queue.insert(queue.begin(), {.actor = &ahead, .in_a_row = true});
    }
    const std::vector<Outcome> round = iterate(stage_, running, queue);
    for (std::size_t i = 0; i + 1 < queue.size(); ++i) {
      solver.require(!round[i].starts && stage_.priority_of(*queue[i].actor) >=
                                             stage_.priority_of(*queue[i + 1].actor));
    }
    solver.require(round.back().starts);

    Timetable after = running;
    after.add_running(rival_, rival_.duration());
    const Term delay = earliest_start(after) - earliest_start(running);
    solver.require(delay > 4 * beat_);
    // A limit may hold the victim only once the rival has started.
    const Treatment& treatment = round[round.size() - 2].treatment;
    const Treatment later = iterate(stage_, after, {{&victim_}})[0].treatment;
    solver.require(
        own_gap_is_open(suspect, gap_of(suspect) == Gap::SharedLimit ? later : treatment));
    solver.prefer(own_gap_is_open(suspect, treatment));
    solver.prefer(!other_gap_is_open(suspect, treatment));
    solver.prefer(delay >= 10 * beat_);
    solver.prefer(victim_.size == stage_.capacity);
    solver.prefer(rival_.size == 1);
    if (ahead_) solver.prefer(ahead_->size + rival_.size == stage_.capacity);
    for (const Actor& fill : fills_) solver.prefer(is_one_of(fill.time_limit, {10, 20}));
    solver.prefer(fills_.front().size + rival_.size == stage_.capacity);
    solver.prefer(is_one_of(rival_.time_limit, {60, 120, 240}));
    solver.prefer(victim_.time_limit == std::min<Minutes>(*victim_.who->longest, 60));
  }

  bool run(const Offer& offer) {
    return offer_model(
        stage_, victim_, {}, [&](bool names_nodes) { return script(names_nodes); }, offer);
  }

 private:
  // With the jobs above it placed first.
  Term earliest_start(Timetable timetable) const {
    if (ahead_) timetable.add_reserved(*ahead_, timetable.first_slot(*ahead_, 0, true));
    return timetable.first_slot(victim_, 0, true);
  }

  Trace script(bool names_nodes) const {
    const Solver& solver = stage_.solver;
    const auto from = [&](Count unit) { return names_nodes ? std::optional(unit) : std::nullopt; };
    Trace trace{.victim = "victim"};
    Seconds drained = 0;
    Count unit = 0;
    for (std::size_t i = 0; i < fills_.size(); ++i) {
      const Seconds runtime = solver.value(fills_[i].duration());
      const std::string name =
          fills_.size() == 1 ? "running" : fmt::format("running-{}", static_cast<char>('a' + i));
      add_jobs(trace, stage_.jobs_of(fills_[i], name, 0, runtime, from(unit)));
      unit += solver.value(fills_[i].size) * fills_[i].copies;
      drained = std::max(drained, runtime);
    }
    if (ahead_) {
      std::vector<TraceJob> jobs = stage_.jobs_of(*ahead_, "ahead", beat_, beat_, from(0));
      for (TraceJob& job : jobs) job.request = jobs.front().request;
      add_jobs(trace, jobs);
      drained += ahead_->copies * beat_;
    }
    add_jobs(trace,
             stage_.jobs_of(victim_, "victim", 2 * beat_,
                            std::min(solver.value(victim_.duration()), 10 * kMinute), from(0)));
    const Seconds runtime = std::min(solver.value(rival_.duration()), drained + 20 * beat_);
    add_jobs(trace,
             stage_.jobs_of(rival_, "rival", 3 * beat_, runtime,
                            from(solver.value(stage_.capacity - rival_.size))),
             true);
    trace.until = std::max(drained, 3 * beat_ + runtime) + 3 * beat_;
    return trace;
  }

  const Stage stage_;
  const Seconds beat_;
  const Actor victim_;
  const Actor rival_;
  std::deque<Actor> fills_;
  std::optional<Actor> ahead_;
};

std::vector<Cast> casts_for(const Inquiry& inquiry, const Suspect& suspect) {
  const Submitter* const victim = suspect.parties[kVictim];
  const Submitter* const rival = suspect.parties[kRival];
  const auto another = [&](const Submitter* like, const NameList& users) {
    const Submitter* const other = inquiry.population.other_than(*like, users);
    return other != nullptr ? other : like;
  };
  const Submitter* const holder = another(rival, {victim->user, rival->user});
  Cast cast{{holder}, rival, another(victim, {victim->user, rival->user, holder->user})};
  if (gap_of(suspect) == Gap::Depth)
    cast.jobs_ahead = *reservation_depth(inquiry.site, victim->credentials).reservations;
  if (cast.jobs_ahead > kMostJobsAhead) return {};
  std::vector<Cast> casts{cast};
  if (const Submitter* outsider = outsider_for(inquiry, suspect))
    casts.push_back({{rival}, outsider});
  for (int fills = 2; fills <= inquiry.depth; ++fills) {
    cast.holders.push_back(rival);
    casts.push_back(cast);
  }
  return casts;
}

}  // namespace

bool search_passing(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
                    const Offer& offer) {
  for (const Cast& cast : casts_for(inquiry, suspect)) {
    for (const Arena& arena :
         arenas_for(inquiry.site, {suspect.parties[kVictim], cast.rival, cast.holders.front()})) {
      solver.reset();
      if (PassingSearch(inquiry.site, suspect, solver, arena, cast).run(offer)) return true;
    }
  }
  return false;
}

}  // namespace sverify::moab

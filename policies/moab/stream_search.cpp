#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "encoder/script.h"
#include "policies/loop_monitor.h"
#include "policies/moab/causes.h"
#include "policies/moab/searches.h"
#include "policies/overtakers.h"

namespace sverify::moab {
namespace {

// The victim may need this many turns to age past the streams.
constexpr Count kMostTurnsToAge = 100;
// A spike that must last longer than this is not brief.
constexpr Seconds kLongestSpike = 15 * kMinute;

struct Tempo {
  Seconds period = 0;
  Seconds runtime = 0;
  Seconds spike = 0;  // from the end of each job
};

// From the first iteration that load thwarts to the one that defers the job (MOAB-13).
Seconds time_to_give_up(const MoabSettings& settings) {
  const Seconds poll = std::max<Seconds>(*settings.poll_interval, 1);
  return (ceil_div(retry_time(settings), poll) + starts_before_deferral(settings) - 1) * poll;
}

// The victim comes back from its deferral while a job runs. The next job arrives as the victim is
// deferred, or, if it needs the loaded node too, once the spike is over.
std::vector<Tempo> tempos_with_spikes(const Site& site) {
  const Seconds beat = beat_of(site);
  const Seconds patience = time_to_give_up(*site.moab);
  if (patience > kLongestSpike) return {};
  std::vector<Tempo> tempos;
  const Count past_deferral =
      ceil_div(std::min(*site.moab->defer_time, kDay) + patience, 10 * beat) * 10 + 10;
  for (const Count beats : {past_deferral, Count{25}, Count{7}}) {
    for (const Seconds pause : {patience, patience + 2 * beat}) {
      if (beats * beat > pause + beat)
        tempos.push_back({beats * beat, beats * beat - pause, patience + beat});
    }
  }
  return tempos;
}

// A job ends a little before the next of its stream arrives.
std::vector<Tempo> tempos_for(const Site& site, Count streams) {
  const Seconds beat = beat_of(site);
  std::vector<Tempo> tempos;
  for (const Count beats : {10, 3, 720})
    tempos.push_back({beats * beat * streams, (beats * streams - 1) * beat});
  return tempos;
}

class StreamSearch {
 public:
  StreamSearch(const Site& site, const Suspect& suspect, Solver& solver, const Arena& arena,
               const std::vector<const Submitter*>& owners)
      : stage_(site, arena, solver),
        count_(std::ssize(owners)),
        spikes_(gap_of(suspect) == Gap::Deferral),
        victim_(stage_.add("victim", *suspect.parties[kVictim])),
        stagger_(solver.integer("stagger", 1, kYear)),
        runtime_(solver.integer("runtime", 1, kYear)),
        age_(solver.integer("victim.minutes_queued", 0, kYear / kMinute)) {
    for (const Submitter* who : owners)
      streams_.push_back(stage_.add("stream", *who, jobs_to_fill(suspect, *who)));
    Terms opened;
    Terms others;
    Terms units;
    for (Count turn = 0; turn < count_; ++turn) {
      const Actor& stream = streams_[turn];
      const Treatment victim = spikes_ ? require_deferral(stream) : require_passing(turn);
      opened.push_back(own_gap_is_open(suspect, victim));
      others.push_back(other_gap_is_open(suspect, victim));
      units.push_back(stream.size * stream.copies);
      solver.require(runtime_ <= stream.duration() &&
                     stage_.priority_of(victim_, age_) >= stage_.priority_of(stream));
    }
    solver.require(any_of(opened));
    solver.prefer(!any_of(others));
    solver.prefer(age_ == 0);
    solver.prefer(victim_.size == stage_.capacity);
    solver.prefer(spikes_ ? units.front() == 1 : sum(units) == victim_.size);
    for (const Actor& stream : streams_) {
      solver.prefer(stream.size == streams_.front().size);
      solver.prefer(stream.duration() == stagger_ * count_);
      solver.prefer(is_one_of(stream.time_limit, {30, 60, 120, 240}));
    }
    solver.prefer(victim_.time_limit == std::min<Minutes>(*victim_.who->longest, 60));
    solver.prefer(age_ * kMinute <= stagger_ * 20);
  }

  bool run(const Offer& offer) {
    if (stage_.solver.check("moab.streams") != Answer::Possible) return false;
    const auto confirmed_at = [&](const Tempo& tempo) {
      return offer_model(
          stage_, victim_,
          {stagger_ == tempo.period / count_, runtime_ == tempo.runtime,
           age_ * kMinute <= kMostTurnsToAge * tempo.period},
          [&](bool names_nodes) { return script(tempo, names_nodes); }, offer);
    };
    return std::ranges::any_of(
        spikes_ ? tempos_with_spikes(stage_.site) : tempos_for(stage_.site, count_), confirmed_at);
  }

 private:
  // The stream's job has just ended, and the next one starts in its place.
  Treatment require_passing(Count turn) {
    Timetable running(stage_);
    for (Count back = 1; back < count_; ++back) {
      const Actor& other = streams_[(turn - back + count_) % count_];
      running.add_running(other, other.duration() - stagger_ * back);
    }
    const std::vector<Outcome> round = iterate(stage_, running, {{&victim_}, {&streams_[turn]}});
    stage_.solver.require(!round[0].starts && round[1].starts);
    return round[0].treatment;
  }

  // The victim reserves while the stream's job runs, and is due when a node is loaded.
  Treatment require_deferral(const Actor& stream) {
    Timetable running(stage_);
    running.add_running(stream, stream.duration());
    stage_.solver.require(iterate(stage_, running, {{&victim_}})[0].treatment.reserves);
    const Term loaded = stage_.arena.by_processor ? stage_.capacity : Term(1);
    const std::vector<Outcome> round = iterate(
        stage_, Timetable(stage_), {{.actor = &victim_, .was_reserved = true}, {&stream}}, loaded);
    stage_.solver.prefer(round[1].starts);
    return round[0].treatment;
  }

  Trace script(const Tempo& tempo, bool names_nodes) const {
    const Solver& solver = stage_.solver;
    const auto from = [&](Count unit) { return names_nodes ? std::optional(unit) : std::nullopt; };
    const Seconds stagger = tempo.period / count_;
    const Seconds age = solver.value(age_) * kMinute;
    const Count lead = age == 0 ? 1 : 2 + ceil_div(age, tempo.period);
    Trace trace{
        .until = (lead + kLoopTurns) * tempo.period,
        .victim = !stage_.arena.by_processor && solver.value(victim_.size) > 1 ? "wide" : "victim"};
    trace.loop = {.start = lead * tempo.period, .period = tempo.period};
    const NodeId loaded =
        stage_.arena.nodes[stage_.arena.by_processor ? 0 : solver.value(stage_.capacity) - 1];
    Count unit = 0;
    for (Count serial = 0; serial * stagger < trace.until; ++serial) {
      const Actor& stream = streams_[serial % count_];
      if (serial % count_ == 0) unit = 0;
      const std::vector<TraceJob> jobs = stage_.jobs_of(
          stream, fmt::format("rival-{}", serial + 1), serial * stagger, tempo.runtime, from(unit));
      unit += solver.value(stream.size) * stream.copies;
      add_jobs(trace, jobs, serial >= count_);
      for (const TraceJob& job : jobs) {
        if (serial / count_ == lead) trace.loop->jobs.push_back(job.name);
      }
      if (spikes_)
        trace.spikes.push_back(
            {stage_.site.nodes->names[loaded], serial * stagger + tempo.runtime, tempo.spike});
    }
    const Seconds runtime = std::min(solver.value(victim_.duration()), 10 * kMinute);
    add_jobs(trace,
             stage_.jobs_of(victim_, trace.victim, (count_ - 1) * stagger + beat_of(stage_.site),
                            runtime, from(0)));
    return trace;
  }

  const Stage stage_;
  const Count count_;
  const bool spikes_;
  const Actor victim_;
  const Term stagger_;
  const Term runtime_;
  const Term age_;
  std::deque<Actor> streams_;
};

}  // namespace

bool search_streams(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
                    const Offer& offer) {
  const Submitter* const victim = suspect.parties[kVictim];
  const Submitter* const rival = suspect.parties[kRival];
  std::vector<std::vector<const Submitter*>> casts{{rival}};
  if (gap_of(suspect) != Gap::Deferral) {
    casts = {{rival, rival}};
    if (const Submitter* other = inquiry.population.other_than(*rival, {victim->user, rival->user}))
      casts.push_back({rival, other});
    if (const Submitter* outsider = outsider_for(inquiry, suspect))
      casts.push_back({outsider, rival});
    for (int streams = 3; streams <= inquiry.depth; ++streams) casts.emplace_back(streams, rival);
  }
  for (const std::vector<const Submitter*>& owners : casts) {
    for (const Arena& arena : arenas_for(inquiry.site, {victim, owners.front(), owners.back()})) {
      solver.reset();
      if (StreamSearch(inquiry.site, suspect, solver, arena, owners).run(offer)) return true;
    }
  }
  return false;
}

}  // namespace sverify::moab

// starvation: the victim never starts while lower-ranked jobs go on starting, and would start
// without them. The search is for streams: each job is replaced by an identical one in turn, so the
// loop closes by construction.

#include <fmt/core.h>

#include <algorithm>

#include "encoder/priority.h"
#include "policies/casting.h"
#include "policies/crowd_search.h"
#include "policies/gap_causes.h"
#include "policies/job_words.h"
#include "policies/loop_monitor.h"
#include "policies/properties.h"
#include "policies/watch.h"

namespace sverify {
namespace {

// The victim may need this many turns to age past the streams.
constexpr Count kMostTurnsToAge = 100;
// A loop that fails at several tempos fails for another reason.
constexpr int kMostTempos = 3;

// A job ends a little before the next of its stream arrives, so a late cycle never adds up.
struct Tempo {
  Seconds period;
  Seconds runtime;
};

// Slow enough to read and quick to replay first; then what short limits or a slow age call for.
std::vector<Tempo> tempos_for(const Site& site, Count streams) {
  const Seconds interval =
      site.scheduler.backfills() ? std::max<Seconds>(*site.scheduler.bf_interval, 5) : 30;
  const Seconds pause = ceil_div(interval + 15, kMinute) * kMinute;
  const Seconds easy = std::max(10 * kMinute, 4 * pause) * streams;
  const Seconds brisk = 2 * pause * streams;
  return {{easy, easy - pause},
          {brisk, brisk - pause},
          {2 * interval * streams, 2 * interval * streams - interval},
          {interval * streams, interval * streams - interval / 2},
          {4 * kHour, 4 * kHour - pause},
          {kDay, kDay - pause}};
}

class StreamSearch {
 public:
  StreamSearch(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
               const std::vector<const Submitter*>& owners)
      : solver_(solver),
        count_(static_cast<Count>(owners.size())),
        scene_(inquiry.site, inquiry.workload, solver, slice_for(inquiry, suspect, owners)),
        stagger_(solver.integer("stagger", 1, kDay)),
        runtime_(solver.integer("runtime", 1, kDay)),
        age_(solver.integer("victim.age", 0, kYear)) {
    const Wave& victim = scene_.waves[0];
    solver_.require(can_join(scene_, victim, {}));
    solver_.prefer(age_ == 0);
    Terms opened;
    Terms other_gaps;
    Terms forced;
    std::vector<const Wave*> streams;
    for (Count turn = 0; turn < count_; ++turn) {
      const Wave& stream = scene_.waves[turn + 1];
      streams.push_back(&stream);
      const Holdings running = others_than(turn);
      const std::vector<Decision> round = decide(scene_, running, {{&victim, kYear}, {&stream, 0}});
      solver_.require(!round[0].may_start && round[1].starts_here);
      solver_.require(outranks(scene_, victim, age_, stream, 0));
      solver_.require(runtime_ <= stream.duration() + overrun(scene_.site, stream.who()));

      Gaps gaps = round[0].treatment.gaps;
      add_rival_gaps(scene_, running, victim, stream, gaps);
      opened.push_back(gap_is_open(suspect, victim, round[0], gaps));
      other_gaps.push_back(gaps.any_but(static_cast<Gap>(suspect.variant)));
      forced.push_back(!round[0].treatment.reserves || round[0].forced);
    }
    if (static_cast<Gap>(suspect.variant) != Gap::BatchedEstimate) solver_.require(any_of(opened));
    // Where two gaps are open at once, neither is to blame; only a fault is worth a try even so.
    if (suspect.severity == Severity::Note) solver_.require(!any_of(other_gaps));
    solver_.prefer(!any_of(other_gaps));
    solver_.prefer(all_of(forced));
    solver_.prefer(all_of(opened));
    // A time limit just past the window is undone by a late cycle.
    for (const Wave* stream : streams) {
      if (static_cast<Gap>(suspect.variant) == Gap::Window)
        solver_.prefer(stream->time_limit >=
                       std::min(2 * *scene_.site.scheduler.bf_window, *stream->who().longest));
    }
    for (const Wave* stream : streams)
      solver_.prefer(stream->time_limit == streams.front()->time_limit);
    prefer_everyday_sizes(scene_, victim, streams, stagger_ * count_);
    solver_.prefer(age_ <= stagger_ * 20);
  }

  bool run(const Offer& offer) {
    if (solver_.check("streams") != Answer::Possible) return false;
    int tempos_left = kMostTempos;
    for (const Tempo& tempo : tempos_for(scene_.site, count_)) {
      Terms goal = {stagger_ == tempo.period / count_, runtime_ == tempo.runtime,
                    age_ <= kMostTurnsToAge * tempo.period};
      const auto write = [&](Placement placement) { return script(tempo, placement); };
      if (solver_.solve("streams", goal) != Answer::Possible) continue;
      if (offer_both(offer, write)) return true;
      if (--tempos_left == 0) break;
      // The plan may have fallen on other nodes than the model's; a victim that names them has no
      // choice.
      if (solver_.holds(scene_.waves[0].pinned)) continue;
      goal.push_back(scene_.waves[0].pinned);
      if (solver_.solve("streams.pinned", goal) == Answer::Possible &&
          offer(write(Placement::Named)))
        return true;
    }
    return false;
  }

 private:
  static Slice slice_for(const Inquiry& inquiry, const Suspect& suspect,
                         const std::vector<const Submitter*>& owners) {
    Slice slice{.roles = {{"victim", suspect.parties[kVictim]}},
                .focus = suspect.node_class,
                .license = license_in_play(inquiry.site, suspect),
                .parts = static_cast<int>(owners.size()) + 2};
    for (const Submitter* who : owners)
      slice.roles.push_back(rival_role(inquiry, suspect, "stream", who));
    return slice;
  }

  Holdings others_than(Count turn) const {
    Holdings running;
    for (Count back = 1; back < count_; ++back)
      running.push_back(
          {.wave = &scene_.waves[(turn - back + count_) % count_ + 1], .elapsed = stagger_ * back});
    return running;
  }

  Trace script(const Tempo& tempo, Placement placement) const {
    const Seconds stagger = tempo.period / count_;
    const Seconds age = solver_.value(age_);
    const Count lead =
        age == 0 ? 1 : 2 + ceil_div(age + *scene_.site.priority.calc_period, tempo.period);
    Trace trace{.until = (lead + kLoopTurns) * tempo.period,
                .victim = solver_.value(scene_.waves[0].width) > 1 ? "wide" : "victim"};
    trace.loop = {.start = lead * tempo.period, .period = tempo.period};
    for (Count serial = 0; serial * stagger < trace.until; ++serial) {
      const std::vector<TraceJob> jobs =
          jobs_of(scene_, scene_.waves[serial % count_ + 1], fmt::format("rival-{}", serial + 1),
                  serial * stagger, tempo.runtime, placement);
      add_jobs(trace, jobs, serial >= count_);
      for (const TraceJob& job : jobs) {
        if (serial / count_ == lead) trace.loop->jobs.push_back(job.name);
      }
    }
    // After the last stream has started, and before the first ends.
    const Seconds last = (count_ - 1) * stagger;
    const Seconds delay = (tempo.runtime - last) / 2;
    const Seconds at = last + (delay > kMinute ? delay / kMinute * kMinute : delay);
    const Seconds runtime = std::min(solver_.value(scene_.waves[0].duration()), 10 * kMinute);
    add_jobs(trace,
             jobs_of(scene_, scene_.waves[0], trace.victim, at, runtime, Placement::AsSolved));
    return trace;
  }

  Solver& solver_;
  const Count count_;
  Scene scene_;
  const Term stagger_;
  const Term runtime_;
  const Term age_;
};

class Starvation : public Property {
 public:
  std::string id() const override { return "starvation"; }

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    return prove_no_overtaking(inquiry, solver, Horizon::ForEver);
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    const Submitter* rival = suspect.parties[kRival];
    const Submitter* other = suspect.parties[kHolder];
    std::vector<std::vector<const Submitter*>> casts = {{rival, rival}};
    if (other != rival) casts.push_back({rival, other});
    // Batches need a first end to count from, and one beyond the end that the victim needs.
    const int most = static_cast<Gap>(suspect.variant) == Gap::BatchedEstimate ? inquiry.depth + 2
                                                                               : inquiry.depth;
    for (int streams = 3; streams <= most; ++streams) casts.emplace_back(streams, rival);
    for (const std::vector<const Submitter*>& owners : casts) {
      solver.reset();
      if (StreamSearch(inquiry, suspect, solver, owners).run(offer)) return;
    }
    solver.reset();
    if (suspect.cause.limit) search_crowd(inquiry, suspect, solver, offer);
  }

  std::string bounds(const Inquiry& inquiry) const override {
    return fmt::format("loops of up to {} streams of jobs", std::max(inquiry.depth, 2));
  }

  std::unique_ptr<Monitor> monitor(const Site& site, const Trace& trace) const override {
    return loop_monitor(site, trace, Overtakers::RankLower);
  }

  // It starts without the culprits, and age does not save it: the same happens where it saturates
  // before the loop begins.
  bool convincing(const Evidence& evidence) const override {
    const JobId victim = evidence.without_culprits.find(evidence.trace.victim);
    if (victim == kNone || evidence.without_culprits.jobs[victim].runs.empty()) return false;
    const Site& site = evidence.site;
    if (*site.priority.weight_age == 0 && *site.scheduler.bf_min_age_reserve == 0) return true;
    Site aged = site;
    const Seconds soon = evidence.trace.loop->start + evidence.trace.loop->period;
    aged.priority.max_age.value = std::min(*site.priority.max_age, soon);
    aged.priority.calc_period.value =
        std::min(*site.priority.calc_period, std::max(kMinute, evidence.trace.loop->period));
    aged.scheduler.bf_min_age_reserve.value = std::min(*site.scheduler.bf_min_age_reserve, soon);
    return watch(*this, aged, evidence.trace).harm.has_value();
  }

  Wording describe(const Evidence& evidence) const override {
    const Request& victim = job_named(evidence.trace, evidence.trace.victim).request;
    const Request& rival = job_named(evidence.trace, evidence.trace.culprits.front()).request;
    const std::string kind = rival.interactive()                       ? "interactive"
                             : size_words(rival) == size_words(victim) ? "later"
                                                                       : size_words(rival);
    return {fmt::format("{} can wait for ever behind {} jobs", a_job(victim), kind),
            mechanism_of(evidence)};
  }

  std::vector<Remedy> remedies(const Inquiry& inquiry, const Evidence& evidence) const override {
    return gap_remedies(inquiry, evidence);
  }
};

}  // namespace

std::shared_ptr<const Property> starvation() { return std::make_shared<Starvation>(); }

}  // namespace sverify

// inversion: a lower-ranked job starts and so moves the victim's earliest start later, by more than
// the tolerance. The search is a fill, the victim's submission and one round.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "encoder/priority.h"
#include "policies/casting.h"
#include "policies/gap_causes.h"
#include "policies/job_words.h"
#include "policies/properties.h"
#include "policies/watch.h"

namespace sverify {
namespace {

// Long jobs end early, after this, so that the trace replays quickly.
constexpr Seconds kShown = 20 * kMinute;
constexpr Seconds kBriefRun = 5;
constexpr Count kMostJobsInAFill = 200;

Seconds tolerance(const Site& site) {
  return *site.scheduler.bf_resolution + std::max<Seconds>(*site.scheduler.bf_interval, 0);
}

class InversionMonitor : public Monitor {
 public:
  InversionMonitor(const Site& site, const Trace& trace)
      : trace_(trace), tolerance_(tolerance(site)) {}

  void before_start(const ClusterView& cluster, JobId job, Pass) override {
    before_.clear();
    for (const JobId victim : watched_jobs(cluster, trace_)) {
      if (victim != job && cluster.record(victim).user != cluster.record(job).user &&
          cluster.outranks(victim, job) && cluster.eligible(victim))
        before_.push_back({victim, job, cluster.earliest_start(victim)});
    }
  }

  void after_start(const ClusterView& cluster, JobId, Pass) override {
    for (const Passing& passing : before_) {
      if (passing.due == kNever) continue;
      note(cluster, passing, cluster.earliest_start(passing.victim));
      if (*over_time_limit(cluster.site(), cluster.entry(passing.rival).credentials.partition) > 0)
        may_overrun_.push_back(passing);
    }
  }

  // A job that was let in by its time limit does its harm by running past it (BF-15).
  void settled(const ClusterView& cluster, Seconds next) override {
    for (const Passing& passing : may_overrun_) {
      const JobRecord& rival = cluster.record(passing.rival);
      const Seconds until = std::min(next, trace_.until);
      if (rival.end != kNever || rival.runs.back().end != kNever ||
          !cluster.record(passing.victim).runs.empty() ||
          until <= rival.start() + rival.time_limit * kMinute + tolerance_)
        continue;
      const WhatIf without{.gone = {passing.rival}};
      if (!cluster.fits(passing.victim) && cluster.fits(passing.victim, without) &&
          cluster.within_limits(passing.victim, without))
        note(cluster, {passing.victim, passing.rival, std::max(passing.due, cluster.now())}, until);
    }
  }

  std::optional<Harm> harm(const Timeline&) const override { return harm_; }

 private:
  struct Passing {
    JobId victim;
    JobId rival;
    Seconds due;
  };

  void note(const ClusterView& cluster, const Passing& passing, Seconds moved_to) {
    if (!harm_ && moved_to > passing.due + tolerance_)
      harm_ = Harm{passing.victim, {passing.rival}, cluster.now(), moved_to - passing.due};
  }

  const Trace& trace_;
  const Seconds tolerance_;
  std::vector<Passing> before_;
  std::vector<Passing> may_overrun_;
  std::optional<Harm> harm_;
};

// The fill starts at 0; then, a step apart, come the jobs ahead, the victim and the rival.
class PassingSearch {
 public:
  PassingSearch(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
                const std::vector<const Submitter*>& holders)
      : gap_(static_cast<Gap>(suspect.variant)),
        solver_(solver),
        fills_(holders.size()),
        copies_(cap_of(inquiry.site, gap_) != nullptr ? **cap_of(inquiry.site, gap_) : 0),
        // An interactive job ties only with one whose priority has not been refreshed yet (PRI-11).
        step_(gap_ == Gap::Interactive || gap_ == Gap::AgeThreshold || gap_ == Gap::ExemptTime
                  ? 10
                  : kMinute),
        scene_(inquiry.site, inquiry.workload, solver, slice_for(inquiry, suspect, holders)) {
    const Site& site = scene_.site;
    const Wave& victim = scene_.waves[0];
    const Wave& rival = scene_.waves[1];
    const Seconds now = rival_arrives();
    Holdings running;
    std::vector<const Wave*> others = {&rival};
    for (std::size_t i = 0; i < fills_; ++i) {
      const Wave& fill = scene_.waves[2 + i];
      solver_.require(can_join(scene_, fill, running) && fill.duration() > now + tolerance(site));
      running.push_back({.wave = &fill, .elapsed = now});
      others.push_back(&fill);
    }

    std::vector<Queued> queue = {{&victim, gap_ == Gap::Interactive ? 0 : now - 2 * step_},
                                 {&rival, 0}};
    if (copies_ > 0) queue.insert(queue.begin(), {&scene_.waves.back(), now - step_, copies_});
    const std::vector<Decision> round = decide(scene_, running, queue);
    const Decision& waiting = round[round.size() - 2];
    for (std::size_t i = 0; i + 1 < queue.size(); ++i) {
      solver_.require(can_join(scene_, *queue[i].wave, {}) && !round[i].may_start);
      solver_.require(outranks(scene_, *queue[i].wave, 0, *queue[i + 1].wave, 0));
    }
    solver_.require(round.back().starts_here);
    if (copies_ > 0) solver_.require(queue[0].wave->time_limit == 1);

    // Jobs ahead of it are placed first, and may take its nodes for their minute each.
    const Term ahead_done = copies_ > 0 ? round[0].standing.planned_start : Term(0);
    const Term before =
        most(earliest_start(scene_, victim, running), ahead_done) + copies_ * kMinute;
    Holdings after = running;
    after.push_back({.wave = &rival, .elapsed = gap_ == Gap::Overrun ? -extra_time() : 0});
    const Term delay = earliest_start(scene_, victim, after) - before;
    const Seconds visible = gap_ == Gap::ExemptTime ? 0 : kMinute;
    solver_.require(delay > tolerance(site) + visible);

    Gaps gaps = waiting.treatment.gaps;
    add_rival_gaps(scene_, running, victim, rival, gaps);
    // A limit or a licence may hold the victim only once the rival has started.
    const Decision later{.headroom = headroom(scene_, victim, after)};
    gaps[Gap::License] = gaps[Gap::License] || later.headroom.short_of_licenses;
    if (gap_ != Gap::Overrun && gap_ != Gap::BatchedEstimate)
      solver_.require(gap_is_open(suspect, victim, gap_ == Gap::Limit ? later : waiting, gaps));
    solver_.prefer(!gaps.any_but(gap_));
    solver_.prefer(!waiting.treatment.reserves || waiting.forced);
    if (gap_ == Gap::Overrun || gap_ == Gap::BatchedEstimate) {
      for (const Holding& holder : running) solver_.prefer(holder.wave->time_limit <= 30);
    }
    solver_.prefer(delay >= 10 * kMinute);
    prefer_everyday_sizes(scene_, victim, others, kShown);
  }

  bool run(const Offer& offer) {
    const auto write = [&](Placement placement) { return script(placement); };
    if (solver_.solve("passing") != Answer::Possible) return false;
    if (offer_both(offer, write)) return true;
    return !solver_.holds(scene_.waves[0].pinned) &&
           solver_.solve("passing.pinned", {scene_.waves[0].pinned}) == Answer::Possible &&
           offer(write(Placement::Named));
  }

 private:
  static Slice slice_for(const Inquiry& inquiry, const Suspect& suspect,
                         const std::vector<const Submitter*>& holders) {
    const Submitter* victim = suspect.parties[kVictim];
    // Where nodes are not what is scarce, some may be wanted by nobody.
    const bool needs_spare_nodes =
        suspect.cause.limit || cap_of(inquiry.site, static_cast<Gap>(suspect.variant)) != nullptr;
    Slice slice{.roles = {{"victim", victim},
                          rival_role(inquiry, suspect, "rival", suspect.parties[kRival])},
                .focus = suspect.node_class,
                .license = license_in_play(inquiry.site, suspect),
                .parts = static_cast<int>(holders.size()) + (needs_spare_nodes ? 3 : 2)};
    slice.roles[1].most_jobs = 1;
    for (const Submitter* who : holders) {
      slice.roles.push_back(rival_role(inquiry, suspect, "running", who));
      Role& fill = slice.roles.back();
      fill.may_be_interactive = false;
      // A fill is submitted once, so it may be many jobs.
      if (fill.most_jobs > 1) fill.most_jobs = std::max(fill.most_jobs, kMostJobsInAFill);
    }
    if (cap_of(inquiry.site, static_cast<Gap>(suspect.variant)) != nullptr)
      slice.roles.push_back({"ahead", victim});
    return slice;
  }

  // A new exempt time moves the victim only by how late it begins.
  Seconds rival_arrives() const {
    return 3 * step_ + (gap_ == Gap::ExemptTime
                            ? ceil_div(tolerance(scene_.site), kMinute) * kMinute + kMinute
                            : 0);
  }
  Seconds extra_time() const {
    return std::min(overrun(scene_.site, scene_.waves[1].who()), kHour);
  }

  Trace script(Placement placement) const {
    const auto duration = [&](const Wave& wave) { return solver_.value(wave.duration()); };
    const bool to_the_limit =
        gap_ == Gap::Overrun || gap_ == Gap::BatchedEstimate || gap_ == Gap::ExemptTime;
    const Seconds shown = to_the_limit ? 6 * kHour : std::max(kShown, 4 * tolerance(scene_.site));
    Trace trace{.victim = "victim"};
    Seconds drained = 0;
    for (std::size_t i = 0; i < fills_; ++i) {
      const Seconds runtime = std::min(duration(scene_.waves[2 + i]), shown);
      const std::string name =
          fills_ == 1 ? "running" : fmt::format("running-{}", static_cast<char>('a' + i));
      add_jobs(trace, jobs_of(scene_, scene_.waves[2 + i], name, 0, runtime, placement));
      drained = std::max(drained, runtime);
    }
    for (Count copy = 1; copy <= copies_; ++copy)
      add_jobs(trace, jobs_of(scene_, scene_.waves.back(), fmt::format("ahead-{}", copy), step_,
                              kBriefRun, Placement::AsSolved));
    drained += copies_ * (kBriefRun + *scene_.site.scheduler.batch_sched_delay);
    add_jobs(trace,
             jobs_of(scene_, scene_.waves[0], "victim", 2 * step_,
                     std::min(duration(scene_.waves[0]), 10 * kMinute), Placement::AsSolved));
    const Seconds longest = duration(scene_.waves[1]) + (gap_ == Gap::Overrun ? extra_time() : 0);
    const Seconds runtime = std::min(longest, drained + shown);
    add_jobs(trace, jobs_of(scene_, scene_.waves[1], "rival", rival_arrives(), runtime, placement),
             true);
    trace.until = std::max(drained, rival_arrives() + runtime) +
                  ceil_div(3 * scheduling_cycle(scene_.site), kMinute) * kMinute;
    return trace;
  }

  const Gap gap_;
  Solver& solver_;
  const std::size_t fills_;
  const Count copies_;
  const Seconds step_;
  Scene scene_;
};

class Inversion : public Property {
 public:
  std::string id() const override { return "inversion"; }

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    return prove_no_overtaking(inquiry, solver, Horizon::Once);
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    const Submitter* rival = suspect.parties[kRival];
    const Submitter* holder = suspect.parties[kHolder];
    const auto gap = static_cast<Gap>(suspect.variant);
    // An overrun delays by no more than it lasts (BF-15), so a short one is within the tolerance.
    const Site& site = inquiry.site;
    const Seconds longest = std::max(overrun(site, *rival), overrun(site, *holder));
    if (gap == Gap::Overrun && longest + *site.kill_wait < tolerance(site)) return;
    std::vector<std::vector<const Submitter*>> casts = {{holder}};
    if (gap == Gap::Limit && holder != rival) casts.insert(casts.begin(), {rival});
    const int most = gap == Gap::BatchedEstimate ? inquiry.depth + 1 : inquiry.depth;
    for (int fills = 2; fills <= most; ++fills) {
      casts.emplace_back(fills, rival);
      casts.back().front() = holder;
    }
    for (const std::vector<const Submitter*>& holders : casts) {
      solver.reset();
      if (PassingSearch(inquiry, suspect, solver, holders).run(offer)) return;
    }
  }

  std::string bounds(const Inquiry& inquiry) const override {
    return fmt::format("queues behind up to {} batches of running jobs", inquiry.depth);
  }

  std::unique_ptr<Monitor> monitor(const Site& site, const Trace& trace) const override {
    return std::make_unique<InversionMonitor>(site, trace);
  }

  // The delay shows in the start times too.
  bool convincing(const Evidence& evidence) const override {
    const JobId relieved = evidence.without_culprits.find(evidence.trace.victim);
    return relieved != kNone &&
           evidence.without_culprits.jobs[relieved].start() + tolerance(evidence.site) <
               evidence.timeline.jobs[evidence.harm.victim].start();
  }

  Wording describe(const Evidence& evidence) const override {
    const Request& victim = job_named(evidence.trace, evidence.trace.victim).request;
    const Request& rival = job_named(evidence.trace, evidence.trace.culprits.front()).request;
    const char* kind = rival.interactive() ? "a later srun or salloc" : "a lower-ranked job";
    const auto gap = static_cast<Gap>(evidence.suspect.variant);
    const std::string lead =
        cap_of(evidence.site, gap) != nullptr ? "past " + cap_name(gap) + ", " : "";
    return {fmt::format("{}{} can delay {} above it", lead, kind, a_job(victim)),
            mechanism_of(evidence)};
  }

  std::vector<Remedy> remedies(const Inquiry& inquiry, const Evidence& evidence) const override {
    return gap_remedies(inquiry, evidence);
  }
};

}  // namespace

std::shared_ptr<const Property> inversion() { return std::make_shared<Inversion>(); }

}  // namespace sverify

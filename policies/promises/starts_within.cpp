// starts_within: a promised job never waits longer than this at a stretch, under its small print.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "model/duration.h"
#include "model/preemption.h"
#include "policies/gap_causes.h"
#include "policies/job_words.h"
#include "policies/preemption/stage.h"
#include "policies/promises/forms.h"
#include "policies/promises/passing.h"
#include "policies/promises/ranking.h"
#include "policies/promises/start_bound.h"

namespace sverify::promises {
namespace {

using preemption::kShortRun;
using preemption::Stage;

constexpr Count kMostRefills = 50;

class WaitMonitor : public Monitor {
 public:
  WaitMonitor(const Promise& promise, const Trace& trace) : promise_(promise), trace_(trace) {}

  void before_start(const ClusterView& cluster, JobId started, Pass /*pass*/) override {
    const bool interactive = cluster.request(started).interactive();
    std::erase_if(since_, [&](const auto& entry) {
      const JobId job = entry.first;
      return job == started ||
             (is_fellow(cluster, job, started) &&
              (*promise_.own_jobs_leave_room || interactive || cluster.outranks(started, job)));
    });
  }

  void settled(const ClusterView& cluster, Seconds next) override {
    if (harm_) return;
    std::map<JobId, Seconds> going_on;
    for (const JobId job : watched(promise_, cluster, trace_)) {
      const std::vector<JobId> holders = holders_of(cluster, job);
      if (!counts(cluster, job, holders)) continue;
      const Seconds since = going_on[job] = since_.try_emplace(job, cluster.now()).first->second;
      if (std::min(next, trace_.until) - since > promise_.time)
        harm_ = Harm{job, {}, since + promise_.time, promise_.time};
    }
    since_ = std::move(going_on);
  }

  std::optional<Harm> harm(const Timeline& /*timeline*/) const override { return harm_; }

 private:
  // Promised too, or of the same user, on nodes that both can use.
  bool is_fellow(const ClusterView& cluster, JobId job, JobId other) const {
    return cluster.site().overlap(cluster.entry(job).credentials.partition,
                                  cluster.entry(other).credentials.partition) &&
           (cluster.record(job).user == cluster.record(other).user ||
            selects(promise_.jobs, cluster, other));
  }

  std::vector<JobId> holders_of(const ClusterView& cluster, JobId job) const {
    std::vector<JobId> holders = cluster.running();
    std::erase_if(holders, [&](JobId other) {
      return cluster.record(job).user == cluster.record(other).user ||
             (*promise_.own_jobs_leave_room && selects(promise_.jobs, cluster, other));
    });
    return holders;
  }

  bool counts(const ClusterView& cluster, JobId job, const std::vector<JobId>& holders) const {
    const Request& request = cluster.request(job);
    if (!request.licenses.empty() || request.nice != 0 || !cluster.eligible(job)) return false;
    for (const JobId other : cluster.pending()) {
      if (other == job) break;
      if (is_fellow(cluster, job, other)) return false;
    }
    return cluster.fits(job, {.gone = holders}) && cluster.within_limits(job, {.gone = holders});
  }

  const Promise& promise_;
  const Trace& trace_;
  std::map<JobId, Seconds> since_;
  std::optional<Harm> harm_;
};

std::string why_it_waits(const Evidence& evidence) {
  const Site& site = evidence.site;
  const Submitter& who = *evidence.suspect.parties[0];
  const Submitter& other = *evidence.suspect.parties[1];
  const std::string& partition = site.partitions[other.credentials.partition].name;
  switch (evidence.suspect.variant) {
    case kLongJob:
      return fmt::format("it cannot preempt the jobs of {}, which {}.", partition,
                         *other.longest == kUnlimited
                             ? "have no time limit"
                             : "may run for " + spoken_time(*other.longest * kMinute));
    case kSlowPreemption:
      return fmt::format("a job of {} is exempt from preemption for {}, and then has {} of grace.",
                         partition, spoken_time(*exempt_time(site, other.credentials)),
                         spoken_time(*grace_time(site, other.credentials)));
    case kFailedPreemption:
      return fmt::format(*preempt_mode(site, other.credentials) == PreemptMode::Suspend
                             ? fmt::runtime("suspending a job of {} frees at most its cores.")
                             : fmt::runtime("a node that only one user may use is dropped before "
                                            "the jobs of {} on it are considered for preemption."),
                         partition);
    case kOutranked:
      return fmt::format("any number of jobs of {} can wait ahead of it: {}", partition,
                         outranked_why(site, other, who));
    default:
      return mechanism_of(evidence);
  }
}

class StartsWithin : public PromiseProperty {
 public:
  using PromiseProperty::PromiseProperty;

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    Proof proof = prove_start_bound(inquiry, promise_, solver);
    for (const Suspect& suspect : std::exchange(proof.suspects, {})) add(proof, suspect);
    return proof;
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    if (suspect.variant >= 0)
      return search_passing(inquiry, promise_, suspect, {.wait = promise_.time}, solver, offer);
    Submitters parties = suspect.parties;
    for (int fills = 1; fills <= inquiry.depth; ++fills) {
      if (try_fill(inquiry, suspect, cast(inquiry, promise_, parties), solver, offer)) return;
      parties.push_back(parties.back());
    }
  }

  std::string bounds(const Inquiry& inquiry) const override {
    return fmt::format("one job behind up to {} waves of running jobs", inquiry.depth);
  }

  std::unique_ptr<Monitor> monitor(const Site& /*site*/, const Trace& trace) const override {
    return std::make_unique<WaitMonitor>(promise_, trace);
  }

  Wording describe(const Evidence& evidence) const override {
    return {fmt::format("{} waits longer than the promised {}",
                        a_job(job_named(evidence.trace, evidence.trace.victim).request),
                        spoken_time(promise_.time)),
            why_it_waits(evidence)};
  }

  std::vector<Remedy> remedies(const Inquiry& inquiry, const Evidence& evidence) const override {
    return evidence.suspect.variant >= 0 ? gap_remedies(inquiry, evidence) : std::vector<Remedy>{};
  }

 private:
  Seconds held_for(const Site& site) const {
    return after_fill(site) + preemption::rounded(promise_.time) + 2 * kShortRun;
  }

  bool try_fill(const Inquiry& inquiry, const Suspect& suspect, const Submitters& parties,
                Solver& solver, const Offer& offer) const {
    solver.reset();
    Slice slice{.roles = {preemption::role(inquiry, "promised", *parties[0], suspect.node_class)},
                .focus = suspect.node_class};
    for (std::size_t i = 1; i < parties.size(); ++i)
      slice.roles.push_back(filling_role(inquiry, *parties[i], suspect.node_class));
    Stage stage(inquiry, solver, std::move(slice));
    const Scene& scene = stage.scene;
    Holdings running;
    for (std::size_t i = 1; i < parties.size(); ++i) {
      running.push_back({&stage.wave(i)});
      stage.require_lasting(stage.wave(i), held_for(scene.site));
      if (*promise_.own_jobs_leave_room)
        solver.require(!selects(promise_.jobs, scene, stage.wave(i)));
    }
    stage.require_running(running);
    solver.require(selects(promise_.jobs, scene, stage.wave(0)) &&
                   !stage.fits_beside(stage.wave(0), running));
    if (suspect.variant == kFailedPreemption)
      solver.require(stage.somewhere(stage.wave(1), &Encounter::hindered));
    bool confirmed = false;
    stage.play([&] { return confirmed = offer(script(stage, suspect.variant == kOutranked)); });
    return confirmed;
  }

  // With `refills`, more of the same wait ahead of the promised job.
  Trace script(const Stage& stage, bool refills) const {
    const Seconds full = held_for(stage.scene.site);
    const std::size_t fills = stage.scene.waves.size() - 1;
    Trace trace{.until = full + 2 * kShortRun, .victim = "promised"};
    for (std::size_t i = 0; i < fills; ++i) {
      const Wave& fill = stage.wave(1 + i);
      const Seconds length = stage.scene.solver.value(fill.duration());
      for (Count turn = 0; turn * length < full && turn < (refills ? kMostRefills : 1); ++turn) {
        const std::string name =
            fill_name(i, fills) + (turn > 0 ? fmt::format("-next{}", turn) : "");
        stage.add(trace, fill, name, 0, std::min(length, full - turn * length), true);
      }
    }
    stage.add(trace, stage.wave(0), "promised", after_fill(stage.scene.site), kShortRun);
    return trace;
  }
};

}  // namespace

std::shared_ptr<const Property> starts_within(const Promise& promise) {
  return std::make_shared<StartsWithin>(promise);
}

}  // namespace sverify::promises

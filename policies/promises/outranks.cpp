// outranks: no waiting job of the other kind ever stands before a promised one in the queue.
#include <fmt/core.h>

#include <algorithm>

#include "encoder/priority.h"
#include "policies/job_words.h"
#include "policies/overtakers.h"
#include "policies/preemption/stage.h"
#include "policies/promises/forms.h"
#include "policies/promises/passing.h"
#include "policies/promises/ranking.h"
#include "policies/queue_cycles.h"

namespace sverify::promises {
namespace {

using preemption::kShortRun;
using preemption::Stage;

constexpr Count kMostRefills = 50;

class OrderMonitor : public Monitor {
 public:
  OrderMonitor(const Promise& promise, const Trace& trace) : promise_(promise), trace_(trace) {}

  void settled(const ClusterView& cluster, Seconds /*next*/) override {
    for (const JobId job : watched(promise_, cluster, trace_)) {
      if (harm_ || cluster.request(job).nice != 0 || !cluster.eligible(job)) continue;
      std::vector<JobId> above = cluster.pending();
      std::erase_if(above, [&](JobId other) {
        return !selects(promise_.others, cluster, other) ||
               selects(promise_.jobs, cluster, other) || !cluster.outranks(other, job) ||
               !cluster.eligible(other);
      });
      if (!above.empty()) harm_ = Harm{job, above, cluster.now()};
    }
  }

  std::optional<Harm> harm(const Timeline& /*timeline*/) const override { return harm_; }

 private:
  const Promise& promise_;
  const Trace& trace_;
  std::optional<Harm> harm_;
};

// The fill keeps the other job waiting until it is `age` old, and the promised one comes.
Trace script(const Stage& stage, Seconds age) {
  const Seconds first = after_fill(stage.scene.site);
  const Seconds full = first + age + 2 * kShortRun;
  const std::size_t fills = stage.scene.waves.size() - 2;
  Trace trace{.until = full + 3 * kShortRun, .victim = "promised"};
  for (std::size_t i = 0; i < fills; ++i) {
    const Wave& fill = stage.wave(2 + i);
    const Seconds length = stage.scene.solver.value(fill.duration());
    for (Count turn = 0; turn * length < full && turn < kMostRefills; ++turn) {
      const std::string name = fill_name(i, fills) + (turn > 0 ? fmt::format("-next{}", turn) : "");
      stage.add(trace, fill, name, 0, std::min(length, full - turn * length));
    }
  }
  stage.add(trace, stage.wave(1), "other", first, kShortRun);
  stage.add(trace, stage.wave(0), "promised", first + age, kShortRun);
  return trace;
}

class Outranks : public PromiseProperty {
 public:
  using PromiseProperty::PromiseProperty;

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    const Site& site = inquiry.site;
    Proof proof{.assumptions = {kOrdinaryJobs, "no-nice: nobody changes a job's priority by hand"}};
    Ranking ranking(site, solver);
    QueueCycles cycles(site, inquiry.population.kinds());
    const Submitters others =
        distinct(kinds_in(site, inquiry.population, promise_.others, &promise_.jobs));
    for (const Submitter* who : distinct(kinds_in(site, inquiry.population, promise_.jobs))) {
      for (const Submitter* other : others) {
        if (!ranking.may_stand_before(*other, *who)) {
          if (cycles.may_be_carried_before(*other, *who)) proof.gap = kCarriedPast;
          continue;
        }
        const NodeClassId shared = common_class(site, *who, *other);
        add(proof, {.cause = outranked_cause(site, *other, *who),
                    .parties = cast(inquiry, promise_, {who, other}),
                    .node_class = shared != kNone ? shared : common_class(site, *who, *who)});
      }
    }
    proof.missing = ranking.missing(inquiry.given);
    return proof;
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    const Submitter* who = suspect.parties[0];
    const Submitter* other = suspect.parties[1];
    const PrioritySettings& priority = inquiry.site.priority;
    const Seconds soon = preemption::rounded(2 * *priority.calc_period);
    const Seconds oldest = std::min(*priority.max_age, kYear) + soon;
    // The promised job's own user fills first: that also lowers its fair share.
    for (const Seconds age : {soon, kHour, 6 * kHour, kDay, oldest}) {
      for (const Submitters& fills : {Submitters{who}, Submitters{other}, Submitters{who, other}}) {
        if (age <= oldest && try_age(inquiry, suspect, fills, age, solver, offer)) return;
      }
    }
  }

  std::string bounds(const Inquiry& /*inquiry*/) const override {
    return "two jobs behind a full partition, up to PriorityMaxAge apart";
  }

  std::unique_ptr<Monitor> monitor(const Site& /*site*/, const Trace& trace) const override {
    return std::make_unique<OrderMonitor>(promise_, trace);
  }

  Wording describe(const Evidence& evidence) const override {
    const auto& parties = evidence.suspect.parties;
    return {"a job that should rank lower stands before a promised one",
            outranked_why(evidence.site, *parties[1], *parties[0])};
  }

 private:
  bool try_age(const Inquiry& inquiry, const Suspect& suspect, const Submitters& fills, Seconds age,
               Solver& solver, const Offer& offer) const {
    solver.reset();
    Slice slice{.focus = suspect.node_class};
    for (const Submitter* who : suspect.parties)
      slice.roles.push_back(preemption::role(inquiry, "waiting", *who, suspect.node_class));
    for (const Submitter* who : fills)
      slice.roles.push_back(filling_role(inquiry, *who, suspect.node_class));
    Stage stage(inquiry, solver, std::move(slice));
    const Scene& scene = stage.scene;
    Holdings running;
    for (std::size_t i = 0; i < fills.size(); ++i) {
      running.push_back({&stage.wave(2 + i)});
      stage.require_lasting(stage.wave(2 + i), after_fill(scene.site) + age + 2 * kShortRun);
    }
    stage.require_running(running);
    const Wave& promised = stage.wave(0);
    const Wave& other = stage.wave(1);
    solver.require(
        all_of({selects(promise_.jobs, scene, promised), selects(promise_.others, scene, other),
                !selects(promise_.jobs, scene, other), !stage.fits_beside(promised, running),
                !stage.fits_beside(other, running)}));
    // A scene gives all users the same fair share, so where that counts the run decides.
    const Term passes = tries_oldest_first(scene.site) || outranks(scene, other, age, promised, 0);
    *scene.site.priority.weight_fairshare > 0 ? solver.prefer(passes) : solver.require(passes);
    bool confirmed = false;
    stage.play([&] { return confirmed = offer(script(stage, age)); });
    return confirmed;
  }
};

}  // namespace

std::shared_ptr<const Property> outranking(const Promise& promise) {
  return std::make_shared<Outranks>(promise);
}

}  // namespace sverify::promises

// can_run: a promised job that Slurm accepts can start on an empty cluster. It is `never-runs`
// for these jobs alone.
#include <algorithm>
#include <map>
#include <utility>

#include "policies/never_runs/flagless.h"
#include "policies/promises/forms.h"
#include "policies/properties.h"

namespace sverify::promises {
namespace {

// Runs the monitor of `never-runs` for each promised job.
class StuckMonitor : public Monitor {
 public:
  StuckMonitor(const Promise& promise, const Trace& trace) : promise_(promise), trace_(trace) {}

  void settled(const ClusterView& cluster, Seconds next) override {
    for (const JobId job : watched(promise_, cluster, trace_)) {
      Watch& watch = watches_[job];
      if (watch.monitor) continue;
      watch.trace.victim = cluster.record(job).name;
      watch.monitor = never_runs()->monitor(cluster.site(), watch.trace);
      watch.monitor->settled(cluster, next);
    }
  }

  std::optional<Harm> harm(const Timeline& timeline) const override {
    for (const auto& entry : watches_) {
      if (std::optional<Harm> found = entry.second.monitor->harm(timeline)) return found;
    }
    return std::nullopt;
  }

 private:
  struct Watch {
    Trace trace;
    std::unique_ptr<Monitor> monitor;
  };

  const Promise& promise_;
  const Trace& trace_;
  std::map<JobId, Watch> watches_;
};

const Submitter* original(const Population& population, const Submitter& copy) {
  for (const auto* list : {&population.submitters, &population.barred}) {
    for (const Submitter& who : *list) {
      if (who.kind == copy.kind && who.user == copy.user) return &who;
    }
  }
  return nullptr;
}

class CanRun : public PromiseProperty {
 public:
  using PromiseProperty::PromiseProperty;

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    const Site& site = inquiry.site;
    Population promised{.site = inquiry.population.site};
    for (const Submitter* who : inquiry.population.kinds()) {
      if (may_be_named(site, promise_.jobs, *who)) promised.submitters.push_back(*who);
    }
    for (const Submitter& who : inquiry.population.barred) {
      if (may_be_named(site, promise_.jobs, who)) promised.barred.push_back(who);
    }
    Proof proof = never_runs_->prove(narrowed(inquiry, promised), solver);
    for (Suspect& suspect : std::exchange(proof.suspects, {})) {
      const Submitter& who = *suspect.parties.front();
      // A job that is refused was promised nothing.
      const bool is_flagless = suspect.variant < 0;
      if (is_flagless && !selects(promise_.jobs, site, who.user, without_flags(who.request)))
        continue;
      suspect.parties = {original(inquiry.population, who)};
      add(proof, std::move(suspect));
    }
    return proof;
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    never_runs_->search(narrowed(inquiry, inquiry.population), suspect, solver, offer);
  }

  std::string bounds(const Inquiry& inquiry) const override { return never_runs_->bounds(inquiry); }

  std::unique_ptr<Monitor> monitor(const Site& /*site*/, const Trace& trace) const override {
    return std::make_unique<StuckMonitor>(promise_, trace);
  }

  bool convincing(const Evidence& evidence) const override {
    return never_runs_->convincing(evidence);
  }

  Wording describe(const Evidence& evidence) const override {
    return never_runs_->describe(evidence);
  }

  std::vector<Remedy> remedies(const Inquiry& inquiry, const Evidence& evidence) const override {
    return never_runs_->remedies(inquiry, evidence);
  }

 private:
  Inquiry narrowed(const Inquiry& inquiry, const Population& population) const {
    Count nodes = 1;
    Minutes minutes = 1;
    for (const Selector& selector : promise_.jobs.any) {
      nodes = std::max(nodes, selector.nodes.most);
      minutes = std::max(minutes, selector.minutes.most);
    }
    Workload workload = inquiry.workload;
    workload.max_nodes = std::min(workload.max_nodes, nodes);
    workload.max_time = std::min(workload.max_time, minutes);
    return {inquiry.site, inquiry.given, population, workload, inquiry.depth};
  }

  const std::shared_ptr<const Property> never_runs_ = never_runs();
};

}  // namespace

std::shared_ptr<const Property> can_run(const Promise& promise) {
  return std::make_shared<CanRun>(promise);
}

}  // namespace sverify::promises

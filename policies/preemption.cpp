// `preemption`: a job would fit if those that it is meant to preempt were gone, yet has not started
// after their exempt time, their grace time and the scheduler's own delays.
#include <fmt/core.h>

#include <algorithm>

#include "policies/preemption/parts.h"
#include "policies/properties.h"
#include "policies/watch.h"

namespace sverify {
namespace {

using preemption::Meant;

class WaitMonitor : public Monitor {
 public:
  WaitMonitor(const Site& site, const Trace& trace) : site_(site), trace_(trace), intent_(site) {}

  // A job that the waiting one may not preempt can take the room that it counted on. It then needs
  // more victims, whose exempt and grace times count afresh.
  void after_start(const ClusterView& cluster, JobId started, Pass) override {
    const Credentials& theirs = cluster.entry(started).credentials;
    std::erase_if(stretches_, [&](const auto& entry) {
      const Credentials& own = cluster.entry(entry.first).credentials;
      return entry.second.fair > preemption::latency(site_) &&
             intent_.meant(own, theirs) == Meant::No &&
             site_.overlap(own.partition, theirs.partition);
    });
  }

  void settled(const ClusterView& cluster, Seconds next) override {
    if (harm_) return;
    std::map<JobId, Stretch> going_on;
    for (const JobId job : watched_jobs(cluster, trace_)) {
      const std::vector<JobId> holders = meant_holders(cluster, job);
      if (holders.empty() || !is_kept_waiting(cluster, job, holders)) continue;
      Stretch stretch = stretches_.try_emplace(job, Stretch{cluster.now()}).first->second;
      for (const JobId holder : holders) {
        stretch.fair =
            std::max(stretch.fair, preemption::fair_wait(site_, cluster.entry(holder).credentials));
      }
      if (next > stretch.since + stretch.fair && !harm_)
        harm_ = Harm{job, holders, stretch.since + stretch.fair, stretch.fair};
      going_on[job] = stretch;
    }
    stretches_ = std::move(going_on);
  }

  std::optional<Harm> harm(const Timeline& timeline) const override {
    if (!harm_) return std::nullopt;
    Seconds start = timeline.until;
    for (const Run& run : timeline.jobs[harm_->victim].runs) {
      if (run.start >= harm_->at) start = std::min(start, run.start);
    }
    return Harm{harm_->victim, harm_->culprits, harm_->at, start - harm_->at + harm_->amount};
  }

 private:
  // An unbroken time for which only preemptable jobs have kept a job waiting.
  struct Stretch {
    Seconds since = 0;
    Seconds fair = 0;
  };

  // A condition on priorities is part of what the site means (PRE-2, PRE-5).
  bool priorities_allow(const ClusterView& cluster, JobId job, JobId holder) const {
    const Count lead = cluster.priority(job) - cluster.priority(holder);
    const MayPreempt may =
        may_preempt(site_, cluster.entry(job).credentials, cluster.entry(holder).credentials);
    return cluster.priority(holder) <= *site_.preempt.min_exempt_priority &&
           (may != MayPreempt::IfHigherPriority || lead > 0) &&
           (may != MayPreempt::IfNotLowerPriority || lead >= 0);
  }

  // A user who only waits for their own jobs is not harmed.
  std::vector<JobId> meant_holders(const ClusterView& cluster, JobId job) const {
    const Credentials& own = cluster.entry(job).credentials;
    std::vector<JobId> holders = cluster.running();
    std::erase_if(holders, [&](JobId holder) {
      const Credentials& theirs = cluster.entry(holder).credentials;
      return cluster.record(holder).user == cluster.record(job).user ||
             intent_.meant(own, theirs) == Meant::No ||
             !site_.overlap(own.partition, theirs.partition) ||
             !priorities_allow(cluster, job, holder);
    });
    return holders;
  }

  bool queues_ordinarily(const ClusterView& cluster, JobId job,
                         const std::vector<JobId>& holders) const {
    for (const JobId other : cluster.pending()) {
      if (other == job) break;
      const Credentials& theirs = cluster.entry(other).credentials;
      const auto preempts = [&](JobId holder) {
        return preemption::always_preempts(site_, theirs, cluster.entry(holder).credentials);
      };
      if (intent_.is_peer(theirs, cluster.entry(job).credentials) ||
          std::all_of(holders.begin(), holders.end(), preempts))
        return true;
    }
    return false;
  }

  // A job that needs nobody gone is the `idle` property's business.
  bool is_kept_waiting(const ClusterView& cluster, JobId job,
                       const std::vector<JobId>& holders) const {
    const auto can_start = [&](const WhatIf& what_if) {
      return cluster.fits(job, what_if) && cluster.within_limits(job, what_if);
    };
    return cluster.eligible(job) && !queues_ordinarily(cluster, job, holders) &&
           can_start({.gone = holders}) && !can_start({});
  }

  const Site& site_;
  const Trace& trace_;
  const preemption::Intent intent_;
  std::map<JobId, Stretch> stretches_;
  std::optional<Harm> harm_;
};

class PreemptionProperty : public Property {
 public:
  std::string id() const override { return "preemption"; }

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    return preemption::prove(inquiry, solver);
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    preemption::search(inquiry, suspect, solver, offer);
  }

  std::string bounds(const Inquiry& inquiry) const override {
    return fmt::format("a preemptor and 2 other kinds of job, in {} choices of demand",
                       inquiry.depth);
  }

  std::unique_ptr<Monitor> monitor(const Site& site, const Trace& trace) const override {
    return std::make_unique<WaitMonitor>(site, trace);
  }

  Wording describe(const Evidence& evidence) const override {
    return preemption::describe(evidence);
  }

  std::vector<Remedy> remedies(const Inquiry& inquiry, const Evidence& evidence) const override {
    return preemption::remedies(inquiry, evidence);
  }
};

}  // namespace

std::shared_ptr<const Property> preemption_property() {
  return std::make_shared<PreemptionProperty>();
}

}  // namespace sverify

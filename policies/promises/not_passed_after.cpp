// not_passed_after: once a promised job has waited this long, no lower-ranked job of another user
// starts and so moves its earliest start later. It is `inversion` for aged victims.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "model/duration.h"
#include "policies/gap_causes.h"
#include "policies/job_words.h"
#include "policies/overtakers.h"
#include "policies/promises/forms.h"
#include "policies/promises/passing.h"

namespace sverify::promises {
namespace {

class PassingMonitor : public Monitor {
 public:
  PassingMonitor(const Promise& promise, const Trace& trace) : promise_(promise), trace_(trace) {}

  void settled(const ClusterView& cluster, Seconds /*next*/) override {
    for (const JobId job : watched(promise_, cluster, trace_)) {
      if (!eligible_since_.contains(job) && cluster.eligible(job))
        eligible_since_[job] = cluster.now();
    }
  }

  void before_start(const ClusterView& cluster, JobId job, Pass /*pass*/) override {
    eligible_since_.erase(job);
    due_.clear();
    for (const JobId victim : watched(promise_, cluster, trace_)) {
      const auto since = eligible_since_.find(victim);
      if (!harm_ && since != eligible_since_.end() &&
          cluster.now() - since->second >= promise_.time &&
          cluster.record(victim).user != cluster.record(job).user && cluster.outranks(victim, job))
        due_[victim] = cluster.earliest_start(victim);
    }
  }

  void after_start(const ClusterView& cluster, JobId job, Pass /*pass*/) override {
    for (const auto& [victim, due] : due_) {
      const Seconds delay = cluster.earliest_start(victim) - due;
      if (delay > passing_tolerance(cluster.site()))
        harm_ = Harm{victim, {job}, cluster.now(), delay};
    }
  }

  std::optional<Harm> harm(const Timeline& /*timeline*/) const override { return harm_; }

 private:
  const Promise& promise_;
  const Trace& trace_;
  std::map<JobId, Seconds> eligible_since_;
  std::map<JobId, Seconds> due_;
  std::optional<Harm> harm_;
};

// PRI-3, PRI-11: the points that a job is sure to have from its age.
Count age_points(const Site& site, const Submitter& who, Seconds age) {
  const PrioritySettings& priority = site.priority;
  if (!*priority.multifactor || has_accrual_limit(who) || *priority.max_age <= 0) return 0;
  const Seconds counted = std::clamp<Seconds>(age - *priority.calc_period, 0, *priority.max_age);
  return static_cast<Count>(static_cast<double>(*priority.weight_age) *
                            static_cast<double>(counted) / static_cast<double>(*priority.max_age));
}

class NotPassedAfter : public PromiseProperty {
 public:
  using PromiseProperty::PromiseProperty;

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    Proof proof = prove_no_overtaking(inquiry, solver, Horizon::Once, [&](const Submitter& who) {
      return may_be(inquiry.site, who, promise_.jobs, nullptr);
    });
    // Age does not help a job that lacks headroom; on the nodes it does.
    for (const Suspect& suspect : std::exchange(proof.suspects, {})) {
      const auto gap = static_cast<Gap>(suspect.variant);
      if (gap == Gap::Limit || gap == Gap::License || gap == Gap::LicenseTaken) add(proof, suspect);
    }
    prove_on_nodes(inquiry, solver, proof);
    // One trace is enough, so the other causes are tried only if the first gives none.
    for (Suspect& each : proof.suspects)
      each.last_resort = each.cause.id != proof.suspects.front().cause.id;
    proof.assumptions.emplace_back(kOrdinaryJobs);
    return proof;
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    search_passing(inquiry, promise_, suspect, {.age = promise_.time}, solver, offer);
  }

  std::string bounds(const Inquiry& inquiry) const override {
    return fmt::format("queues behind up to {} waves of running jobs", inquiry.depth);
  }

  std::unique_ptr<Monitor> monitor(const Site& /*site*/, const Trace& trace) const override {
    return std::make_unique<PassingMonitor>(promise_, trace);
  }

  Wording describe(const Evidence& evidence) const override {
    return {fmt::format("{} is still passed after waiting {}",
                        a_job(job_named(evidence.trace, evidence.trace.victim).request),
                        spoken_time(promise_.time)),
            mechanism_of(evidence)};
  }

  std::vector<Remedy> remedies(const Inquiry& inquiry, const Evidence& evidence) const override {
    return gap_remedies(inquiry, evidence);
  }

 private:
  void prove_on_nodes(const Inquiry& inquiry, Solver& solver, Proof& proof) const {
    // MAIN-10: a job that is past the age threshold is treated as if there were none.
    Site site = inquiry.site;
    if (*site.scheduler.bf_min_age_reserve <= promise_.time) site.scheduler.bf_min_age_reserve = {};
    const bool plans_licenses = *site.scheduler.bf_licenses && !site.licenses.empty();
    OvertakingProof obligations(site, inquiry.workload, solver, Horizon::Once);
    const Submitters all = distinct(kinds_in(site, inquiry.population, everyone()));
    for (const Submitter* victim : distinct(kinds_in(site, inquiry.population, promise_.jobs))) {
      Submitter aged = *victim;
      aged.fixed_priority += age_points(site, aged, promise_.time);
      const Submitters rivals = plans_licenses ? all : neighbours(site, aged, all);
      const auto found = [&](Gap gap, Rivalry rivalry) {
        rivalry.victim = victim;
        add(proof, passing_suspect(inquiry, promise_, gap, rivalry));
      };
      if (!find_passings(site, obligations, aged, rivals, rivals, found))
        proof.gap = "a lower job may pass by a rule that has no name";
    }
  }
};

}  // namespace

std::shared_ptr<const Property> not_passed_after(const Promise& promise) {
  return std::make_shared<NotPassedAfter>(promise);
}

}  // namespace sverify::promises

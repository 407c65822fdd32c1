// limits: a configured limit can be exceeded, because it is not enforced or something silently
// overrides it.
#include <fmt/core.h>

#include <algorithm>

#include "encoder/job_limits.h"
#include "policies/limits/causes.h"
#include "policies/limits/monitor.h"
#include "policies/limits/search.h"
#include "policies/properties.h"
#include "policies/venues.h"

namespace sverify {
namespace {

// The most that could ever count against the limit.
Count ceiling(const TresVector& cluster, const Site& site, const IntendedLimit& intended) {
  const EffectiveLimit& limit = intended.limit;
  const auto is_untracked = [&](const Partition& partition) {
    return !partition.tracks_memory->value_or(*site.select.tracks_memory);
  };
  if (limit.tres == kBilling ||
      (limit.tres == kMemory && std::ranges::any_of(site.partitions, is_untracked)))
    return kUnlimited;
  if (limit.tres != kNone && limit.tres != kCpu) return cluster[limit.tres];
  if (bound_of(limit.kind) == Bound::SubmittedJobs) return *site.max_job_count;
  // Each job has a CPU, and each that shares one is charged for it (SEL-5).
  Count rows = 1;
  for (const Partition& partition : site.partitions)
    rows += partition.over_subscribe->rows > 1 ? partition.over_subscribe->rows : 0;
  return cluster[kCpu] * (*site.preempt.gang ? *site.max_job_count : rows);
}

// The limits in force that count all that `intended` counts let the job in beside `used`.
Term leaves_room(const FreeJob& job, const Submitter& who, const IntendedLimit& intended,
                 const Term& used) {
  Terms conditions;
  for (const EffectiveLimit& limit : who.limits) {
    if (limit.pool != intended.limit.pool || bound_of(limit.kind) != bound_of(intended.limit.kind))
      continue;
    const std::string tres = tres_name(job.site, limit);
    if (tres != intended.tres && !intended.tres.starts_with(tres + ":")) continue;
    const Term more = tres.empty() ? Term(1) : job.amount(tres, Measure::Tested);
    conditions.push_back(ite(forgets_running_jobs(job.site, limit), 0, used) + more <= limit.value);
  }
  return all_of(conditions);
}

// The induction step: the limit holds with `used` counted against it, and one more job breaks it.
Term oversteps(const FreeJob& job, const Submitter& who, const IntendedLimit& intended,
               const Term& used, Count ceiling) {
  const EffectiveLimit& limit = intended.limit;
  if (!is_pooled(limit))
    return breaks(limit.kind, limit.value, held(job, intended), job.nodes, *who.longest);
  const Term after = used + held(job, intended);
  return used <= limit.value && after > limit.value && after <= ceiling &&
         leaves_room(job, who, intended, used);
}

// A limit of its own may keep one user from filling a pool that others share.
bool may_take_several_users(const Site& site, const Submitter& who, const IntendedLimit& intended) {
  if (!is_pooled(intended.limit) || !is_shared(site, intended.limit)) return false;
  return std::ranges::any_of(who.limits, [&](const EffectiveLimit& limit) {
    if (is_shared(site, limit) || !is_pooled(limit) || limit.value > intended.limit.value)
      return false;
    return counts_jobs(limit) || intended.tres.starts_with(tres_name(site, limit));
  });
}

// A trace of one job is the easiest to find and to read, and one of several users the hardest.
Count effort(const Site& site, const Submitter& who, const IntendedLimit& intended) {
  const EffectiveLimit& limit = intended.limit;
  if (may_take_several_users(site, who, intended)) return kUnlimited;
  if (counts_jobs(limit)) return 2 + limit.value;
  return is_pooled(limit) || bound_of(limit.kind) == Bound::TresMinutes ? 1 : 0;
}

class Prover {
 public:
  Prover(const Inquiry& inquiry, Solver& solver)
      : inquiry_(inquiry),
        site_(inquiry.site),
        solver_(solver),
        intended_(site_),
        cluster_(total_tres(intended_.tracking_all(), kNone)) {}

  // False if no limit applies to anybody.
  bool prove(Proof& proof) {
    for (const Venue& venue : venues(inquiry_, [&](const Submitter& who) { return profile(who); }))
      examine(venue);
    for (const Obligation& failure : failures_.found) {
      const Submitter& who = *failure.seat.who;
      const IntendedLimit& limit = limits_[&who][failure.detail];
      proof.suspects.push_back({cause_of(site_, who, limit),
                                severity_of(site_, who, limit),
                                {&who},
                                failure.seat.node_class,
                                failure.detail});
    }
    const auto effort_of = [&](const Suspect& suspect) {
      const Submitter* who = suspect.parties.front();
      return effort(site_, *who, limits_[who][suspect.variant]);
    };
    std::stable_sort(
        proof.suspects.begin(), proof.suspects.end(),
        [&](const Suspect& a, const Suspect& b) { return effort_of(a) < effort_of(b); });
    return !limits_.empty();
  }

 private:
  std::string profile(const Submitter& who) {
    std::vector<IntendedLimit> limits = intended_.of(who.credentials);
    if (limits.empty()) return {};
    std::string text = fmt::format("{} {} {} {}", limits_profile(site_, who), *who.longest,
                                   fewest_nodes(site_, who), who.widest);
    for (const IntendedLimit& entry : limits) {
      text += fmt::format("|{} {} {} {}", kind_of(who, entry), static_cast<int>(entry.limit.kind),
                          entry.tres, entry.limit.value);
    }
    limits_[&who] = std::move(limits);
    return text;
  }

  int kind_of(const Submitter& who, const IntendedLimit& entry) const {
    const Count cost = effort(site_, who, entry);
    const int ease = cost == kUnlimited ? 3 : static_cast<int>(std::min<Count>(cost, 2));
    const bool by_billing = entry.state == LimitState::InForce && entry.limit.tres == kBilling;
    const int cause = 4 * static_cast<int>(entry.state) + (entry.limit.tres == kMemory ? 1 : 0) +
                      (is_forgotten(site_, entry) ? 2 : 0) + (by_billing ? 3 : 0);
    return (cause * 3 + static_cast<int>(severity_of(site_, who, entry))) * 4 + ease;
  }

  void examine(const Venue& venue) {
    solver_.reset();
    const FreeJob job(site_, solver_, venue.front().partition(),
                      site_.node_classes[venue.front().node_class],
                      solver_.integer("nodes", 1, site_.node_count()));
    const Term used = solver_.integer("used", 0, kUnlimited);
    std::vector<Obligation> obligations;
    for (const Seat& seat : venue) {
      const Submitter& who = *seat.who;
      const std::vector<IntendedLimit>& limits = limits_[&who];
      std::optional<Term> runs;
      for (int index = 0; index < static_cast<int>(limits.size()); ++index) {
        const IntendedLimit& limit = limits[index];
        const Term is_free = escapes(job, limit);
        if (is_free.is_false() || failures_.has_enough(kind_of(who, limit))) continue;
        if (!runs) runs = may_run(job, who, 1);
        const Term beyond = oversteps(job, who, limit, used, ceiling(cluster_, site_, limit));
        obligations.push_back({kind_of(who, limit), is_free && *runs && beyond, seat, index});
      }
    }
    failures_.find(solver_, "limit-exceeded", std::move(obligations), job.exact);
  }

  const Inquiry& inquiry_;
  const Site& site_;
  Solver& solver_;
  IntendedLimits intended_;
  TresVector cluster_;
  std::map<const Submitter*, std::vector<IntendedLimit>> limits_;
  Failures failures_;
};

// Limits on minutes of use, which the proof takes to hold where Slurm applies them.
bool has_budgets(const Site& site) {
  const auto sets_one = [](const auto& owner) {
    return std::any_of(owner.limits.begin(), owner.limits.end(), [](const Limit& limit) {
      return limit.kind == LimitKind::GrpTresMins || limit.kind == LimitKind::GrpTresRunMins ||
             limit.kind == LimitKind::GrpWall || limit.kind == LimitKind::MaxTresMinsPerJob ||
             limit.kind == LimitKind::MaxTresRunMinsPerUser ||
             limit.kind == LimitKind::MaxTresRunMinsPerAccount;
    });
  };
  const Accounting& accounting = site.accounting;
  return std::any_of(accounting.qos.begin(), accounting.qos.end(), sets_one) ||
         std::any_of(accounting.associations.begin(), accounting.associations.end(), sets_one);
}

class Limits : public Property {
 public:
  std::string id() const override { return "limits"; }

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    Proof proof;
    const bool has_limits = Prover(inquiry, solver).prove(proof);
    if (has_database(inquiry.given) && !accounting_is_complete(inquiry.given)) {
      proof.missing = "it needs the limits, from `sacctmgr dump` and `sacctmgr show qos`";
    } else if (!has_limits && !has_budgets(inquiry.given)) {
      proof.not_applicable = "no QOS, account or user has a limit on jobs or their size";
    } else {
      proof.assumptions = {
          "meant-exceptions: A limit may be raised by a child association, by a QOS that the user "
          "was given for it, or by a QOS flag, and may be replaced by one that is no looser.",
          "budgets-hold: A limit on minutes of use that Slurm enforces is taken to hold.",
          "per-node-average: MaxTRESPerNode bounds a job's average over its nodes, rounded down, "
          "as "
          "Slurm tests it; one node may get more."};
    }
    return proof;
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    search_limits(inquiry, suspect, solver, offer);
  }

  std::string bounds(const Inquiry& inquiry) const override {
    return fmt::format("up to {} equal jobs", kCopiesPerDepth * inquiry.depth);
  }

  std::unique_ptr<Monitor> monitor(const Site& site, const Trace& trace) const override {
    return limits_monitor(site, trace);
  }

  // The limit that is exceeded is the one that is blamed.
  bool convincing(const Evidence& evidence) const override {
    const IntendedLimit intended = intended_of(evidence.site, evidence.suspect);
    const bool must_run = bound_of(intended.limit.kind) != Bound::SubmittedJobs;
    const JobRecord& last = evidence.timeline.jobs[evidence.harm.victim];
    const Seconds at = must_run ? last.start() : last.submit;
    if (at == kNever) return false;
    std::vector<CountedJob> jobs;
    for (std::size_t id = 0; id < evidence.timeline.jobs.size(); ++id) {
      const JobRecord& job = evidence.timeline.jobs[id];
      if (!job.accepted || job.end <= at || (must_run && job.start() > at)) continue;
      const bool is_task = id >= evidence.trace.jobs.size();
      jobs.push_back({&job, &evidence.trace.jobs[is_task ? 0 : id].request});
    }
    return is_beyond(intended.limit, usage(evidence.site, intended, jobs));
  }

  Wording describe(const Evidence& evidence) const override {
    return wording_of(evidence.site, *evidence.suspect.parties.front(),
                      intended_of(evidence.site, evidence.suspect));
  }

  std::vector<Remedy> remedies(const Inquiry& inquiry, const Evidence& evidence) const override {
    return remedies_for(inquiry, intended_of(evidence.site, evidence.suspect));
  }
};

}  // namespace

std::shared_ptr<const Property> limits() { return std::make_shared<Limits>(); }

}  // namespace sverify

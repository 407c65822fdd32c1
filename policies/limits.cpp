// limits: a configured limit can be exceeded, because it is not enforced or something silently
// overrides it.
#include <fmt/core.h>

#include <algorithm>

#include "encoder/job_limits.h"
#include "policies/limits/causes.h"
#include "policies/limits/monitor.h"
#include "policies/properties.h"
#include "policies/venues.h"
#include "policies/watch.h"

namespace sverify {
namespace {

constexpr Count kCopiesPerDepth = 100;
constexpr Minutes kShortJob = 10;

bool counts_jobs(const EffectiveLimit& limit) {
  return bound_of(limit.kind) == Bound::RunningJobs || bound_of(limit.kind) == Bound::SubmittedJobs;
}

bool is_pooled(const EffectiveLimit& limit) {
  return counts_jobs(limit) || bound_of(limit.kind) == Bound::PoolSize;
}

Term held(const FreeJob& job, const IntendedLimit& intended) {
  return intended.tres.empty() ? Term(1) : job.amount(intended.tres, Measure::Held);
}

// The most that could ever count against the limit.
Count ceiling(const TresVector& cluster, const Site& site, const IntendedLimit& intended) {
  const EffectiveLimit& limit = intended.limit;
  if (limit.tres != kNone) return limit.tres == kBilling ? kUnlimited : cluster[limit.tres];
  if (bound_of(limit.kind) == Bound::SubmittedJobs) return *site.max_job_count;
  Count rows = 1;
  for (const Partition& partition : site.partitions)
    rows += partition.over_subscribe->mode == OverSubscribe::Mode::No
                ? 0
                : partition.over_subscribe->rows;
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
    conditions.push_back(used + more <= limit.value);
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

// A limit in force is tested on all that a job holds, except for what the job leaves uncounted.
Term escapes(const FreeJob& job, const IntendedLimit& intended) {
  return intended.state != LimitState::InForce || job.uncounted(intended.tres) > 0;
}

// A trace of one job is the easiest to find and to read.
Count effort(const EffectiveLimit& limit) {
  if (counts_jobs(limit)) return 2 + limit.value;
  return is_pooled(limit) || bound_of(limit.kind) == Bound::TresMinutes ? 1 : 0;
}

IntendedLimit intended_of(const Site& site, const Suspect& suspect) {
  return IntendedLimits(site).of(suspect.parties.front()->credentials)[suspect.variant];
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
      return effort(limits_[suspect.parties.front()][suspect.variant].limit);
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
    const int ease = static_cast<int>(std::min<Count>(effort(entry.limit), 2));
    return (static_cast<int>(entry.state) * 3 + static_cast<int>(severity_of(site_, who, entry))) *
               3 +
           ease;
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
    failures_.find(solver_, "limit-exceeded", std::move(obligations));
  }

  const Inquiry& inquiry_;
  const Site& site_;
  Solver& solver_;
  IntendedLimits intended_;
  TresVector cluster_;
  std::map<const Submitter*, std::vector<IntendedLimit>> limits_;
  Failures failures_;
};

// Looks for `copies` equal jobs of one user, of which the last goes over the limit.
class Search {
 public:
  Search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver, const Offer& offer)
      : site_(inquiry.site),
        who_(*suspect.parties.front()),
        node_class_(suspect.node_class),
        intended_(intended_of(site_, suspect)),
        solver_(solver),
        offer_(offer),
        most_copies_(kCopiesPerDepth * inquiry.depth),
        tries_(2 * inquiry.depth) {}

  void run() {
    const EffectiveLimit& limit = intended_.limit;
    const std::vector<Count> nodes =
        widths(fewest_nodes(site_, who_), who_.widest, limit.tres == kNode ? limit.value + 1 : 0);
    if (counts_jobs(limit)) {
      if (limit.value < most_copies_ && !nodes.empty()) attempt(nodes.front(), limit.value + 1);
      return;
    }
    for (const Count copies : widths(1, is_pooled(limit) ? most_copies_ : 1, limit.value + 1)) {
      for (const Count width : nodes) {
        if (attempt(width, copies)) return;
      }
    }
  }

 private:
  Minutes time_limit() const {
    const Bound bound = bound_of(intended_.limit.kind);
    const Minutes wanted = bound == Bound::Wall ? std::max<Minutes>(2 * intended_.limit.value, 1)
                           : bound == Bound::TresMinutes ? intended_.limit.value + 1
                                                         : kShortJob;
    return std::min({wanted, *who_.longest, kYear / kMinute});
  }

  Term goes_over(const FreeJob& job, Count copies) const {
    const EffectiveLimit& limit = intended_.limit;
    if (!is_pooled(limit))
      return breaks(limit.kind, limit.value, held(job, intended_), job.nodes, time_limit());
    // Nodes count once, so each copy must keep the others off its own (LIM-8).
    const Term apart =
        limit.tres != kNode || copies == 1 || job.cores * 2 > job.nodes * job.node.usable_cores();
    return apart && held(job, intended_) * copies > limit.value;
  }

  Term run_together(const FreeJob& job, Count copies) const {
    if (copies == 1 || bound_of(intended_.limit.kind) == Bound::SubmittedJobs) return true;
    const Count nodes = site_.node_count(who_.credentials.partition);
    return job.cores * copies <= nodes * job.node.usable_cores() &&
           job.gpus * copies <= nodes * job.node.gres_count("gpu") &&
           (!job.usual.tracks_memory || job.memory * copies <= nodes * job.node.usable_memory());
  }

  // True ends the search.
  bool attempt(Count width, Count copies) {
    solver_.reset();
    const FreeJob job(site_, solver_, who_.credentials.partition, site_.node_classes[node_class_],
                      width);
    solver_.require(job.exact && escapes(job, intended_) && goes_over(job, copies) &&
                    run_together(job, copies));
    const bool stray = intended_.state == LimitState::OfOwnQos;
    const bool uncounted = intended_.state == LimitState::InForce;
    solver_.require(may_run(job, who_, time_limit(), stray || uncounted ? 1 : copies));
    if (solver_.check("limit-exceeded") != Answer::Possible) return false;
    job.prefer_plain();
    if (is_pooled(intended_.limit) || bound_of(intended_.limit.kind) == Bound::JobSize)
      solver_.prefer(held(job, intended_) * copies == 2 * intended_.limit.value);
    if (solver_.solve("limit-exceeded") != Answer::Possible) return false;

    Request request = job.request(who_.request);
    request.time = time_limit();
    if (offer_(trace_of(request, request, copies))) return true;
    Request changed = request;
    if (stray && copies > 1) {
      changed.qos.clear();
      if (offer_(trace_of(changed, request, copies))) return true;
    }
    request.nodelist = first_nodes(site_, node_class_, width);
    return offer_(trace_of(changed, request, copies)) || --tries_ == 0;
  }

  Trace trace_of(const Request& earlier, const Request& last, Count copies) const {
    const Seconds pause = copies == 1 ? 0 : 2 * scheduling_cycle(site_);
    const Seconds runtime = std::max(5 * kMinute, 2 * pause);
    Trace trace{.until = pause + runtime + kMinute, .victim = "over"};
    for (Count copy = 1; copy < copies; ++copy) {
      trace.jobs.push_back(
          {fmt::format("within-{}", copy), 0, who_.user, runtime, std::nullopt, earlier});
    }
    trace.jobs.push_back({trace.victim, pause, who_.user, runtime, std::nullopt, last});
    return trace;
  }

  const Site& site_;
  const Submitter& who_;
  NodeClassId node_class_;
  IntendedLimit intended_;
  Solver& solver_;
  const Offer& offer_;
  Count most_copies_;
  int tries_;
};

class Limits : public Property {
 public:
  std::string id() const override { return "limits"; }

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    Proof proof;
    const bool has_limits = Prover(inquiry, solver).prove(proof);
    if (has_database(inquiry.given) && !accounting_is_complete(inquiry.given)) {
      proof.missing = "it needs the limits, from `sacctmgr dump` and `sacctmgr show qos`";
    } else if (!has_limits) {
      proof.not_applicable = "no QOS, account or user has a limit on jobs or their size";
    } else {
      proof.assumptions = {
          "meant-exceptions: A limit may be raised by a child association, by a QOS that the user "
          "was given for it, or by a QOS flag, and may be replaced by a tighter one.",
          "budgets-hold: A limit on minutes of use that Slurm enforces is taken to hold."};
    }
    return proof;
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    Search(inquiry, suspect, solver, offer).run();
  }

  std::string bounds(const Inquiry& inquiry) const override {
    return fmt::format("up to {} equal jobs of one user", kCopiesPerDepth * inquiry.depth);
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
    std::vector<const JobRecord*> jobs;
    for (const JobRecord& job : evidence.timeline.jobs) {
      if (job.accepted && job.end > at && (!must_run || job.start() <= at)) jobs.push_back(&job);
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

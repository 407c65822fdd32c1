// never-runs under Moab's rules. Torque accepts a job by its queue's bounds, and knows nothing of
// Moab's throttles.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "policies/job_words.h"
#include "policies/locations.h"
#include "policies/moab/causes.h"
#include "policies/moab/properties.h"
#include "policies/moab/searches.h"
#include "policies/watch.h"
#include "scheduler/simulate.h"

namespace sverify::moab {
namespace {

enum Fault { kRefused, kOverLimit };

bool is_flagless(const Request& request) {
  return request == Request{.command = request.command,
                            .partitions = request.partitions,
                            .account = request.account,
                            .qos = request.qos,
                            .group = request.group};
}

// Refused for what the queue itself gave it.
bool is_refused_by_default(const Site& site, const std::string& user, const Request& request) {
  const std::optional<Obstacle> refusal = submit(site, user, request).refusal;
  return refusal && std::ranges::any_of(site.partitions, [&](const Partition& queue) {
           return std::ranges::count(refusal->settings, queue.default_time.origin) > 0;
         });
}

class LoneJob : public Monitor {
 public:
  LoneJob(const Site& site, const Trace& trace) : site_(site), trace_(trace) {}

  // A job that waits alone on an empty cluster, through two iterations, for no reason that passes.
  void settled(const ClusterView& cluster, Seconds next) override {
    const std::vector<JobId> watched = watched_jobs(cluster, trace_);
    if (stuck_ || watched.empty() || !trace_.spikes.empty() || !cluster.running().empty() ||
        cluster.pending().size() > 1)
      return;
    const JobId job = watched.front();
    const Request& request = cluster.request(job);
    const bool by_choice = request.hold || request.begin_after > 0 || !request.dependencies.empty();
    if (!by_choice && cluster.priority(job) >= 0 && cluster.fits(job) &&
        std::min(next, trace_.until) > cluster.now() + 2 * scheduling_cycle(site_))
      stuck_ = Harm{.victim = job, .at = cluster.now()};
  }

  std::optional<Harm> harm(const Timeline& timeline) const override {
    if (stuck_ && !starts_alone(trace_.jobs[stuck_->victim])) return stuck_;
    for (const TraceJob& job : trace_.jobs) {
      if (is_flagless(job.request) && is_refused_by_default(site_, job.user, job.request))
        return Harm{.victim = timeline.find(job.name), .at = job.at};
    }
    return std::nullopt;
  }

 private:
  // It may be waiting out a deferral that other jobs brought on it.
  bool starts_alone(TraceJob job) const {
    job.at = 0;
    job.cancel.reset();
    const Trace alone{.until = 2 * scheduling_cycle(site_), .jobs = {std::move(job)}};
    return !simulate(site_, alone, {.explain = false}).jobs.front().runs.empty();
  }

  const Site& site_;
  const Trace& trace_;
  std::optional<Harm> stuck_;
};

Suspect refused_suspect(const Site& site, const Submitter& who) {
  const PartitionId id = who.credentials.partition;
  const Partition& queue = site.partitions[id];
  Cause cause{.id = "default-walltime",
              .subject = queue.name,
              .rules = {"MOAB-1"},
              .lift = [id](Site& lifted) { lifted.partitions[id].default_time = {}; }};
  add_written(cause.locations, {queue.default_time.origin, queue.max_time.origin});
  return {cause, Severity::Error, {&who}, kNone, kRefused};
}

// With nothing else on the cluster, it starts in neither pass.
Term is_stuck(const Site& site, const Submitter& who, const Usage& usage) {
  if (is_idle_limit(*usage.limit)) return usage.over(usage.limit->value);
  const Treatment alone = treat(site, who, {.fits = true, .usage = {usage}});
  return !alone.starts && !(alone.left_to_backfill && !usage.over(usage.limit->value));
}

class NeverRuns : public Property {
 public:
  std::string id() const override { return "never-runs"; }

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    const Site& site = inquiry.site;
    Proof proof{.assumptions = common_assumptions(site), .missing = unmodelled_throttles(site)};
    proof.assumptions.emplace_back(
        "queue-bounds: qsub refuses a job that is beyond its class's bounds, its nodes or its "
        "QLIST, and all nodes are up");
    std::set<std::tuple<PartitionId, const Location*, bool>> seen;
    std::set<const Location*> suspected;
    std::set<std::tuple<PartitionId, bool, LimitKind, TresId, Count, Count>> harmless;
    bool has_soft_limit = false;
    bool has_no_backfill = false;
    for (const Submitter* who : inquiry.population.kinds()) {
      const PartitionId id = who->credentials.partition;
      const bool no_backfill = has_flag(site, *who, &MoabCredential::no_backfill);
      has_no_backfill |= no_backfill;
      if (seen.emplace(id, nullptr, false).second &&
          is_refused_by_default(site, who->user, who->request))
        proof.suspects.push_back(refused_suspect(site, *who));
      for (const EffectiveLimit& limit : who->limits) {
        has_soft_limit |= limit.tres != kNone && limit.soft < limit.value;
        if (!no_backfill && suspected.contains(limit.origin.get())) continue;
        const std::tuple alike{id, no_backfill, limit.kind, limit.tres, limit.soft, limit.value};
        if (harmless.contains(alike) || !seen.emplace(id, limit.origin.get(), no_backfill).second)
          continue;
        if (find_oversized(site, *who, limit, solver, proof)) {
          suspected.insert(limit.origin.get());
        } else {
          harmless.insert(alike);
        }
      }
      if (proof.missing.empty() && may_stay_negative(site, *who, solver))
        proof.missing =
            "a job of negative priority may never become eligible, which is not searched";
    }
    // The kinds do not pair every QOS with every limit.
    if (has_soft_limit && has_no_backfill) proof.gap = "a job with NOBF may be beyond a soft limit";
    if (inquiry.population.submitters.empty()) proof.not_applicable = "no class takes jobs";
    return proof;
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    const Submitter& who = *suspect.parties.front();
    const Seconds until = 5 * beat_of(inquiry.site);
    if (suspect.variant == kRefused) {
      offer({.until = until,
             .jobs = {{.name = "plain", .user = who.user, .request = who.request}},
             .victim = "plain"});
      return;
    }
    const EffectiveLimit& limit = *suspect.cause.limit;
    for (const Arena& arena : arenas_for(inquiry.site, suspect.parties)) {
      solver.reset();
      const Stage stage(inquiry.site, arena, solver);
      const Actor job = stage.accepted_job("job", who);
      const Term charge = stage.charge(job, limit);
      solver.require(is_stuck(inquiry.site, who, {&limit, 0, charge}));
      if (suspect.severity > Severity::Note) solver.require(charge <= limit.value);
      for (const EffectiveLimit& other : who.limits) {
        if (other.origin != limit.origin) solver.prefer(stage.charge(job, other) <= other.soft);
      }
      solver.prefer(charge <= limit.soft + (limit.tres == kCpu ? arena.cpus : 1));
      solver.prefer(job.time_limit == std::min<Minutes>(*who.longest, 60));
      if (solver.solve("moab.oversized") == Answer::Possible &&
          offer({.until = until,
                 .jobs = stage.jobs_of(job, "large", 0, kMinute, std::nullopt),
                 .victim = "large"}))
        return;
    }
  }

  std::string bounds(const Inquiry&) const override {
    return "single jobs that name nodes and processors";
  }

  std::unique_ptr<Monitor> monitor(const Site& site, const Trace& trace) const override {
    return std::make_unique<LoneJob>(site, trace);
  }

  Wording describe(const Evidence& evidence) const override {
    const Cause& cause = evidence.suspect.cause;
    if (!cause.limit)
      return {fmt::format("a job with no flags is refused in class {}", cause.subject),
              "The class's default walltime is above its maximum."};
    const std::string name = pending_reason(evidence.site, *cause.limit);
    return {fmt::format("{} is accepted but can never start",
                        a_job(evidence.trace.jobs.front().request)),
            evidence.suspect.severity == Severity::Note
                ? fmt::format("The job alone is beyond {}={}, which qsub does not test.", name,
                              cause.limit->value)
                : fmt::format("Beyond the soft limit of {}, {}, a job starts only by backfill, and "
                              "this one is never backfilled.",
                              name, cause.limit->soft)};
  }

  std::vector<Remedy> remedies(const Inquiry& inquiry, const Evidence& evidence) const override {
    const Suspect& suspect = evidence.suspect;
    if (suspect.cause.limit)
      return suspect.severity == Severity::Note
                 ? std::vector<Remedy>{}
                 : std::vector{one_limit(inquiry.site, *suspect.cause.limit)};
    const Partition& queue =
        inquiry.site.partitions[suspect.parties.front()->credentials.partition];
    const std::string value =
        fmt::format("{}:{:02}:00", *queue.max_time / 60, *queue.max_time % 60);
    return {{fmt::format("set {} DEFAULT.WCLIMIT={}", entry_name(CredentialKind::Class, queue.name),
                         value),
             "jobs that name no walltime are ended sooner",
             {{Edit::Scope::Partition, queue.name, "DEFAULT.WCLIMIT", value}}}};
  }

 private:
  static bool find_oversized(const Site& site, const Submitter& who, const EffectiveLimit& limit,
                             Solver& solver, Proof& proof) {
    const std::size_t known = proof.suspects.size();
    solver.reset();
    const Term charge = solver.integer("job.charge", 0, largest_charge(site, who, limit));
    solver.require(is_stuck(site, who, {&limit, 0, charge}));
    if (solver.check("moab.soft", {charge <= limit.value}) != Answer::Impossible)
      proof.suspects.push_back(
          {limit_cause("soft-throttle-no-backfill", site, limit, {"MOAB-7", "MOAB-9"}),
           Severity::Warning,
           {&who},
           kNone,
           kOverLimit});
    if (solver.check("moab.hard", {charge > limit.value}) != Answer::Impossible)
      proof.suspects.push_back({limit_cause("over-throttle", site, limit, {"MOAB-1", "MOAB-8"}),
                                Severity::Note,
                                {&who},
                                kNone,
                                kOverLimit});
    return proof.suspects.size() > known;
  }

  // MOAB-10. Whether such a job gains queue time, and so gets above 0, is not published.
  static bool may_stay_negative(const Site& site, const Submitter& who, Solver& solver) {
    const MoabPriority& weights = site.moab->priority;
    if (!*weights.allows_negative || !*weights.rejects_negative) return false;
    solver.reset();
    return solver.check("moab.negative", {any_priority(site, who, solver) < 0}) !=
           Answer::Impossible;
  }
};

}  // namespace

std::shared_ptr<const Property> never_runs() { return std::make_shared<NeverRuns>(); }

}  // namespace sverify::moab

// preemption under Moab's rules: a PREEMPTOR that is first in the queue would fit without the
// PREEMPTEE jobs, and waits.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "encoder/script.h"
#include "model/duration.h"
#include "policies/locations.h"
#include "policies/moab/causes.h"
#include "policies/moab/properties.h"
#include "policies/moab/searches.h"
#include "policies/overtakers.h"
#include "policies/watch.h"

namespace sverify::moab {
namespace {

constexpr Count kMostJobsBefore = 20;
constexpr Minutes kWeek = 7 * kDay / kMinute;

bool is_preemptor(const Site& site, const Credentials& job) {
  return *flag_of(site, job, &MoabCredential::preemptor);
}

// Waiting behind another preemptor is ordinary queueing.
bool is_meant_to_yield(const Site& site, const Credentials& job) {
  return *flag_of(site, job, &MoabCredential::preemptee) && !is_preemptor(site, job);
}

class WaitingPreemptor : public Monitor {
 public:
  WaitingPreemptor(const Site& site, const Trace& trace)
      : trace_(trace), patience_(2 * scheduling_cycle(site)) {}

  void settled(const ClusterView& cluster, Seconds next) override {
    if (harm_ || !trace_.spikes.empty()) return;
    const std::vector<JobId> watched = watched_jobs(cluster, trace_);
    const JobId job =
        !watched.empty() && watched.front() == cluster.pending().front() ? watched.front() : kNone;
    std::vector<JobId> spared = job == kNone ? std::vector<JobId>{} : in_the_way(cluster, job);
    if (spared.empty() || job != waiting_) since_ = cluster.now();
    waiting_ = spared.empty() ? kNone : job;
    if (waiting_ != kNone && std::min(next, trace_.until) > since_ + patience_)
      harm_ = Harm{job, std::move(spared), since_, patience_};
  }

  std::optional<Harm> harm(const Timeline&) const override { return harm_; }

 private:
  static std::vector<JobId> in_the_way(const ClusterView& cluster, JobId job) {
    if (!is_preemptor(cluster.site(), cluster.entry(job).credentials) || !cluster.eligible(job))
      return {};
    WhatIf without{.gone = cluster.running()};
    std::erase_if(without.gone, [&](JobId other) {
      return cluster.record(other).user == cluster.record(job).user ||
             !is_meant_to_yield(cluster.site(), cluster.entry(other).credentials);
    });
    const bool helps =
        !cluster.fits(job) && cluster.fits(job, without) && cluster.within_limits(job, without);
    return helps ? without.gone : std::vector<JobId>{};
  }

  const Trace& trace_;
  const Seconds patience_;
  JobId waiting_ = kNone;
  Seconds since_ = 0;
  std::optional<Harm> harm_;
};

// MOAB-11
Term is_safe(const Site& site, const Term& preemptee, const Term& preemptor) {
  return site.moab->is_maui ? preemptee > preemptor : preemptee >= preemptor;
}

Cause outranking_cause(const Site& site, const Submitter& preemptor, const Submitter& preemptee) {
  const MoabPriority& weights = site.moab->priority;
  Cause cause{.id = "preemptee-outranks",
              .rules = {"MOAB-3", "MOAB-11"},
              .lift = changing([](MoabSettings& lifted) {
                lifted.priority = {.queue_time = {}};
                lifted.is_maui = true;  // which lets equals preempt
              })};
  add_written(cause.locations,
              {flag_of(site, preemptor.credentials, &MoabCredential::preemptor).origin,
               flag_of(site, preemptee.credentials, &MoabCredential::preemptee).origin,
               weights.queue_time.weight.origin});
  if (*weights.queue_time.weight > 0)
    cause.locations.push_back(located(site, weights.queue_time.cap.origin, "QUEUETIMECAP",
                                      weights.queue_time.weight.origin));
  state_unknown_weights(site, preemptee, preemptor, cause);
  return cause;
}

// The preemptee ages behind earlier jobs of its kind, starts, and then meets the preemptor.
bool search_outranking(const Site& site, const Suspect& suspect, const Arena& arena, Solver& solver,
                       const Offer& offer) {
  const Stage stage(site, arena, solver);
  const Seconds beat = beat_of(site);
  const Actor preemptor = stage.add("preemptor", *suspect.parties[kVictim]);
  const Actor preemptee = stage.add("preemptee", *suspect.parties[kRival]);
  const Minutes longest = std::min(*preemptee.who->longest, 30 * kDay / kMinute);
  const Term age = solver.integer("preemptee.minutes_queued", 0, kMostJobsBefore * longest);
  Timetable running(stage);
  running.add_running(preemptee, preemptee.duration());
  solver.require(preemptee.size == stage.capacity && preemptee.duration() >= 6 * beat &&
                 !iterate(stage, running, {{&preemptor}})[0].starts);
  const Minutes watched = ceil_div(6 * beat, kMinute);
  solver.require(
      is_safe(site, stage.priority_of(preemptee, age), stage.priority_of(preemptor, watched)));
  for (const Minutes round :
       {Minutes{0}, Minutes{20}, Minutes{240}, kDay / kMinute, kWeek, 4 * kWeek})
    solver.prefer(age == round);
  solver.prefer(preemptee.time_limit == std::min<Minutes>(longest, 60));
  solver.prefer(preemptor.time_limit == std::min<Minutes>(*preemptor.who->longest, 60));
  solver.prefer(preemptor.size == 1);

  const auto script = [&](bool names_nodes) {
    const std::optional<Count> first = names_nodes ? std::optional<Count>(0) : std::nullopt;
    const Count before = ceil_div(solver.value(age), longest);
    const Minutes each = before == 0 ? 0 : ceil_div(solver.value(age), before);
    Trace trace{.victim = "urgent"};
    for (Count serial = 1; serial <= before; ++serial) {
      std::vector<TraceJob> jobs =
          stage.jobs_of(preemptee, fmt::format("earlier-{}", serial), 0, each * kMinute, first);
      jobs.front().request.time = each;
      add_jobs(trace, jobs);
    }
    const Seconds runtime = std::min(solver.value(preemptee.duration()), 20 * beat);
    add_jobs(trace, stage.jobs_of(preemptee, "preemptee", 0, runtime, first), true);
    const Seconds started = before * ceil_div(each * kMinute, beat) * beat;
    add_jobs(trace, stage.jobs_of(preemptor, trace.victim, started + beat, beat, first));
    trace.until = started + runtime + 3 * beat;
    return trace;
  };
  return offer_model(stage, preemptor, {}, script, offer);
}

// Preemptees fill the nodes, and the preemptor is skipped for a limit before it can try.
bool search_throttled(const Site& site, const Suspect& suspect, const Arena& arena, Solver& solver,
                      const Offer& offer) {
  const Stage stage(site, arena, solver);
  const Seconds beat = beat_of(site);
  const Actor preemptor = stage.add("preemptor", *suspect.parties[kVictim]);
  const Actor preemptees = stage.add("preemptee", *suspect.parties[kRival],
                                     jobs_to_fill(suspect, *suspect.parties[kRival]));
  Timetable running(stage);
  running.add_running(preemptees, preemptees.duration());
  solver.require(iterate(stage, Timetable(stage), {{&preemptees}})[0].starts &&
                 preemptees.duration() >= 6 * beat && !running.fits(preemptor.size, 0, 1) &&
                 own_gap_is_open(suspect, iterate(stage, running, {{&preemptor}})[0].treatment));
  for (const Actor* actor : {&preemptor, &preemptees})
    solver.prefer(actor->time_limit == std::min<Minutes>(*actor->who->longest, 60));
  const auto script = [&](bool names_nodes) {
    const std::optional<Count> first = names_nodes ? std::optional<Count>(0) : std::nullopt;
    const Seconds runtime = std::min(solver.value(preemptees.duration()), 20 * beat);
    Trace trace{.until = runtime + 3 * beat, .victim = "urgent"};
    add_jobs(trace, stage.jobs_of(preemptees, "preemptee", 0, runtime, first), true);
    add_jobs(trace, stage.jobs_of(preemptor, trace.victim, beat, beat, first));
    return trace;
  };
  return offer_model(stage, preemptor, {}, script, offer);
}

void add_throttles(const Site& site, const Submitter& preemptor, const Submitter& preemptee,
                   Proof& proof) {
  for (const EffectiveLimit& limit : preemptor.limits) {
    const bool shared = is_shared(site, limit) && preemptee.charged_to(limit.pool);
    if (is_idle_limit(limit) || (!shared && limit.soft == limit.value)) continue;
    proof.suspects.push_back(suspect_for(site, {shared ? Gap::SharedLimit : Gap::SoftLimit, &limit},
                                         preemptor, preemptee));
    proof.suspects.back().severity = Severity::Warning;
  }
}

// What keeps a preemptor from trying, or takes the nodes that it frees.
std::string left_open(const Site& site, const std::vector<const Submitter*>& kinds) {
  if (*site.moab->reservation_policy == ReservationPolicy::Highest)
    return "under HIGHEST an older reservation goes before a preemptor";
  for (const Submitter* who : kinds) {
    if (has_flag(site, *who, &MoabCredential::reserve_always))
      return "RESERVEALWAYS goes before a preemptor";
    for (const EffectiveLimit& limit : who->limits) {
      if (is_shared(site, limit) || limit.soft < limit.value)
        return "a preemptor that is over a limit preempts nothing";
    }
  }
  return {};
}

class Preemption : public Property {
 public:
  std::string id() const override { return "preemption"; }

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    if (!has_preemption(inquiry)) return {.not_applicable = kNoPreemption};
    const Site& site = inquiry.site;
    const std::vector<const Submitter*> kinds = inquiry.population.kinds();
    Proof proof{.assumptions = common_assumptions(site),
                .missing = unmodelled_throttles(site),
                .gap = left_open(site, kinds)};
    proof.assumptions.emplace_back(
        "stays-first: the preemptor is first in the queue, and no load spike or failure takes its "
        "nodes");
    const auto lanes_with = [&](bool (*test)(const Site&, const Credentials&)) {
      std::vector<const Submitter*> lanes;
      std::set<std::pair<PartitionId, QosId>> seen;
      for (const Submitter* who : kinds) {
        if (test(site, who->credentials) &&
            seen.emplace(who->credentials.partition, who->credentials.qos).second)
          lanes.push_back(who);
      }
      return lanes;
    };
    const std::vector<const Submitter*> preemptees = lanes_with(is_meant_to_yield);
    for (const Submitter* preemptor : lanes_with(is_preemptor)) {
      for (const Submitter* kind : preemptees) {
        if (common_class(site, *preemptor, *kind) == kNone) continue;
        const Submitter* const other = inquiry.population.other_than(*kind, {preemptor->user});
        const Submitter* const preemptee = other != nullptr ? other : kind;
        solver.reset();
        const Term safe = is_safe(site, any_priority(site, *kind, solver),
                                  any_priority(site, *preemptor, solver));
        if (solver.check("moab.outranks", {safe}) != Answer::Impossible)
          proof.suspects.push_back({outranking_cause(site, *preemptor, *kind),
                                    Severity::Warning,
                                    {preemptor, preemptee}});
        add_throttles(site, *preemptor, *preemptee, proof);
      }
    }
    return proof;
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    for (const Arena& arena : arenas_for(inquiry.site, suspect.parties)) {
      solver.reset();
      const auto search = suspect.cause.limit ? search_throttled : search_outranking;
      if (search(inquiry.site, suspect, arena, solver, offer)) return;
    }
  }

  std::string bounds(const Inquiry&) const override {
    return fmt::format("one batch of preemptees, which waited behind up to {} jobs",
                       kMostJobsBefore);
  }

  std::unique_ptr<Monitor> monitor(const Site& site, const Trace& trace) const override {
    return std::make_unique<WaitingPreemptor>(site, trace);
  }

  Wording describe(const Evidence& evidence) const override {
    if (const std::optional<EffectiveLimit>& limit = evidence.suspect.cause.limit) {
      return {"a PREEMPTOR job that a throttle holds preempts nothing",
              fmt::format("It is skipped for the {} of {} before it can try. Its victims still "
                          "count against that limit.",
                          pending_reason(evidence.site, *limit),
                          sverify::describe(evidence.site, limit->pool))};
    }
    const JobRecord& spared = evidence.timeline.jobs[evidence.harm.culprits.front()];
    const Seconds waited = (spared.start() - spared.submit) / kMinute * kMinute;
    return {"a PREEMPTOR job waits behind a PREEMPTEE job that outranks it",
            "The flags are not enough: the preemptor also needs the higher priority." +
                (waited > 0 ? fmt::format(" The preemptee keeps what it gained in {} in the queue.",
                                          spoken_time(waited))
                            : "")};
  }

  // Caps what waiting gains, and lifts the preemptor's QOS above that.
  std::vector<Remedy> remedies(const Inquiry& inquiry, const Evidence& evidence) const override {
    if (evidence.suspect.cause.limit) return gap_remedies(evidence);
    const Site& site = inquiry.site;
    const MoabPriority& weights = site.moab->priority;
    const Submitter& preemptor = *evidence.suspect.parties[kVictim];
    const CredentialKind kind =
        *credential_of(site, preemptor.credentials, CredentialKind::Class).preemptor
            ? CredentialKind::Class
            : CredentialKind::Qos;
    const Minutes cap = *weights.queue_time.cap > 0 ? *weights.queue_time.cap : kWeek;
    Count ahead = 0;
    for (const Submitter& who : inquiry.population.submitters) {
      if (is_meant_to_yield(site, who.credentials))
        ahead = std::max(ahead, who.fixed_priority - preemptor.fixed_priority);
    }
    ahead += cap * *weights.queue_time.weight * *weights.service.weight;
    const Count weight = std::max<Count>(*weights.of_credential[kind].weight, 1);
    const Count step = weight * std::max<Count>(*weights.credential.weight, 1);
    const Count priority = ceil_div(*credential_of(site, preemptor.credentials, kind).priority +
                                        2 * ceil_div(ahead + 1, step),
                                    1000) *
                           1000;
    const std::string entry = entry_name(kind, name_of(site, preemptor.credentials, kind));
    const std::string weight_key = kind_word(kind) + "WEIGHT";
    return {{fmt::format("set QUEUETIMECAP {}, {} {} and {} PRIORITY={}", cap, weight_key, weight,
                         entry, priority),
             fmt::format("its jobs outrank all others, and waiting beyond {} gains nothing",
                         spoken_time(cap * kMinute)),
             {{Edit::Scope::Global, "", "QUEUETIMECAP", std::to_string(cap)},
              {Edit::Scope::Global, "", weight_key, std::to_string(weight)},
              {Edit::Scope::Global, entry, "PRIORITY", std::to_string(priority)}}}};
  }
};

}  // namespace

std::shared_ptr<const Property> preemption() { return std::make_shared<Preemption>(); }

}  // namespace sverify::moab

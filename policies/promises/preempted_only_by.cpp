// preempted_only_by: only these jobs preempt a promised one, and only after it has run so long,
// with that notice and in that mode.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "model/duration.h"
#include "policies/locations.h"
#include "policies/overtakers.h"
#include "policies/preemption/settings.h"
#include "policies/preemption/stage.h"
#include "policies/promises/forms.h"
#include "policies/promises/passing.h"

namespace sverify::promises {
namespace {

using preemption::kShortRun;
using preemption::Stage;

// Suspect::variant. The parties are the promised job and its preemptor.
enum Breach { kStranger, kTooSoon, kShortNotice, kOtherMode, kBreachCount };
constexpr const char* kIds[] = {"other-preemptor", "preempted-too-soon", "short-notice",
                                "other-mode"};

class PreemptionMonitor : public Monitor {
 public:
  PreemptionMonitor(const Promise& promise, const Trace& trace)
      : promise_(promise), trace_(trace) {}

  void after_start(const ClusterView& cluster, JobId job, Pass /*pass*/) override {
    classify(cluster, job);
  }
  void before_preemption(const ClusterView& cluster, JobId job,
                         const std::vector<JobId>& /*victims*/) override {
    classify(cluster, job);
  }

  std::optional<Harm> harm(const Timeline& timeline) const override {
    for (const auto& [job, facts] : jobs_) {
      const JobRecord& record = timeline.jobs[job];
      if (!facts.is_promised || !(trace_.victim.empty() || record.name == trace_.victim)) continue;
      for (const Preemption& event : record.preemptions) {
        const auto by = jobs_.find(event.by);
        if (by != jobs_.end() && (!by->second.may_preempt || breaks_terms(record, facts, event)))
          return Harm{job, {event.by}, event.signalled};
      }
    }
    return std::nullopt;
  }

 private:
  struct Facts {
    bool is_promised;
    bool may_preempt;
    bool refuses_requeue;
  };

  void classify(const ClusterView& cluster, JobId job) {
    const Request& request = cluster.request(job);
    jobs_[job] = {selects(promise_.jobs, cluster, job), selects(promise_.others, cluster, job),
                  request.interactive() || request.requeue == false};
  }

  // A job that comes to its own end during the notice was not cut short.
  bool breaks_terms(const JobRecord& record, const Facts& facts, const Preemption& event) const {
    Seconds start = 0;
    for (const Run& run : record.runs) {
      if (run.start <= event.signalled) start = run.start;
    }
    Seconds length = record.time_limit * kMinute;
    for (const TraceJob& job : trace_.jobs) {
      if (job.name == record.name && job.runtime) length = std::min(length, *job.runtime);
    }
    const bool excused = facts.refuses_requeue && promise_.mode == PreemptMode::Requeue &&
                         event.mode == PreemptMode::Cancel;
    return event.signalled - start < promise_.time ||
           event.stopped < std::min(event.signalled + promise_.notice, start + length) ||
           (promise_.mode && event.mode != promise_.mode && !excused);
  }

  const Promise& promise_;
  const Trace& trace_;
  std::map<JobId, Facts> jobs_;
};

// PRE-9
PreemptMode mode_carried_out(const Site& site, const Credentials& holder) {
  const PreemptMode mode = *preempt_mode(site, holder);
  if (mode == PreemptMode::Off) return PreemptMode::Suspend;  // by GANG alone
  return mode == PreemptMode::Requeue && !*site.preempt.job_requeue ? PreemptMode::Cancel : mode;
}

// PRE-11, PRE-12: under preempt/qos a job that suspends another gets a row of its own, and there it
// overlaps any job of its partition.
bool may_take_turns(const Site& site, PartitionId partition, const Submitters& all) {
  const OverSubscribe& sharing = *site.partitions[partition].over_subscribe;
  if (!*site.preempt.gang || sharing.rows > 1) return *site.preempt.gang;
  if (*site.preempt.type != PreemptType::Qos || sharing.mode != OverSubscribe::Mode::Force)
    return false;
  return std::ranges::any_of(all, [&](const Submitter* preemptor) {
    const auto is_suspended = [&](const Submitter* holder) {
      return *preempt_mode(site, holder->credentials) == PreemptMode::Suspend &&
             may_preempt(site, preemptor->credentials, holder->credentials) != MayPreempt::No;
    };
    return preemptor->credentials.partition == partition &&
           std::ranges::any_of(neighbours(site, *preemptor, all), is_suspended);
  });
}

Cause cause_for(const Site& site, Breach breach, const Credentials& holder,
                const Credentials& preemptor) {
  const Origin permission = preemption::permission(site, preemptor);
  const Origin mode = preempt_mode(site, holder).origin;
  Cause cause{kIds[breach]};
  if (breach == kStranger) {
    cause.rules = {"PRE-2", "PRE-4"};
    add_written(cause.locations, {permission, mode, site.preempt.gang.origin});
  } else if (breach == kTooSoon) {
    cause.rules = {"PRE-6", "PRE-11"};
    cause.locations = {located(site, exempt_time(site, holder).origin, "PreemptExemptTime", mode)};
  } else if (breach == kShortNotice) {
    cause.rules = {"PRE-8", "PRE-11"};
    cause.locations = {located(site, grace_time(site, holder).origin, "GraceTime", mode)};
  } else {
    cause.rules = {"PRE-4", "PRE-9"};
    add_written(cause.locations, {mode, site.preempt.job_requeue.origin});
  }
  return cause;
}

class PreemptedOnlyBy : public PromiseProperty {
 public:
  using PromiseProperty::PromiseProperty;

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    const Site& site = inquiry.site;
    Proof proof{.assumptions = {kOrdinaryJobs}};
    if (promise_.mode == PreemptMode::Requeue)
      proof.assumptions.emplace_back("requeueable: the job is a batch job without --no-requeue");
    if (promise_.mode == PreemptMode::Cancel && !*site.preempt.job_requeue)
      proof.assumptions.emplace_back("no-requeue-flag: the job does not ask for --requeue");
    if (*site.preempt.type == PreemptType::Qos) proof.missing = missing_qos(inquiry.given);
    const Submitters all = distinct(kinds_in(site, inquiry.population, everyone()));
    const Submitters strangers =
        distinct(kinds_in(site, inquiry.population, everyone(), &promise_.others));
    for (const Submitter* who : distinct(kinds_in(site, inquiry.population, promise_.jobs))) {
      for (const Submitter* other : neighbours(site, *who, strangers))
        examine(inquiry, {who, other}, true, solver, proof);
      for (const Submitter* other : neighbours(site, *who, all))
        examine(inquiry, {who, other}, false, solver, proof);
      if (may_take_turns(site, who->credentials.partition, all))
        proof.gap = "the gang scheduler may suspend it in turn with the jobs of its partition";
    }
    // The terms of a preemption that should not happen at all say nothing new.
    for (Suspect& each : proof.suspects)
      each.last_resort = each.variant != proof.suspects.front().variant;
    return proof;
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    const Submitter& who = *suspect.parties[0];
    Stage stage(
        inquiry, solver,
        {.roles = {preemption::role(inquiry, "preemptor", *suspect.parties[1], suspect.node_class),
                   filling_role(inquiry, who, suspect.node_class)},
         .focus = suspect.node_class});
    const Scene& scene = stage.scene;
    const Wave& holder = stage.wave(1);
    // The preemptor comes at once, or else when only the suspected term can be broken.
    const Seconds at = after_fill(scene.site) +
                       (suspect.variant == kTooSoon ? 0 : preemption::rounded(promise_.time));
    const Seconds end =
        at +
        preemption::rounded(preemption::fair_wait(scene.site, who.credentials) + promise_.notice);
    stage.require_lasting(holder, end + kShortRun);
    solver.require(selects(promise_.jobs, scene, holder) &&
                   !stage.fits_beside(stage.preemptor(), {{&holder}}));
    const Term listed = selects(promise_.others, scene, stage.preemptor());
    solver.require(suspect.variant == kStranger ? !listed : listed);
    solver.prefer(holder.jobs == 1);
    stage.play([&] {
      Trace trace{.until = end + kShortRun};
      stage.add(trace, holder, "promised", 0, end + kShortRun);
      NameList names;
      for (const TraceJob& job : trace.jobs) names.push_back(job.name);
      stage.add(trace, stage.preemptor(), "preemptor", at, kShortRun, true);
      return std::any_of(names.begin(), names.end(), [&](const std::string& name) {
        trace.victim = name;
        return offer(trace);
      });
    });
  }

  std::string bounds(const Inquiry& inquiry) const override {
    return fmt::format("a job and its preemptor, in {} choices of demand", inquiry.depth);
  }

  std::unique_ptr<Monitor> monitor(const Site& /*site*/, const Trace& trace) const override {
    return std::make_unique<PreemptionMonitor>(promise_, trace);
  }

  Wording describe(const Evidence& evidence) const override {
    const Site& site = evidence.site;
    const Credentials& holder = evidence.suspect.parties[0]->credentials;
    const Credentials& preemptor = evidence.suspect.parties[1]->credentials;
    const std::string own = preemption::label(site, holder);
    const std::string other = preemption::label(site, preemptor);
    const auto setting = [](const char* name, Seconds time, Seconds promised) {
      return time >= promised
                 ? fmt::format("the gang scheduler does not keep to {}.", name)
                 : fmt::format("the {} that Slurm reads for it is {}.", name, spoken_time(time));
    };
    switch (evidence.suspect.variant) {
      case kStranger:
        return {
            "a job that the promise does not list preempts a promised one",
            may_preempt(site, preemptor, holder) == MayPreempt::No
                ? "with GANG, a job of a higher PriorityTier is put on the cores of a lower one."
                : fmt::format("{} may preempt {}.", other, own)};
      case kTooSoon:
        return {"a job is preempted before it has run " + spoken_time(promise_.time),
                setting("PreemptExemptTime", *exempt_time(site, holder), promise_.time)};
      case kShortNotice:
        return {fmt::format("a job is preempted with less than {} of notice",
                            spoken_time(promise_.notice)),
                setting("GraceTime", *grace_time(site, holder), promise_.notice)};
      default:
        return {"a job is preempted in another mode than promised",
                fmt::format("the mode is that of {}, and REQUEUE needs JobRequeue=1.", own)};
    }
  }

 private:
  // A job is removed by node selection (PRE-2, PRE-6, PRE-8) or by the gang scheduler (PRE-11).
  void examine(const Inquiry& inquiry, const Submitters& pair, bool is_stranger, Solver& solver,
               Proof& proof) const {
    const Site& site = inquiry.site;
    const Credentials& holder = pair[0]->credentials;
    const Pairing rules = pairing(site, pair[1]->credentials, holder);
    const bool selectable = rules.allowed && (preemption::kills(rules.mode) || rules.gang);
    if (!selectable && !rules.overlapped) return;
    solver.reset();
    const Term elapsed = solver.integer("elapsed", 0, kYear);
    const Term past_exempt = elapsed >= std::min(*exempt_time(site, holder), kYear);
    const Term by_gang = rules.overlapped && implies(rules.overlap_waits, past_exempt);
    const Term removed = (selectable && past_exempt) || by_gang;
    const Terms breaches = {
        is_stranger && removed, !is_stranger && removed && elapsed < promise_.time,
        !is_stranger && removed && ite(by_gang, 0, *grace_time(site, holder)) < promise_.notice,
        !is_stranger && removed && promise_.mode.has_value() &&
            mode_carried_out(site, holder) != promise_.mode};
    for (int breach = 0; breach < kBreachCount; ++breach) {
      if (breaches[breach].is_false() ||
          !preemption::possible(solver, kIds[breach], {breaches[breach]}))
        continue;
      add(proof,
          {.cause = cause_for(site, static_cast<Breach>(breach), holder, pair[1]->credentials),
           .parties = cast(inquiry, promise_, pair),
           .node_class = common_class(site, *pair[0], *pair[1]),
           .variant = breach});
    }
  }
};

}  // namespace

std::shared_ptr<const Property> preempted_only_by(const Promise& promise) {
  return std::make_shared<PreemptedOnlyBy>(promise);
}

}  // namespace sverify::promises

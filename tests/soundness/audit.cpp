#include "soundness/audit.h"

#include <algorithm>

#include "formats/case_writer.h"
#include "formats/trace_file.h"
#include "policies/products.h"
#include "policies/sweep/assumed_away.h"
#include "policies/watch.h"
#include "scheduler/simulate.h"
#include "soundness/traces.h"
#include "verifier/check.h"

namespace sverify::testing {
namespace {

constexpr int kRandomQueues = 30;
constexpr int kRandomLoops = 10;

// Several monitors on one run.
class Panel : public Observer {
 public:
  void before_start(const ClusterView& cluster, JobId job, Pass pass) override {
    for (const auto& monitor : monitors) monitor->before_start(cluster, job, pass);
  }
  void after_start(const ClusterView& cluster, JobId job, Pass pass) override {
    for (const auto& monitor : monitors) monitor->after_start(cluster, job, pass);
  }
  void before_preemption(const ClusterView& cluster, JobId preemptor,
                         const std::vector<JobId>& victims) override {
    for (const auto& monitor : monitors) monitor->before_preemption(cluster, preemptor, victims);
  }
  void settled(const ClusterView& cluster, Seconds next) override {
    for (const auto& monitor : monitors) monitor->settled(cluster, next);
  }

  std::vector<std::unique_ptr<Monitor>> monitors;
};

Properties parts_of(const Site& site, const std::string& id) {
  Properties parts = properties_for(site.product);
  std::erase_if(parts, [&](const auto& part) { return part->id() != id; });
  return parts;
}

// A verdict that no trace has spoken against yet.
struct Claim {
  const PropertyResult* result;
  Properties parts;
  bool broken = false;

  bool needs_loop() const { return result->property == "starvation"; }
};

// The search reports only what happens at every timer phase, and with Slurm's own estimates.
bool is_reportable(const Property& part, const Site& site, const Trace& trace) {
  constexpr Seconds kPhases[] = {0, 17, 41};
  return std::all_of(std::begin(kPhases), std::end(kPhases), [&](Seconds phase) {
    return watch(part, site, trace, {.phase = phase}).harm.has_value();
  });
}

// A monitor keeps only the first harm, which may be assumed away, so each job is watched alone.
std::optional<Trace> against(const PropertyResult& result, const Property& part, const Site& site,
                             Trace trace) {
  const bool exact = assumes(result.assumptions, "exact-estimates");
  for (const TraceJob& job : trace.jobs) {
    if (trace.loop && job.name != trace.victim) continue;
    trace.victim = job.name;
    const std::optional<Harm> harm = watch(part, site, trace, {.exact_estimates = exact}).harm;
    if (harm && !is_assumed_away(result.assumptions, site, trace, *harm) &&
        (result.verdict != Verdict::Bounded || is_reportable(part, site, trace)))
      return trace;
  }
  return std::nullopt;
}

// From the files that --save-traces writes, with nothing kept of the run that confirmed it. The
// monitor reads the site as it was given, since a case drops a limit that sacctmgr would refuse.
bool happens_again(const Finding& finding) {
  std::vector<TextFile> files = case_files(*finding.site, finding.trace);
  const Trace trace = read_trace(files.back());
  files.pop_back();
  const bool has_releases = finding.site->product == Product::Slurm;
  const Site saved = read_site(
      files, {.release = has_releases ? std::optional(finding.site->release) : std::nullopt});
  const auto same_start = [](const JobRecord& first, const JobRecord& second) {
    return first.start() == second.start();
  };
  if (!std::ranges::equal(simulate(saved, trace).jobs, finding.timeline.jobs, same_start))
    return false;
  return std::ranges::any_of(parts_of(*finding.site, finding.property), [&](const auto& part) {
    const Watched run = watch(*part, *finding.site, trace);
    return run.harm && run.timeline.jobs[run.harm->victim].name == finding.trace.victim &&
           (trace.culprits.empty() || !watch(*part, *finding.site, without_culprits(trace)).harm);
  });
}

CheckResult proofs_of(const Site& site, const NameList& wanted, bool strict) {
  const Workload workload{.exact_estimates = !strict, .no_owner_flags = !strict};
  const Population population = populate(site, workload);
  Solver solver;
  CheckResult answer;
  for (const auto& part : properties_for(site.product)) {
    if (!wanted.empty() && std::ranges::count(wanted, part->id()) == 0) continue;
    if (answer.results.empty() || answer.results.back().property != part->id())
      answer.results.push_back({part->id(), Verdict::NotApplicable});
    solver.reset();
    const Proof proof = part->prove({*population.site, site, population, workload}, solver);
    PropertyResult& result = answer.results.back();
    if (proof.advisory || result.verdict == Verdict::Unknown) continue;
    result.assumptions.insert(result.assumptions.end(), proof.assumptions.begin(),
                              proof.assumptions.end());
    if (proof.not_applicable.empty()) result.verdict = Verdict::Proved;
    if (!proof.suspects.empty() || !proof.gap.empty() || !proof.missing.empty() || solver.gave_up())
      result.verdict = Verdict::Unknown;
  }
  return answer;
}

class Auditor {
 public:
  Auditor(const Site& site, const CheckResult& answer, Totals& totals)
      : site_(site), totals_(totals) {
    ++totals.sites;
    for (const PropertyResult& result : answer.results) {
      ++totals.properties[result.property].verdicts[static_cast<int>(result.verdict)];
      if (result.verdict != Verdict::Unknown)
        claims_.push_back({&result, parts_of(site, result.property)});
      exact_ |= assumes(result.assumptions, "exact-estimates");
    }
    for (const Finding& finding : answer.findings) {
      ++totals.causes[finding.cause];
      if (!happens_again(finding)) fail(Fault::Unconfirmed, finding.property, finding.trace);
    }
  }

  bool wants_loops() const {
    return std::ranges::any_of(claims_, [](const Claim& claim) { return claim.needs_loop(); });
  }

  void run(const Trace& trace, bool enumerated) {
    Panel panel;
    std::vector<std::pair<Claim*, const Property*>> watchers;
    for (Claim& claim : claims_) {
      if (claim.broken || trace.loop.has_value() != claim.needs_loop()) continue;
      for (const auto& part : claim.parts) {
        panel.monitors.push_back(part->monitor(site_, trace));
        watchers.emplace_back(&claim, part.get());
      }
    }
    if (watchers.empty()) return;
    ++(enumerated ? totals_.enumerated : totals_.random);
    // Random queues take Slurm's own estimates, which only the overtaking proof assumes away.
    const bool exact = exact_ && (enumerated || trace.loop || totals_.random % 2 == 0);
    const Timeline timeline =
        simulate(site_, trace, {.exact_estimates = exact, .explain = false, .observer = &panel});
    for (std::size_t i = 0; i < watchers.size(); ++i) {
      const auto [claim, part] = watchers[i];
      if (claim->broken || !panel.monitors[i]->harm(timeline)) continue;
      if (const std::optional<Trace> witness = against(*claim->result, *part, site_, trace))
        break_claim(*claim, *witness, enumerated);
    }
  }

  std::vector<Failure> failures;

 private:
  void fail(Fault fault, const std::string& property, const Trace& trace) {
    ++totals_.properties[property].faults[static_cast<int>(fault)];
    failures.push_back({fault, property, trace});
  }

  void break_claim(Claim& claim, const Trace& witness, bool enumerated) {
    claim.broken = true;
    const PropertyResult& result = *claim.result;
    if (result.verdict == Verdict::Violated) {
      ++totals_.properties[result.property].caught;
    } else if (result.verdict != Verdict::Bounded) {
      fail(Fault::FalseProof, result.property, witness);
    } else if (enumerated) {
      fail(Fault::Missed, result.property, witness);
    } else {
      ++totals_.properties[result.property].beyond_bounds;
    }
  }

  const Site& site_;
  Totals& totals_;
  std::vector<Claim> claims_;
  bool exact_ = false;
};

}  // namespace

std::vector<Failure> audit(const Family& family, const SiteText& text, const Scope& scope,
                           Dice& dice, Totals& totals) {
  const Site site = text.read();
  const CheckResult answer = scope.proofs_only ? proofs_of(site, scope.properties, text.strict)
                                               : check(site, {.properties = scope.properties,
                                                              .strict = text.strict,
                                                              .fixes = false,
                                                              .sweep = scope.sweep,
                                                              .jobs = 1});
  Auditor auditor(site, answer, totals);
  Traces traces(family, site, dice, text.strict);
  for (const Trace& trace : traces.all_queues()) auditor.run(trace, true);
  for (int round = 0; round < kRandomQueues; ++round) auditor.run(traces.random_queue(), false);
  if (!auditor.wants_loops()) return std::move(auditor.failures);
  for (const Trace& trace : traces.all_loops()) auditor.run(trace, true);
  for (int round = 0; round < kRandomLoops; ++round) auditor.run(traces.random_loop(), false);
  return std::move(auditor.failures);
}

}  // namespace sverify::testing

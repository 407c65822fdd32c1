// never-runs: a job is accepted but could not start even on an empty cluster, or a job with no
// flags is refused.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/duration.h"
#include "model/stop.h"
#include "policies/never_runs/flagless.h"
#include "policies/never_runs/oversized.h"
#include "policies/never_runs/remedies.h"
#include "policies/properties.h"
#include "policies/watch.h"

namespace sverify {
namespace {

constexpr int kFlagless = -1;
constexpr std::size_t kMostFlaglessSuspects = 200;

bool enlarges_itself(const Request& request) {
  return request.exclusive == Exclusive::Node || request.min_cpus || request.cpus_per_gpu ||
         request.threads_per_core || request.tasks_per_core || request.mem == 0 ||
         request.mem_per_cpu == 0 || request.mem_per_gpu == 0;
}

bool waits_by_choice(const Request& request) {
  return request.hold || request.begin_after > 0 || !request.dependencies.empty() ||
         request.array_throttle > 0 || !request.reservation.empty();
}

bool has_all_nodes(const Site& site, PartitionId partition) {
  const std::vector<NodeClassId>& classes = *site.partitions[partition].classes;
  return site.reservations.empty() &&
         std::all_of(classes.begin(), classes.end(),
                     [&](NodeClassId id) { return *site.node_classes[id].available; });
}

bool shares_several_gpus(const NodeClass& node) {
  return node.gres_count("gpu") > 1 && node.gres_count("shard") + node.gres_count("mps") > 0;
}

class NeverRunsMonitor : public Monitor {
 public:
  NeverRunsMonitor(const Site& site, const Trace& trace) : site_(site), trace_(trace) {}

  void settled(const ClusterView& cluster, Seconds /*next*/) override {
    for (const JobId job : watched_jobs(cluster, trace_)) {
      if (!stuck_ && judged_.insert(job).second && is_stuck(cluster, job))
        stuck_ = Harm{.victim = job, .at = cluster.now()};
    }
  }

  std::optional<Harm> harm(const Timeline& timeline) const override {
    if (stuck_) return timeline.jobs[stuck_->victim].runs.empty() ? stuck_ : std::nullopt;
    for (const TraceJob& job : trace_.jobs) {
      const bool is_watched = trace_.victim.empty() || job.name == trace_.victim;
      if (is_watched && job.request == without_flags(job.request) &&
          should_run_without_flags(site_, job.user, job.request) &&
          submit(site_, job.user, job.request).refusal)
        return Harm{.victim = timeline.find(job.name), .at = job.at};
    }
    return std::nullopt;
  }

 private:
  bool is_stuck(const ClusterView& cluster, JobId job) const {
    const Request& request = cluster.request(job);
    const QueueEntry& entry = cluster.entry(job);
    const PartitionId partition = entry.credentials.partition;
    if (waits_by_choice(request) || cluster.eligible(job) ||
        *site_.partitions[partition].state != PartitionState::Up)
      return false;
    if (entry.barred) return true;
    if (enlarges_itself(request) || is_closed(effective_limits(site_, entry.credentials)))
      return false;
    return has_all_nodes(site_, partition) || cluster.fits(job, {.gone = cluster.running()});
  }

  const Site& site_;
  const Trace& trace_;
  std::set<JobId> judged_;
  std::optional<Harm> stuck_;
};

// There is one such job for each kind of user and partition, so all of them are tried.
void prove_flagless(const Inquiry& inquiry, Proof& proof) {
  std::vector<const Submitter*> kinds = inquiry.population.kinds();
  for (const Submitter& who : inquiry.population.barred) kinds.push_back(&who);
  std::set<std::pair<PartitionId, AssociationId>> tried;
  for (const Submitter* who : kinds) {
    stop_point();
    if (!tried.emplace(who->credentials.partition, who->credentials.association).second) continue;
    const std::optional<Cause> cause = flagless_fault(inquiry.site, *who);
    if (!cause || proof.suspects.size() == kMostFlaglessSuspects) continue;
    // Without the associations, nobody's default QOS is known.
    if (cause->id == kDefaultQos && !inquiry.given.accounting.associations_known) {
      proof.missing = "it needs each user's default QOS, from `sacctmgr dump`";
      continue;
    }
    const bool is_usual =
        who->request.partitions.empty() && who->request.account.empty() && cause->id != kDefaultQos;
    proof.suspects.push_back(
        {*cause, is_usual ? Severity::Error : Severity::Warning, {who}, kNone, kFlagless});
  }
}

std::string fate(const Evidence& evidence) {
  return evidence.timeline.jobs[evidence.harm.victim].accepted ? "pends for ever" : "is refused";
}

std::string default_time_why(const Site& site, const JobRecord& job, const Partition& partition) {
  const std::string time = spoken_time(job.time_limit * kMinute);
  if (partition.default_time->has_value())
    return fmt::format("without -t it gets DefaultTime, {}, which is more than its limits allow.",
                       time);
  if (*site.enforce.limits && job.time_limit > *partition.max_time)
    return fmt::format(
        "with no DefaultTime, a job without -t gets its accounting limit, {}, and Slurm does not "
        "cut that to the partition's MaxTime.",
        time);
  return "with no DefaultTime, a job without -t gets the partition's MaxTime, which is more than "
         "its limits allow.";
}

Wording describe_flagless(const Evidence& evidence) {
  const Site& site = evidence.site;
  const std::string& cause = evidence.suspect.cause.id;
  const Submitter& who = *evidence.suspect.parties.front();
  const Partition& partition = site.partitions[who.credentials.partition];
  Wording wording{
      fmt::format("a job with no flags {} in partition {}", fate(evidence), partition.name)};
  if (cause == kDefaultTime) {
    wording.why = default_time_why(site, evidence.timeline.jobs[evidence.harm.victim], partition);
  } else if (cause == kDefaultQos) {
    wording.why = fmt::format(
        "{} may not use their default QOS there, and Slurm does not pick one that they may use.",
        who.user);
  } else if (cause == kAllocationUnit) {
    wording.why = "even the smallest job is given more than its limit allows.";
  } else if (!first_node(site, partition)->real_memory.is_set()) {
    wording.why = "a node without RealMemory has 1 MB, which is less than the default memory.";
  } else {
    wording.why = "the defaults give it more memory or CPUs than a node or a limit allows.";
  }
  return wording;
}

class NeverRuns : public Property {
 public:
  std::string id() const override { return "never-runs"; }

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    Proof proof;
    if (inquiry.population.submitters.empty() && inquiry.population.barred.empty()) {
      proof.not_applicable = "no partition takes ordinary jobs";
      return proof;
    }
    prove_flagless(inquiry, proof);
    prove_partition_limits(inquiry, solver, proof);
    prove_accounting_limits(inquiry, solver, proof);
    if (*inquiry.site.scheduler.sched_interval < 0 && !inquiry.site.scheduler.backfills())
      proof.gap = "neither the main pass nor backfill runs, so no batch job ever starts";
    proof.assumptions = {
        "in-service: Partitions and nodes that are down or reserved come back.",
        "flags-on-purpose: A site that has no default partition, DefaultTime=0, a minimum size, an "
        "access list or a QOS for each partition means to refuse jobs without flags."};
    if (std::ranges::any_of(inquiry.site.node_classes, shares_several_gpus))
      proof.assumptions.emplace_back(
          "one-gpu-shares: Nobody asks for more shards or MPS shares than one GPU has.");
    if (!*inquiry.site.enforce.limits) return proof;
    proof.assumptions.insert(
        proof.assumptions.end(),
        {"plain-sizes: Nobody takes their own job over a limit with --exclusive, --mincpus, "
         "--cpus-per-gpu, --mem=0 or a flag for threads.",
         "open-accounts: A limit of zero, or a budget that is spent, is meant to stop jobs."});
    if (!accounting_is_complete(inquiry.given))
      proof.missing = "it needs the limits, from `sacctmgr dump` and `sacctmgr show qos`";
    return proof;
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
              const Offer& offer) const override {
    const Submitter& who = *suspect.parties.front();
    const std::string name = suspect.variant == kFlagless ? "plain" : "stuck";
    const TryRequest attempt = [&](const Request& request) {
      const Seconds until = std::max(5 * kMinute, 3 * scheduling_cycle(inquiry.site));
      return offer({.until = until,
                    .jobs = {{.name = name, .user = who.user, .runtime = 60, .request = request}},
                    .victim = name});
    };
    if (suspect.variant == kFlagless) {
      attempt(without_flags(who.request));
    } else if (suspect.cause.id == kPartitionLimit) {
      search_partition_limits(inquiry, suspect, solver, attempt);
    } else {
      search_accounting_limits(inquiry, suspect, solver, attempt);
    }
  }

  std::string bounds(const Inquiry&) const override {
    return "single jobs that ask the same of each node";
  }

  std::unique_ptr<Monitor> monitor(const Site& site, const Trace& trace) const override {
    return std::make_unique<NeverRunsMonitor>(site, trace);
  }

  // A job that has lost the flag that made it too large may be stuck for another cause.
  bool convincing(const Evidence& evidence) const override {
    if (evidence.suspect.variant == kFlagless) return true;
    const TraceJob& job = evidence.trace.jobs.front();
    const Submission submission = submit(evidence.site, job.user, job.request);
    if (submission.refusal) return false;
    const auto& limit = evidence.suspect.cause.limit;
    if (!limit) return submission.entries.front().barred.has_value();
    const std::vector<Wait>& waits = evidence.timeline.jobs[evidence.harm.victim].waits;
    return !submission.entries.front().barred && !waits.empty();
  }

  Wording describe(const Evidence& evidence) const override {
    const Cause& cause = evidence.suspect.cause;
    if (evidence.suspect.variant == kFlagless) return describe_flagless(evidence);
    if (cause.id == kPartitionLimit) {
      return {"a job that its partition cannot run is accepted and pends for ever",
              "with EnforcePartLimits=NO, Slurm tests a partition's limits and lists only when it "
              "tries to start the job."};
    }
    const std::string limit = limit_name(cause.limit->kind, cause.limit->qos != kNone);
    if (cause.id == kOpenWidth) {
      return {fmt::format("a job with no fixed node count can pass {} and pend for ever", limit),
              "DenyOnLimit tests a job at its fewest nodes, but Slurm then gives it more."};
    }
    if (cause.id == kAccountingLimit) {
      return {fmt::format("a job that breaks {} is accepted and pends for ever", limit),
              "Slurm refuses such a job only if its QOS, or its partition's, has DenyOnLimit."};
    }
    return {fmt::format("a job that asks within {} can pend for ever", limit),
            "Slurm accepts a job by what it asks for, but starts it by what it would be given: "
            "whole cores or nodes, and the defaults."};
  }

  std::vector<Remedy> remedies(const Inquiry& inquiry, const Evidence& evidence) const override {
    return never_runs_remedies(inquiry, evidence.suspect);
  }
};

}  // namespace

std::shared_ptr<const Property> never_runs() { return std::make_shared<NeverRuns>(); }

}  // namespace sverify

// holds_at_most: the promised jobs of one holder never hold more than this together.
// keeps_free: all other jobs together always leave this much of the promised jobs' nodes.
#include <fmt/core.h>

#include <algorithm>

#include "policies/locations.h"
#include "policies/promises/forms.h"
#include "policies/promises/quota.h"
#include "policies/venues.h"

namespace sverify::promises {
namespace {

using Per = Promise::Per;

std::string why_unbounded(const Evidence& evidence, const Resource& resource) {
  const Site& site = evidence.site;
  const auto skips_threads = [](const TraceJob& job) { return job.request.threads_per_core == 1; };
  if (std::ranges::any_of(evidence.trace.jobs, skips_threads))
    return "MaxCPUsPerNode counts the threads that a job uses, and the job holds whole cores.";
  if (!*site.enforce.limits)
    return "no accounting limit applies, since AccountingStorageEnforce lacks `limits`.";
  if (resource.kind == Resource::Kind::Gres && *site.select.type == SelectType::Linear)
    return "no limit stops them sooner. select/linear, as seen on 22.05, does not count the GRES "
           "of running jobs against any.";
  return "no limit stops them sooner. A limit counts within its own QOS or association, and the "
         "first QOS that sets it replaces the others.";
}

// SEL-7: Slurm raises a job to its least CPUs per node after it has tested MaxCPUsPerNode. The
// reference scheduler does not.
void add_leaks_of_caps(const Site& site, Proof& proof) {
  bool any = false;
  for (PartitionId id = 0; id < static_cast<PartitionId>(site.partitions.size()); ++id) {
    if (*site.partitions[id].max_cpus_per_node == kUnlimited) continue;
    any = true;
    if (*job_defaults(site, id).max_mem_per_cpu > 0 && !proof.suspects.empty())
      proof.gap = "MaxMemPerCPU can take a job with --mem past MaxCPUsPerNode";
  }
  if (any)
    proof.assumptions.emplace_back("no-mincpus: nobody passes MaxCPUsPerNode with --mincpus");
}

class HoldingPromise : public PromiseProperty {
 public:
  HoldingPromise(const Promise& promise, Amount amount)
      : PromiseProperty(promise), amount_(std::move(amount)) {}

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    const Quota quota(inquiry.site, promise_, amount_);
    const std::vector<Holder> holders = holders_of(inquiry, quota);
    Proof proof{.assumptions = {kOrdinaryJobs}};
    proof.assumptions.emplace_back(
        quota.keeps_free
            ? "free-is-unallocated: an amount counts as free even on a node that a job takes whole "
              "or owns with --exclusive"
            : "time-is-the-limit: a job's time is its time limit, without OverTimeLimit");
    if (quota.resource.kind == Resource::Kind::Submitted)
      proof.assumptions.emplace_back(
          "able-to-run: a job that is accepted and can never start does not count as submitted");
    // SEL-8
    for (const Partition& partition : inquiry.site.partitions) {
      const std::vector<NodeClassId>& classes = *partition.classes;
      const auto covered = [&](NodeClassId id) { return quota.covers(id); };
      if (quota.keeps_free && *partition.exclusive_user &&
          std::any_of(classes.begin(), classes.end(), covered))
        proof.gap = "ExclusiveUser of " + partition.name + " keeps others off what is left free";
    }
    for (const int index : unbounded_holders(inquiry, quota, holders, solver))
      add(proof, {.cause = cause_for(inquiry, quota, holders[index]), .variant = index});
    if (quota.resource.kind == Resource::Kind::Cpus) add_leaks_of_caps(inquiry.site, proof);
    if (!*inquiry.site.enforce.limits) return proof;
    // A QOS that is not known may replace a limit with a looser one (LIM-1).
    const std::vector<Submitter>& all = inquiry.population.submitters;
    if (std::any_of(all.begin(), all.end(), [](const auto& who) { return !who.limits.empty(); }))
      proof.missing = missing_qos(inquiry.given);
    if (!proof.suspects.empty() && !accounting_is_complete(inquiry.given))
      proof.missing = "it needs the limits, from `sacctmgr dump` and `sacctmgr show qos`";
    return proof;
  }

  void search(const Inquiry& inquiry, const Suspect& suspect, Solver& /*solver*/,
              const Offer& offer) const override {
    const Quota quota(inquiry.site, promise_, amount_);
    if (const auto trace = flood(inquiry, quota, holders_of(inquiry, quota)[suspect.variant]))
      offer(*trace);
  }

  std::string bounds(const Inquiry& /*inquiry*/) const override {
    return "bursts of up to 2000 jobs on an empty cluster";
  }

  std::unique_ptr<Monitor> monitor(const Site& site, const Trace& trace) const override {
    return quota_monitor(Quota(site, promise_, amount_), trace);
  }

  Wording describe(const Evidence& evidence) const override {
    const Quota quota(evidence.site, promise_, amount_);
    const Resource& resource = quota.resource;
    const JobRecord& job = evidence.timeline.jobs[evidence.harm.victim];
    const std::string promised = resource.words(amount_.value);
    const std::string held = resource.words(evidence.harm.amount);
    const std::string why = why_unbounded(evidence, resource);
    if (quota.keeps_free) {
      const Count left = std::max<Count>(quota.most + amount_.value - evidence.harm.amount, 0);
      return {fmt::format("other jobs leave {} free, below the promised {}", resource.words(left),
                          promised),
              why};
    }
    if (resource.kind == Resource::Kind::Time)
      return {"a job may run for more than " + promised, "neither MaxTime nor MaxWall stops it."};
    const NameList holders = {"these jobs", "user " + job.user, "account " + job.account,
                              "one job"};
    return {fmt::format(
                "{} can hold {}, above the promised {}", holders[static_cast<int>(quota.per)], held,
                resource.kind == Resource::Kind::Memory ? promised : std::to_string(amount_.value)),
            why};
  }

 private:
  // Points at the limits that are too loose, or else at where one could stand.
  Cause cause_for(const Inquiry& inquiry, const Quota& quota, const Holder& holder) const {
    constexpr std::size_t kMostLocations = 3;
    const Site& site = inquiry.site;
    std::string subject = amount_.resource.substr(amount_.resource.find('/') + 1);
    std::replace(subject.begin(), subject.end(), ':', '-');
    Cause cause{.id = "no-cap", .subject = subject, .rules = {"LIM-1", "LIM-5"}};
    holder.for_each(inquiry, quota, [&](const Submitter& who) {
      if (cause.locations.size() == kMostLocations) return;
      const Origin limit = most_alone(quota, who).origin;
      add_written(cause.locations,
                  {limit ? limit : site.partitions[who.credentials.partition].origin});
    });
    return cause;
  }

  const Amount amount_;
};

}  // namespace

std::shared_ptr<const Property> holding(const Promise& promise, const Amount& amount) {
  return std::make_shared<HoldingPromise>(promise, amount);
}

}  // namespace sverify::promises

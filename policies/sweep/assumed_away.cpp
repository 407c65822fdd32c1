#include "policies/sweep/assumed_away.h"

#include <algorithm>

#include "policies/properties.h"
#include "policies/watch.h"
#include "scheduler/simulate.h"

namespace sverify {
namespace {

bool compete(const ClusterView& cluster, JobId victim, JobId other) {
  const Site& site = cluster.site();
  const Credentials& own = cluster.entry(victim).credentials;
  const Credentials& theirs = cluster.entry(other).credentials;
  const std::vector<Pool> pools = charged_pools(site, theirs);
  const std::vector<EffectiveLimit> limits = effective_limits(site, own);
  return site.overlap(own.partition, theirs.partition) ||
         !cluster.request(other).licenses.empty() ||
         std::any_of(limits.begin(), limits.end(), [&](const EffectiveLimit& limit) {
           return std::find(pools.begin(), pools.end(), limit.pool) != pools.end();
         });
}

// Watches the victim's standing from `from` to `until`.
class Standing : public Observer {
 public:
  Standing(const Trace& trace, Seconds from, Seconds until)
      : trace_(trace), from_(from), until_(until) {}

  void before_start(const ClusterView& cluster, JobId, Pass) override { settled(cluster, kNever); }

  void settled(const ClusterView& cluster, Seconds next) override {
    if (next <= from_ || cluster.now() > until_) return;
    for (const JobId victim : watched_jobs(cluster, trace_)) {
      for (const JobId other : cluster.pending()) {
        if (other == victim) continue;
        outranked |=
            cluster.outranks(other, victim) && (trace_.loop || compete(cluster, victim, other));
        outranked |= trace_.loop && *cluster.site().priority.weight_age > 0 &&
                     cluster.priority(other) == cluster.priority(victim);
      }
      WhatIf alone{.gone = cluster.running()};
      std::erase_if(alone.gone, [&](JobId other) {
        return cluster.record(other).user != cluster.record(victim).user;
      });
      own_limit |= !alone.gone.empty() &&
                   !effective_limits(cluster.site(), cluster.entry(victim).credentials).empty();
    }
  }

  bool outranked = false;
  bool own_limit = false;  // a job of its own user runs, and it has limits

 private:
  const Trace& trace_;
  const Seconds from_;
  const Seconds until_;
};

// A limit on nodes does not charge for one that its pool uses already (LIM-8), and any other
// charges more for a larger node.
bool charge_depends_on_nodes(const Site& site, const TraceJob& job) {
  const QueueEntry entry = submit(site, job.user, job.request).entries.front();
  const auto differ = [&](NodeClassId first, NodeClassId second) {
    return site.node_classes[first].usable_cpus() != site.node_classes[second].usable_cpus() ||
           site.node_classes[first].usable_memory() != site.node_classes[second].usable_memory();
  };
  const std::vector<NodeClassId>& classes = entry.demand.classes;
  const bool mixed = std::ranges::adjacent_find(classes, differ) != classes.end();
  return std::ranges::any_of(effective_limits(site, entry.credentials), [&](const auto& limit) {
    if (limit.tres != kNode) return limit.tres != kNone && mixed;
    return limit.pool.scope != Pool::Scope::Job && !entry.demand.takes_all_cpus &&
           !has(site.release, Behaviour::GroupNodesAllowForVictims);
  });
}

// A loop shows a few turns, and the victim might be saved by its age in later ones.
bool lasts_at_any_age(const Site& site, const Trace& trace, const Harm& harm) {
  const Timeline relieved = simulate(site, without_culprits(trace), {.explain = false});
  return starvation()->convincing({site, Suspect{}, trace, Timeline{}, relieved, harm});
}

}  // namespace

bool assumes(const std::vector<std::string>& assumptions, const std::string& name) {
  return std::any_of(assumptions.begin(), assumptions.end(),
                     [&](const std::string& text) { return text.starts_with(name + ":"); });
}

bool is_assumed_away(const std::vector<std::string>& assumptions, const Site& site,
                     const Trace& trace, const Harm& harm) {
  Standing standing(trace, trace.loop ? harm.at : 0, trace.loop ? kNever : harm.at);
  simulate(site, trace,
           {.exact_estimates = assumes(assumptions, "exact-estimates"),
            .explain = false,
            .observer = &standing});
  const Request& victim = trace.jobs[harm.victim].request;
  if (assumes(assumptions, "licenses-anywhere") && !victim.licenses.empty() &&
      !victim.nodelist.empty())
    return true;
  if (assumes(assumptions, "load-as-asked") && !trace.spikes.empty()) return true;
  if (assumes(assumptions, "same-charge") && charge_depends_on_nodes(site, trace.jobs[harm.victim]))
    return true;
  return (assumes(assumptions, "stays-first") && standing.outranked) ||
         (assumes(assumptions, "own-jobs") && standing.own_limit) ||
         (trace.loop && !lasts_at_any_age(site, trace, harm));
}

}  // namespace sverify

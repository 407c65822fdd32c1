// limits under Moab's rules: no start takes a credential's active jobs beyond a hard limit.

#include <algorithm>
#include <set>

#include "encoder/moab/rules.h"
#include "policies/moab/properties.h"

namespace sverify::moab {
namespace {

class Totals : public Monitor {
 public:
  void after_start(const ClusterView& cluster, JobId job, Pass) override {
    const Site& site = cluster.site();
    for (const EffectiveLimit& limit : effective_limits(site, cluster.entry(job).credentials)) {
      Count total = 0;
      for (const JobId other : cluster.running()) {
        if (std::ranges::count(charged_pools(site, cluster.entry(other).credentials), limit.pool) >
            0)
          total += limit.tres == kNone ? 1 : cluster.record(other).runs.back().charged[limit.tres];
      }
      if (!harm_ && !is_idle_limit(limit) && total > limit.value)
        harm_ = Harm{.victim = job, .at = cluster.now()};
    }
  }

  std::optional<Harm> harm(const Timeline&) const override { return harm_; }

 private:
  std::optional<Harm> harm_;
};

class Limits : public ProofOnly {
 public:
  std::string id() const override { return "limits"; }

  Proof prove(const Inquiry& inquiry, Solver& solver) const override {
    const Site& site = inquiry.site;
    Proof proof{.assumptions = common_assumptions(site), .missing = unmodelled_throttles(site)};
    std::set<std::tuple<LimitKind, TresId, Count, Count>> seen;
    bool counts_nodes = false;
    for (const Submitter* who : inquiry.population.kinds()) {
      for (const EffectiveLimit& limit : who->limits) {
        if (!seen.emplace(limit.kind, limit.tres, limit.soft, limit.value).second ||
            is_idle_limit(limit))
          continue;
        counts_nodes |= limit.tres == kNode;
        solver.reset();
        const Usage usage{&limit, solver.integer("limit.used", 0, limit.value),
                          solver.integer("job.charge", 1, kUnlimited)};
        const Treatment job =
            treat(site, *who, {.fits = solver.boolean("job.fits"), .usage = {usage}});
        const Term starts = job.starts || (job.left_to_backfill && !usage.over(limit.value));
        if (solver.check("moab.exceeded", {starts, usage.over(limit.value)}) != Answer::Impossible)
          proof.missing = "a start may exceed " + limit.origin->setting + ", which is not searched";
      }
    }
    if (counts_nodes)
      proof.assumptions.emplace_back(
          "nodes-as-asked: Torque gives a job as many nodes as it names, and packs none");
    if (seen.empty() && proof.missing.empty()) proof.not_applicable = "no throttling limit is set";
    return proof;
  }

  std::unique_ptr<Monitor> monitor(const Site&, const Trace&) const override {
    return std::make_unique<Totals>();
  }
};

}  // namespace

std::shared_ptr<const Property> limits() { return std::make_shared<Limits>(); }

}  // namespace sverify::moab

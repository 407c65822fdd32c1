#include "model/product.h"

#include "model/named.h"
#include "model/product_words.h"

namespace sverify {
namespace {

struct Rules {
  decltype(&slurm::submit) submit;
  decltype(&slurm::populate) populate;
  decltype(&slurm::effective_limits) effective_limits;
  decltype(&slurm::charged_pools) charged_pools;
  decltype(&slurm::pending_reason) pending_reason;
  decltype(&slurm::may_preempt) may_preempt;
  decltype(&slurm::preempt_mode) preempt_mode;
  bool may_count_distinct_nodes;
};

// By Product.
constexpr Rules kRules[] = {
    {slurm::submit, slurm::populate, slurm::effective_limits, slurm::charged_pools,
     slurm::pending_reason, slurm::may_preempt, slurm::preempt_mode, true},
    {moab::submit, moab::populate, moab::effective_limits, moab::charged_pools,
     moab::pending_reason, moab::may_preempt, moab::preempt_mode, false},
};

const Rules& rules_of(const Site& site) { return kRules[static_cast<int>(site.product)]; }

}  // namespace

Submission submit(const Site& site, const std::string& user, const Request& request) {
  return rules_of(site).submit(site, user, request);
}

Population populate(const Site& site, const Workload& workload, const Named& named) {
  return rules_of(site).populate(site, workload, named);
}

std::vector<EffectiveLimit> effective_limits(const Site& site, const Credentials& credentials) {
  return rules_of(site).effective_limits(site, credentials);
}

std::vector<Pool> charged_pools(const Site& site, const Credentials& credentials) {
  return rules_of(site).charged_pools(site, credentials);
}

std::string pending_reason(const Site& site, const EffectiveLimit& limit) {
  return rules_of(site).pending_reason(site, limit);
}

MayPreempt may_preempt(const Site& site, const Credentials& preemptor, const Credentials& victim) {
  return rules_of(site).may_preempt(site, preemptor, victim);
}

Setting<PreemptMode> preempt_mode(const Site& site, const Credentials& victim) {
  return rules_of(site).preempt_mode(site, victim);
}

const ProductWords& words_of(const Site& site) {
  static constexpr ProductWords kWords[] = {
      {"partition", "partitions", "srun or salloc", "JobHeldUser", "BeginTime", "ORD-6"},
      {"class", "classes", "qsub -I", "UserHold", "Requeued", "MOAB-10"}};
  return kWords[static_cast<int>(site.product)];
}

bool counts_distinct_nodes(const Site& site) {
  return rules_of(site).may_count_distinct_nodes &&
         has(site.release, Behaviour::DistinctNodeLimits);
}

}  // namespace sverify

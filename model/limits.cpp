#include "model/limits.h"

#include <algorithm>
#include <span>

#include "model/demand.h"
#include "model/product.h"

namespace sverify {
namespace {

using enum LimitKind;

// Slurm tests each stage on both QOS and then up the account tree, in the order given here.
constexpr LimitKind kBeforeSelection[] = {GrpJobs, GrpWall, MaxJobsPerAccount, MaxJobsPerUser,
                                          MaxWall};
constexpr LimitKind kAfterSelection[] = {GrpTresMins,
                                         GrpTres,
                                         GrpTresRunMins,
                                         MaxTresMinsPerJob,
                                         MaxTresRunMinsPerAccount,
                                         MaxTresRunMinsPerUser,
                                         MaxTresPerJob,
                                         MaxTresPerNode,
                                         MinTresPerJob,
                                         MaxTresPerAccount,
                                         MaxTresPerUser};
constexpr LimitKind kAtSubmission[] = {GrpSubmitJobs, MaxSubmitJobsPerAccount, MaxSubmitJobsPerUser,
                                       MinPrioThreshold};
constexpr LimitKind kAccrual[] = {GrpJobsAccrue, MaxJobsAccruePerAccount, MaxJobsAccruePerUser};

Pool::Scope scope_in_qos(LimitKind kind) {
  switch (kind) {
    case GrpJobs:
    case GrpSubmitJobs:
    case GrpJobsAccrue:
    case GrpTres:
    case GrpTresMins:
    case GrpTresRunMins:
    case GrpWall:
      return Pool::Scope::Qos;
    case MaxJobsPerUser:
    case MaxSubmitJobsPerUser:
    case MaxJobsAccruePerUser:
    case MaxTresPerUser:
    case MaxTresRunMinsPerUser:
      return Pool::Scope::UserInQos;
    case MaxJobsPerAccount:
    case MaxSubmitJobsPerAccount:
    case MaxJobsAccruePerAccount:
    case MaxTresPerAccount:
    case MaxTresRunMinsPerAccount:
      return Pool::Scope::AccountInQos;
    default:
      return Pool::Scope::Job;
  }
}

bool is_group(LimitKind kind) { return scope_in_qos(kind) == Pool::Scope::Qos; }

Pool pool_in_qos(const Site& site, AssociationId association, QosId qos, Pool::Scope scope) {
  if (scope == Pool::Scope::Job) return {};
  if (scope == Pool::Scope::Qos || association == kNone) return {scope, qos};
  const Association& row = site.accounting.associations[association];
  return {scope, qos, scope == Pool::Scope::UserInQos ? row.user : row.account};
}

// LIM-1 to LIM-3
bool replaces(const EffectiveLimit& earlier, const EffectiveLimit& later) {
  if (earlier.tres != later.tres) return false;
  if (earlier.kind == later.kind) return earlier.qos != kNone || !is_group(later.kind);
  return later.qos == kNone &&
         ((earlier.kind == MaxJobsPerAccount && later.kind == MaxJobsPerUser) ||
          (earlier.kind == MaxSubmitJobsPerAccount && later.kind == MaxSubmitJobsPerUser));
}

// PRI-4: the first one set is the only one.
bool replaces_accrual(const Site& site, const EffectiveLimit& earlier,
                      const EffectiveLimit& later) {
  return !(has(site.release, Behaviour::AccrueLimitsApplyTogether) && later.qos != kNone &&
           earlier.kind == MaxJobsAccruePerAccount);
}

class Collector {
 public:
  Collector(const Site& site, const Credentials& credentials)
      : site_(site), credentials_(credentials), order_(qos_order(site, credentials)) {}

  std::vector<EffectiveLimit> collect() && {
    add_stage(kBeforeSelection, order_);
    add_stage(kAfterSelection, order_);
    add_stage(kAtSubmission, order_);
    accrual_ = true;
    add_stage(kAccrual, {credentials_.qos, kNone});
    return std::move(limits_);
  }

 private:
  void add_stage(std::span<const LimitKind> kinds, std::array<QosId, 2> order) {
    stage_start_ = limits_.size();
    for (const QosId qos : order) {
      if (qos == kNone) continue;
      for (const LimitKind kind : kinds) add(site_.accounting.qos[qos].limits, kind, qos, kNone);
    }
    const auto& rows = site_.accounting.associations;
    for (AssociationId level = credentials_.association; level != kNone;
         level = rows[level].parent) {
      for (const LimitKind kind : kinds) {
        if (is_group(kind)) {
          add(rows[level].limits, kind, kNone, level);
        } else if (level == credentials_.association) {
          for (AssociationId from = level; from != kNone; from = rows[from].parent) {
            add(rows[from].limits, kind, kNone, from);
          }
        }
      }
    }
  }

  void add(const std::vector<Limit>& written, LimitKind kind, QosId qos,
           AssociationId association) {
    const std::size_t first = limits_.size();
    for (const Limit& limit : written) {
      if (limit.kind != kind || limit.value >= kUnlimited) continue;
      const TresId tres = limit.tres.empty() ? kNone : site_.find_tres(limit.tres);
      if (tres == kNone && !limit.tres.empty()) continue;
      EffectiveLimit next{kind, tres, limit.value, limit.origin, {}, qos, association};
      if (EffectiveLimit* const winner = replacing(next)) {
        winner->overrides.push_back(limit);
        continue;
      }
      next.pool = pool_of(next);
      next.value = scaled(next);
      limits_.push_back(std::move(next));
    }
    if (limits_.size() - first < 2) return;
    std::sort(limits_.begin() + static_cast<std::ptrdiff_t>(first), limits_.end(),
              [](const EffectiveLimit& a, const EffectiveLimit& b) { return a.tres < b.tres; });
  }

  EffectiveLimit* replacing(const EffectiveLimit& next) {
    for (std::size_t index = stage_start_; index < limits_.size(); ++index) {
      EffectiveLimit& earlier = limits_[index];
      if (accrual_ ? replaces_accrual(site_, earlier, next) : replaces(earlier, next))
        return &earlier;
    }
    return nullptr;
  }

  Pool pool_of(const EffectiveLimit& limit) const {
    const Pool::Scope scope = scope_in_qos(limit.kind);
    if (limit.qos != kNone) return pool_in_qos(site_, credentials_.association, limit.qos, scope);
    if (scope == Pool::Scope::Job) return {};
    return {Pool::Scope::Association,
            is_group(limit.kind) ? limit.association : credentials_.association};
  }

  // LIM-10, and the QOS flag Relative: a percentage of the partition, or else of the cluster.
  Count scaled(const EffectiveLimit& limit) const {
    if (limit.tres == kNone) return limit.value;
    if (limit.qos != kNone) {
      if (!*site_.accounting.qos[limit.qos].relative) return limit.value;
      const bool of_partition = limit.qos == partition_qos(site_, credentials_.partition);
      const TresVector all = total_tres(site_, of_partition ? credentials_.partition : kNone);
      return times(all[limit.tres], static_cast<double>(limit.value), 100);
    }
    if (limit.kind != GrpTres && limit.kind != MaxTresPerJob) return limit.value;
    for (const QosId qos : order_) {
      if (qos == kNone) continue;
      const auto& factor = *site_.accounting.qos[qos].limit_factor;
      if (factor) return *factor > 0 ? times(limit.value, *factor, 1) : limit.value;
    }
    return limit.value;
  }

  static Count times(Count amount, double factor, double divisor) {
    const double product = static_cast<double>(amount) * factor / divisor;
    return static_cast<Count>(std::min(product, static_cast<double>(kUnlimited)));
  }

  const Site& site_;
  Credentials credentials_;
  std::array<QosId, 2> order_;
  std::vector<EffectiveLimit> limits_;
  std::size_t stage_start_ = 0;
  bool accrual_ = false;
};

}  // namespace

std::vector<EffectiveLimit> configured_limits(const Site& site, const Credentials& credentials) {
  return Collector(site, credentials).collect();
}

std::vector<EffectiveLimit> slurm::effective_limits(const Site& site,
                                                    const Credentials& credentials) {
  if (!*site.enforce.limits) return {};
  return configured_limits(site, credentials);
}

std::vector<Pool> slurm::charged_pools(const Site& site, const Credentials& credentials) {
  std::vector<Pool> pools;
  for (const QosId qos : qos_order(site, credentials)) {
    if (qos == kNone) continue;
    for (const auto scope : {Pool::Scope::Qos, Pool::Scope::UserInQos, Pool::Scope::AccountInQos}) {
      pools.push_back(pool_in_qos(site, credentials.association, qos, scope));
    }
  }
  const auto& rows = site.accounting.associations;
  for (AssociationId id = credentials.association; id != kNone; id = rows[id].parent) {
    pools.push_back({Pool::Scope::Association, id});
  }
  return pools;
}

bool denies_on_limit(const Site& site, const Credentials& credentials) {
  const auto order = qos_order(site, credentials);
  // A job with no QOS at all is tested strictly.
  if (order[0] == kNone) return credentials.association != kNone;
  return std::any_of(order.begin(), order.end(), [&](QosId qos) {
    return qos != kNone && *site.accounting.qos[qos].deny_on_limit;
  });
}

}  // namespace sverify

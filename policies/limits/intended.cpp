#include "policies/limits/intended.h"

#include <algorithm>

#include "encoder/job_limits.h"

namespace sverify {
namespace {

bool same_limit(const EffectiveLimit& first, const EffectiveLimit& second) {
  return first.kind == second.kind && first.tres == second.tres && first.qos == second.qos &&
         first.association == second.association;
}

bool contains(const std::vector<EffectiveLimit>& limits, const EffectiveLimit& wanted) {
  return std::any_of(limits.begin(), limits.end(),
                     [&](const EffectiveLimit& limit) { return same_limit(limit, wanted); });
}

const EffectiveLimit* replacement(const std::vector<EffectiveLimit>& limits,
                                  const EffectiveLimit& replaced) {
  for (const EffectiveLimit& limit : limits) {
    for (const Limit& loser : limit.overrides) {
      if (limit.tres == replaced.tres && loser.kind == replaced.kind &&
          loser.origin == replaced.origin)
        return &limit;
    }
  }
  return nullptr;
}

bool is_looser(const EffectiveLimit& first, const EffectiveLimit& second) {
  return first.kind == LimitKind::MinTresPerJob ? first.value < second.value
                                                : first.value > second.value;
}

// A QOS is an exception that was granted if the job must ask for it, or if it was made the default
// further down the tree than the limit. The cluster's own limits are a fallback.
bool is_granted_exception(const Site& site, const Credentials& credentials,
                          const EffectiveLimit& limit) {
  if (limit.association == 0 || credentials.qos != *default_qos(site, credentials.association))
    return true;
  return *default_qos(site, limit.association) != credentials.qos;
}

}  // namespace

IntendedLimits::IntendedLimits(const Site& site) : site_(site) {
  const auto track = [&](const std::vector<Limit>& limits) {
    for (const Limit& limit : limits) {
      if (limit.tres.empty() || tracking_all().find_tres(limit.tres) != kNone) continue;
      if (!tracking_all_) tracking_all_ = std::make_unique<Site>(site);
      tracking_all_->tres.value.push_back(limit.tres);
    }
  };
  for (const Qos& qos : site.accounting.qos) track(qos.limits);
  for (const Association& row : site.accounting.associations) track(row.limits);
}

void IntendedLimits::add(std::vector<IntendedLimit>& limits, const EffectiveLimit& limit,
                         LimitState state, const EffectiveLimit* replaced_by) const {
  const Bound bound = bound_of(limit.kind);
  if (limit.tres >= static_cast<TresId>(site_.tres->size())) state = LimitState::Untracked;
  if (!*site_.enforce.limits) state = LimitState::NotEnforced;
  // Slurm lets a job overdraw a budget and then kills it, so one that is in force is not watched.
  const bool is_budget = bound == Bound::TresMinutes || limit.kind == LimitKind::GrpWall;
  if (bound == Bound::Nothing || (is_budget && state == LimitState::InForce)) return;
  limits.push_back({limit, tres_name(tracking_all(), limit), state});
  if (replaced_by != nullptr) limits.back().replaced_by = *replaced_by;
}

// A child's limit that replaces its parent's, and OverPartQOS, are there to make exceptions.
void IntendedLimits::add_replaced(std::vector<IntendedLimit>& limits,
                                  const Credentials& credentials,
                                  const std::vector<EffectiveLimit>& configured) const {
  const Site& site = tracking_all();
  const auto replaces = [](const EffectiveLimit& limit) {
    return limit.qos != kNone && !limit.overrides.empty();
  };
  if (std::none_of(configured.begin(), configured.end(), replaces)) return;
  std::vector<EffectiveLimit> beneath =
      configured_limits(site, {kNone, credentials.qos, credentials.association});
  for (const EffectiveLimit& limit :
       configured_limits(site, {kNone, kNone, credentials.association})) {
    if (!contains(beneath, limit) && !is_granted_exception(site, credentials, limit))
      beneath.push_back(limit);
  }
  for (const EffectiveLimit& limit : beneath) {
    const EffectiveLimit* const winner = replacement(configured, limit);
    if (winner != nullptr && !contains(configured, limit) && is_looser(*winner, limit))
      add(limits, limit, LimitState::Replaced, winner);
  }
}

std::vector<IntendedLimit> IntendedLimits::of(const Credentials& credentials) const {
  const std::vector<EffectiveLimit> configured = configured_limits(tracking_all(), credentials);
  std::vector<IntendedLimit> limits;
  for (const EffectiveLimit& limit : configured) add(limits, limit, LimitState::InForce);
  if (!*site_.enforce.limits) return limits;
  const Credentials proper = proper_credentials(site_, credentials);
  if (proper == credentials) {
    add_replaced(limits, credentials, configured);
    return limits;
  }
  for (const EffectiveLimit& limit : effective_limits(site_, proper)) {
    if (!contains(configured, limit)) add(limits, limit, LimitState::OfOwnQos);
  }
  return limits;
}

Credentials proper_credentials(const Site& site, const Credentials& credentials) {
  if (credentials.association == kNone || credentials.qos == kNone) return credentials;
  const NameList& given = *site.accounting.associations[credentials.association].qos;
  if (std::binary_search(given.begin(), given.end(), site.accounting.qos[credentials.qos].name))
    return credentials;
  return {credentials.partition, *default_qos(site, credentials.association),
          credentials.association};
}

bool is_forgotten(const Site& site, const IntendedLimit& intended) {
  return intended.state == LimitState::InForce && forgets_running_jobs(site, intended.limit);
}

std::string owner_of(const Site& site, const EffectiveLimit& limit) {
  if (limit.qos != kNone) return "QOS " + site.accounting.qos[limit.qos].name;
  const Association& row = site.accounting.associations[limit.association];
  return row.user.empty() ? "account " + row.account : "user " + row.user;
}

}  // namespace sverify

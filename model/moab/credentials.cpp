#include "model/moab/credentials.h"

#include <algorithm>

#include "model/product.h"

namespace sverify::moab {
namespace {

using enum CredentialKind;

// Where QDEF and ADEF are looked for, in this order.
constexpr CredentialKind kGrantors[] = {User, Group, Account, Class};

Pool pool_of(const Site& site, const Credentials& credentials, CredentialKind kind, bool per_user) {
  std::string whose = std::string(noun_of(kind)) + " " + name_of(site, credentials, kind);
  if (per_user) whose = "user " + credentials.identity->user + " in " + whose;
  return {per_user || kind == User ? Pool::Scope::OneUser : Pool::Scope::Shared,
          static_cast<int>(kind), std::move(whose)};
}

// None for the totals that fall as jobs run, which the model leaves out.
std::optional<TresId> counted_by(const Throttle& throttle) {
  switch (throttle.of) {
    case Throttle::Of::Jobs:
      return kNone;
    case Throttle::Of::Procs:
      return kCpu;
    case Throttle::Of::Nodes:
      return kNode;
    case Throttle::Of::Memory:
      return kMemory;
    default:
      return std::nullopt;
  }
}

Count weighted(const PriorityTerm& term, Count factor) {
  return *term.weight * (*term.cap > 0 ? std::min(factor, *term.cap) : factor);
}

}  // namespace

const char* noun_of(CredentialKind kind) {
  constexpr PerCredential<const char*> kNouns{{"user", "group", "account", "QOS", "class"}};
  return kNouns[kind];
}

std::string kind_word(CredentialKind kind) {
  constexpr PerCredential<const char*> kWords{{"USER", "GROUP", "ACCOUNT", "QOS", "CLASS"}};
  return kWords[kind];
}

std::string entry_name(CredentialKind kind, const std::string& name) {
  return kind_word(kind) + "CFG[" + name + "]";
}

const std::string& name_of(const Site& site, const Credentials& credentials, CredentialKind kind) {
  switch (kind) {
    case User:
      return credentials.identity->user;
    case Group:
      return credentials.identity->group;
    case Account:
      return credentials.identity->account;
    case Qos:
      return site.accounting.qos[credentials.qos].name;
    default:
      return site.partitions[credentials.partition].name;
  }
}

const MoabCredential& credential_of(const Site& site, const Credentials& credentials,
                                    CredentialKind kind) {
  static const MoabCredential kAbsent;
  const std::string& name = name_of(site, credentials, kind);
  return name.empty() ? kAbsent : site.moab->credential(kind, name);
}

Setting<bool> flag_of(const Site& site, const Credentials& credentials,
                      Setting<bool> MoabCredential::*flag) {
  for (const CredentialKind kind : kCredentialKinds) {
    if (const Setting<bool>& set = credential_of(site, credentials, kind).*flag; *set) return set;
  }
  return {};
}

Credentials default_credentials(const Site& site, PartitionId partition, const std::string& user,
                                const Request& request) {
  Credentials credentials{
      partition, 0, kNone,
      Identity{user, request.group.empty() ? user : request.group, request.account}};
  for (const CredentialKind kind : kGrantors) {
    std::string& account = credentials.identity->account;
    if (account.empty()) account = *credential_of(site, credentials, kind).default_account;
  }
  for (const CredentialKind kind : kGrantors) {
    const QosId qos = site.accounting.find_qos(*credential_of(site, credentials, kind).default_qos);
    if (qos == kNone) continue;
    credentials.qos = qos;
    break;
  }
  return credentials;
}

std::vector<QosId> usable_qos(const Site& site, const Credentials& credentials) {
  std::vector<QosId> usable{credentials.qos};
  for (const CredentialKind kind : kGrantors) {
    const MoabCredential& grantor = credential_of(site, credentials, kind);
    NameList names = *grantor.qos_list;
    names.push_back(*grantor.default_qos);
    for (const std::string& name : names) {
      const QosId qos = site.accounting.find_qos(name);
      if (qos != kNone && std::ranges::count(usable, qos) == 0) usable.push_back(qos);
    }
  }
  return usable;
}

bool is_weight_unknown(const MoabSettings& settings, CredentialKind kind) {
  return !settings.is_maui && kind != Account &&
         !settings.priority.of_credential[kind].weight.is_set();
}

NameList unknown_timers(const MoabSettings& settings) {
  NameList unknown;
  if (!*settings.reservation_retry_time) unknown.emplace_back("RESERVATIONRETRYTIME");
  if (!*settings.job_retry_time) unknown.emplace_back("JOBRETRYTIME");
  if (!*settings.node_failure_reserve_time) unknown.emplace_back("NODEFAILURERESERVETIME");
  return unknown;
}

NameList unknown_defaults(const Site& site) {
  const MoabSettings& settings = *site.moab;
  const auto has_priority = [](const MoabCredential& entry) { return *entry.priority != 0; };
  const bool heeds_load = *settings.availability != NodeAvailability::Dedicated;
  NameList unknown = heeds_load && *settings.defer_time > 0 ? unknown_timers(settings) : NameList{};
  for (const CredentialKind kind : kCredentialKinds) {
    if (is_weight_unknown(settings, kind) && *settings.priority.credential.weight != 0 &&
        (has_priority(settings.defaults[kind]) ||
         std::ranges::any_of(settings.named[kind], has_priority)))
      unknown.push_back(kind_word(kind) + "WEIGHT");
  }
  return unknown;
}

Count credential_priority(const Site& site, const Credentials& credentials) {
  const MoabPriority& priority = site.moab->priority;
  Count total = 0;
  for (const CredentialKind kind : kCredentialKinds)
    total +=
        weighted(priority.of_credential[kind], *credential_of(site, credentials, kind).priority);
  return weighted(priority.credential, total);
}

Depth reservation_depth(const Site& site, const Credentials& credentials) {
  const std::vector<ReservationBucket>& buckets = site.moab->buckets;
  for (std::size_t i = 0; i < buckets.size(); ++i) {
    if (std::ranges::count(*buckets[i].qos, name_of(site, credentials, Qos)) > 0)
      return {i + 1, buckets[i].depth, "RESERVATIONDEPTH[" + buckets[i].index + "]"};
  }
  return {0, site.moab->reservation_depth, "RESERVATIONDEPTH"};
}

Seconds retry_time(const MoabSettings& settings) {
  return std::max(settings.reservation_retry_time->value_or(0),
                  settings.job_retry_time->value_or(0));
}

Count starts_before_deferral(const MoabSettings& settings) {
  return settings.is_maui ? 1 : std::max<Count>(*settings.defer_start_count, 1);
}

std::vector<EffectiveLimit> effective_limits(const Site& site, const Credentials& credentials) {
  std::vector<EffectiveLimit> limits;
  for (const CredentialKind kind : kCredentialKinds) {
    for (const Throttle& throttle : credential_of(site, credentials, kind).throttles) {
      const std::optional<TresId> tres = counted_by(throttle);
      if (!tres || throttle.soft >= kUnlimited) continue;
      const LimitKind active = *tres == kNone ? LimitKind::GrpJobs : LimitKind::GrpTres;
      limits.push_back({.kind = throttle.idle ? LimitKind::GrpJobsAccrue : active,
                        .tres = *tres,
                        .value = throttle.hard,
                        .origin = throttle.origin,
                        .pool = pool_of(site, credentials, kind, throttle.per_user),
                        .soft = throttle.soft});
    }
  }
  return limits;
}

std::vector<Pool> charged_pools(const Site& site, const Credentials& credentials) {
  std::vector<Pool> pools;
  for (const bool per_user : {false, true}) {
    for (const CredentialKind kind : kCredentialKinds)
      pools.push_back(pool_of(site, credentials, kind, per_user));
  }
  return pools;
}

std::string pending_reason(const Site&, const EffectiveLimit& limit) {
  constexpr const char* kCounted[] = {"JOB", "PROC", "MEM", "NODE"};  // from kNone on
  return std::string(is_idle_limit(limit) ? "MAXI" : "MAX") + kCounted[limit.tres - kNone];
}

MayPreempt may_preempt(const Site& site, const Credentials& preemptor, const Credentials& victim) {
  const bool flagged = *flag_of(site, preemptor, &MoabCredential::preemptor) &&
                       *flag_of(site, victim, &MoabCredential::preemptee);
  if (!flagged) return MayPreempt::No;
  return site.moab->is_maui ? MayPreempt::IfNotLowerPriority : MayPreempt::IfHigherPriority;
}

Setting<PreemptMode> preempt_mode(const Site& site, const Credentials&) {
  const Setting<PreemptPolicy>& policy = site.moab->preempt_policy;
  return {*policy == PreemptPolicy::Cancel ? PreemptMode::Cancel : PreemptMode::Requeue,
          policy.origin};
}

}  // namespace sverify::moab

#include "policies/limits/causes.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "encoder/job_limits.h"
#include "model/duration.h"
#include "policies/edits.h"
#include "policies/locations.h"

namespace sverify {
namespace {

using Scope = Edit::Scope;

constexpr const char* kEnforce = "AccountingStorageEnforce";
constexpr const char* kTracked = "AccountingStorageTRES";

std::string untyped(const std::string& tres) { return tres.substr(0, tres.find(':')); }

std::string value_text(const IntendedLimit& intended, Count value) {
  if (bound_of(intended.limit.kind) == Bound::Wall) return slurm_time(value * kMinute);
  return (intended.tres.empty() ? "" : intended.tres + "=") + std::to_string(value);
}

std::string key_of(const EffectiveLimit& limit) {
  return limit_name(limit.kind, limit.qos != kNone);
}

// A partition that one must ask for may well be there to allow more than the general rule. That
// does not hold for a limit on one account or user, or on a QOS that one must ask for as well.
bool may_be_an_exception(const Site& site, const Submitter& who, const IntendedLimit& intended) {
  const EffectiveLimit& limit = intended.limit;
  const bool is_general =
      limit.association == 0 ||
      (limit.qos != kNone && limit.qos == *default_qos(site, who.credentials.association));
  return is_general && !*site.partitions[who.credentials.partition].is_default;
}

// Every limit of the site that fails in this way, each once.
std::vector<IntendedLimit> all_like(const Inquiry& inquiry, LimitState state) {
  const IntendedLimits intended(inquiry.site);
  std::map<std::tuple<QosId, AssociationId, LimitKind, std::string, QosId>, IntendedLimit> found;
  for (const Submitter* who : inquiry.population.kinds()) {
    for (const IntendedLimit& entry : intended.of(who->credentials)) {
      const EffectiveLimit& limit = entry.limit;
      const QosId winner = entry.replaced_by ? entry.replaced_by->qos : kNone;
      if (entry.state == state)
        found.try_emplace({limit.qos, limit.association, limit.kind, entry.tres, winner}, entry);
    }
  }
  std::vector<IntendedLimit> limits;
  limits.reserve(found.size());
  for (auto& entry : found) limits.push_back(std::move(entry.second));
  return limits;
}

void add_once(Remedy& remedy, const Edit& edit) {
  if (std::find(remedy.edits.begin(), remedy.edits.end(), edit) == remedy.edits.end())
    remedy.edits.push_back(edit);
}

Remedy track_them(const Inquiry& inquiry, const IntendedLimit& intended) {
  Remedy remedy{fmt::format("add {} to {}", intended.tres, kTracked),
                "slurmctld must be restarted"};
  for (const IntendedLimit& entry : all_like(inquiry, LimitState::Untracked))
    add_once(remedy, {Scope::Option, kTracked, entry.tres, ""});
  return remedy;
}

Remedy limit_all_types(const Inquiry& inquiry, const IntendedLimit& intended) {
  const std::string any_type = untyped(intended.tres);
  Remedy remedy{
      fmt::format("add {}={} to {}", any_type, intended.limit.value, key_of(intended.limit)),
      "it counts every type; a limit on one type needs a submit filter that demands one"};
  const Site& site = inquiry.site;
  bool bans_a_type = false;
  const auto widen = [&](const std::vector<Limit>& limits, QosId qos, AssociationId association) {
    std::map<std::pair<LimitKind, std::string>, Count> tightest;
    for (const Limit& limit : limits) {
      if (limit.tres == untyped(limit.tres) || limit.kind == LimitKind::MinTresPerJob) continue;
      Count& value =
          tightest.try_emplace({limit.kind, untyped(limit.tres)}, kUnlimited).first->second;
      value = std::min(value, limit.value);
    }
    for (const auto& [what, value] : tightest) {
      bans_a_type |= value == 0;
      if (site.find_tres(what.second) == kNone)
        add_once(remedy, {Scope::Option, kTracked, what.second, ""});
      const EffectiveLimit owner{.kind = what.first, .qos = qos, .association = association};
      remedy.edits.push_back(limit_edit(site, owner, fmt::format("{}={}", what.second, value)));
    }
  };
  for (QosId id = 0; id < static_cast<QosId>(site.accounting.qos.size()); ++id)
    widen(site.accounting.qos[id].limits, id, kNone);
  const std::vector<Association>& rows = inquiry.given.accounting.associations;
  for (AssociationId id = 0; id < static_cast<AssociationId>(rows.size()); ++id)
    widen(rows[id].limits, kNone, id);
  return bans_a_type ? Remedy() : remedy;
}

Remedy drop_replacements(const Inquiry& inquiry, const IntendedLimit& intended) {
  Remedy remedy{fmt::format("take {} off {}", key_of(*intended.replaced_by),
                            owner_of(inquiry.site, *intended.replaced_by)),
                "jobs that no other such limit binds then have none"};
  for (const IntendedLimit& entry : all_like(inquiry, LimitState::Replaced)) {
    add_once(remedy, limit_edit(inquiry.site, *entry.replaced_by,
                                entry.tres.empty() ? "-1" : entry.tres + "=-1"));
  }
  if (remedy.edits.size() > 1)
    remedy.summary += ", and each other limit that replaces a tighter one";
  return remedy;
}

Remedy track_memory(const Site& site) {
  constexpr const char* kParameters = "SelectTypeParameters";
  constexpr const char* kUnits[] = {"CR", "CR_Socket", "CR_Core", "CR_CPU"};
  const std::string unit = kUnits[static_cast<int>(*site.select.unit)];
  return {fmt::format("use {}_Memory in {}", unit, kParameters),
          "jobs then wait for memory as well as for CPUs",
          {{Scope::Option, kParameters, unit, std::nullopt},
           {Scope::Option, kParameters, unit + "_Memory", ""}}};
}

Remedy enforce(const char* option, const char* cost) {
  return {
      fmt::format("add {} to {}", option, kEnforce), cost, {{Scope::Option, kEnforce, option, ""}}};
}

}  // namespace

Severity severity_of(const Site& site, const Submitter& who, const IntendedLimit& intended) {
  // It was seen on one release only.
  if (is_forgotten(site, intended)) return Severity::Warning;
  if (intended.state != LimitState::Replaced) return Severity::Error;
  return may_be_an_exception(site, who, intended) ? Severity::Note : Severity::Warning;
}

Cause cause_of(const Site& site, const Submitter& who, const IntendedLimit& intended) {
  Cause cause;
  add_written(cause.locations, {intended.limit.origin});
  const auto blame = [&](const char* id, const char* rule, const Origin& origin, const char* key) {
    cause.id = id;
    cause.rules = {rule};
    cause.locations.push_back(located(site, origin, key, site.enforce.uses_database.origin));
  };
  switch (intended.state) {
    case LimitState::InForce:
      if (intended.limit.tres == kMemory) {
        blame("untracked-memory", "SEL-2", site.select.unit.origin, "SelectTypeParameters");
        break;
      }
      if (is_forgotten(site, intended)) {
        blame("uncounted-gres", "DEM-9", site.select.type.origin, "SelectType");
        break;
      }
      if (intended.limit.tres == kBilling) {
        blame("untyped-billing", "LIM-5",
              site.partitions[who.credentials.partition].billing_weights.origin,
              "TRESBillingWeights");
        break;
      }
      cause.id = "untyped-request";
      cause.rules = {"DEM-10", "LIM-5"};
      break;
    case LimitState::NotEnforced:
      blame("not-enforced", "SUB-5", site.enforce.line, kEnforce);
      break;
    case LimitState::Untracked:
      blame("untracked-tres", "GRS-1", site.tres.origin, kTracked);
      break;
    case LimitState::OfOwnQos:
      blame("qos-not-enforced", "SUB-5", site.enforce.line, kEnforce);
      break;
    case LimitState::Replaced:
      cause.id = "replaced-limit";
      cause.rules = {"LIM-1", "LIM-3"};
      add_written(cause.locations, {intended.replaced_by->origin});
      if (intended.replaced_by->qos == partition_qos(site, who.credentials.partition))
        add_written(cause.locations, {site.partitions[who.credentials.partition].qos.origin});
  }
  if (intended.limit.tres < static_cast<TresId>(site.tres->size())) cause.limit = intended.limit;
  return cause;
}

Wording wording_of(const Site& site, const Submitter& who, const IntendedLimit& intended) {
  const EffectiveLimit& limit = intended.limit;
  const std::string key = key_of(limit);
  const std::string written =
      fmt::format("{}={} of {}", key, value_text(intended, limit.value), owner_of(site, limit));
  switch (intended.state) {
    case LimitState::InForce:
      if (limit.tres == kMemory) {
        return {"limits on memory do not count the jobs that run",
                fmt::format("SelectTypeParameters does not track memory, so running jobs are "
                            "charged none against {}.",
                            written)};
      }
      if (is_forgotten(site, intended)) {
        return {"limits on GRES do not count the jobs that run",
                fmt::format("select/linear, as seen on 22.05, tests each job alone against {}, and "
                            "records no GRES for it once it runs.",
                            written)};
      }
      if (limit.tres == kBilling) {
        return {fmt::format("a job that names no type gets past {} on billing", key),
                fmt::format("a weight on one type counts in the test of {} only if the request "
                            "names the type. Any other job is billed for it once it runs.",
                            written)};
      }
      return {fmt::format("a job that names no type gets past {}", key),
              fmt::format("{} is tested only on requests that name the type. Any other request is "
                          "given the same devices.",
                          written)};
    case LimitState::NotEnforced:
      return {"no limit of any QOS, account or user is enforced",
              fmt::format("without `limits` in {}, Slurm ignores them all, such as {}.", kEnforce,
                          written)};
    case LimitState::Untracked:
      return {fmt::format("limits on {} have no effect", intended.tres),
              fmt::format("Slurm counts only what {} lists, so it ignores {}.", kTracked, written)};
    case LimitState::OfOwnQos:
      return {
          fmt::format("anyone gets past {} by naming another QOS", key),
          fmt::format("without `qos` in {}, {} may use QOS {}, which they were not given, and "
                      "{} does not apply there.",
                      kEnforce, who.user, site.accounting.qos[who.credentials.qos].name, written)};
    case LimitState::Replaced:
      break;
  }
  const EffectiveLimit& winner = *intended.replaced_by;
  return {fmt::format("{} does not hold in partition {}", key,
                      site.partitions[who.credentials.partition].name),
          fmt::format(
              "{}={} of {} replaces {}, although it is looser: Slurm applies only the first "
              "that is set.",
              key_of(winner), value_text(intended, winner.value), owner_of(site, winner), written)};
}

std::vector<Remedy> remedies_for(const Inquiry& inquiry, const IntendedLimit& intended) {
  switch (intended.state) {
    case LimitState::InForce:
      if (intended.limit.tres == kMemory) return {track_memory(inquiry.site)};
      if (is_forgotten(inquiry.site, intended) || intended.limit.tres == kBilling) return {};
      return with_edits({limit_all_types(inquiry, intended)});
    case LimitState::NotEnforced:
      return {enforce("limits", "every user then needs an association")};
    case LimitState::Untracked:
      return {track_them(inquiry, intended)};
    case LimitState::OfOwnQos:
      return {enforce("qos", "users must be given each QOS that they need")};
    case LimitState::Replaced:
      break;
  }
  return {drop_replacements(inquiry, intended)};
}

}  // namespace sverify

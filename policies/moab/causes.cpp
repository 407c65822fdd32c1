#include "policies/moab/causes.h"

#include <fmt/format.h>

#include <algorithm>

#include "formats/strings.h"
#include "model/duration.h"
#include "policies/locations.h"
#include "policies/overtakers.h"

namespace sverify::moab {
namespace {

// Enough that an ordinary queue is covered, and few enough that an iteration stays quick.
constexpr Count kAmpleDepth = 16;

// Where a credential's setting is written: in its own entry, in DEFAULT's, or in qmgr's queue.
struct Attribute {
  CredentialKind kind;
  std::string name;
  std::string key;
  bool of_queue = false;

  std::string entry() const { return of_queue ? "queue " + name : entry_name(kind, name); }
  Edit set_to(std::optional<std::string> value) const {
    return {of_queue ? Edit::Scope::Partition : Edit::Scope::Global, of_queue ? name : entry(), key,
            std::move(value)};
  }
};

Attribute attribute_of(const Site& site, const EffectiveLimit& limit) {
  const CredentialKind kind = owner_of(limit);
  const std::string& key = limit.origin->setting;
  const bool inherited =
      std::ranges::count(site.moab->defaults[kind].throttles, limit.origin, &Throttle::origin) > 0;
  return {kind, inherited ? "DEFAULT" : limit.pool.member.substr(limit.pool.member.rfind(' ') + 1),
          key, kind == CredentialKind::Class && key.starts_with("max_")};
}

Attribute attribute_of(const Site& site, const Submitter& who,
                       Setting<bool> MoabCredential::*flag) {
  constexpr CredentialKind kQos = CredentialKind::Qos;
  const Origin& origin = (credential_of(site, who.credentials, kQos).*flag).origin;
  const bool inherited = origin == (site.moab->defaults[kQos].*flag).origin;
  return {kQos, inherited ? "DEFAULT" : name_of(site, who.credentials, kQos), origin->setting};
}

Edit global(const std::string& key, const std::string& value) {
  return {Edit::Scope::Global, "", key, value};
}

std::function<void(Site&)> changing_credentials(std::function<void(MoabCredential&)> change) {
  return changing([change = std::move(change)](MoabSettings& settings) {
    for (const CredentialKind kind : kCredentialKinds) {
      change(settings.defaults[kind]);
      std::ranges::for_each(settings.named[kind], change);
    }
  });
}

Cause flag_cause(const std::string& id, const Site& site, const Submitter& who,
                 Setting<bool> MoabCredential::*flag) {
  const Location at = located(site, flag_of(site, who.credentials, flag).origin, "QFLAGS");
  return {.id = id,
          .subject = attribute_of(site, who, flag).name,
          .locations = {at},
          .rules = {"MOAB-6"},
          .lift = changing_credentials([flag](MoabCredential& entry) { entry.*flag = {}; })};
}

Cause depth_cause(const Site& site, const Submitter& victim) {
  const Depth depth = reservation_depth(site, victim.credentials);
  const MoabSettings& settings = *site.moab;
  return {
      .id = *depth.reservations > 1 ? "deep-queue" : "reservation-depth",
      .subject = depth.bucket == 0 ? "" : settings.buckets[depth.bucket - 1].index,
      .locations = {located(site, depth.reservations.origin, depth.key, settings.backfill.origin)},
      .rules = {"MOAB-6", "MOAB-7"},
      .lift = changing([](MoabSettings& lifted) {
        lifted.reservation_depth = {kUnlimited};
        for (ReservationBucket& bucket : lifted.buckets) bucket.depth = {kUnlimited};
      })};
}

std::string deferral_condition(const MoabSettings& settings) {
  const NameList unknown = unknown_timers(settings);
  std::string condition = "the trace assumes a brief load spike on a reserved node";
  if (!unknown.empty())
    condition += fmt::format(" that outlasts {} {}", fmt::join(unknown, ", "), kNoDefault);
  if (settings.is_maui && *settings.reservation_policy != ReservationPolicy::Highest)
    condition +=
        ", and that Maui defers as Moab does; its source shows this only under RESERVATIONPOLICY "
        "HIGHEST";
  return condition;
}

Cause deferral_cause(const Site& site) {
  const MoabSettings& settings = *site.moab;
  Cause cause{.id = "load-deferral",
              .locations = {located(site, settings.availability.origin, "NODEAVAILABILITYPOLICY",
                                    settings.defer_time.origin)},
              .rules = {"MOAB-12", "MOAB-13"},
              .lift = changing([](MoabSettings& lifted) {
                lifted.availability = {NodeAvailability::Dedicated};
              }),
              .condition = deferral_condition(settings)};
  add_written(cause.locations, {settings.defer_time.origin, settings.defer_start_count.origin});
  return cause;
}

// Where nobody has a reservation, closing another gap changes nothing. So such settings are blamed,
// and mended, together with it.
bool needs_reservations(const Site& site, Gap gap) {
  return *site.moab->backfill != BackfillPolicy::None && gap != Gap::Depth &&
         gap != Gap::Deferral && gap != Gap::ReserveAlways;
}

void blame_lack_of_reservations(const Site& site, const Submitter& victim, Cause& cause) {
  const Setting<Count> depth = reservation_depth(site, victim.credentials).reservations;
  if (*site.moab->reservation_policy == ReservationPolicy::Never)
    add_written(cause.locations, {site.moab->reservation_policy.origin});
  if (*depth == 0) add_written(cause.locations, {depth.origin});
  const auto allow = changing([](MoabSettings& lifted) {
    if (*lifted.reservation_policy == ReservationPolicy::Never) lifted.reservation_policy = {};
    lifted.reservation_depth.value = std::max<Count>(*lifted.reservation_depth, 1);
    for (ReservationBucket& bucket : lifted.buckets)
      bucket.depth.value = std::max<Count>(*bucket.depth, 1);
  });
  cause.lift = [own = cause.lift, allow](Site& lifted) {
    own(lifted);
    allow(lifted);
  };
}

void allow_reservations(const Site& site, const Submitter& victim, Remedy& remedy) {
  const auto add = [&](const std::string& key, const std::string& value) {
    if (std::ranges::count(remedy.edits, key, &Edit::key) > 0) return;
    remedy.summary += fmt::format(", and set {} {}", key, value);
    remedy.edits.push_back(global(key, value));
  };
  if (*site.moab->reservation_policy == ReservationPolicy::Never)
    add("RESERVATIONPOLICY", "CURRENTHIGHEST");
  if (const Depth depth = reservation_depth(site, victim.credentials); *depth.reservations == 0)
    add(depth.key, std::to_string(kAmpleDepth));
}

Cause cause_of(const Site& site, const Breach& breach, const Submitter& victim,
               const Submitter& rival) {
  switch (breach.gap) {
    case Gap::Never:
      return {
          .id = "never-reserves",
          .locations = {located(site, site.moab->reservation_policy.origin, "RESERVATIONPOLICY")},
          .rules = {"MOAB-6", "MOAB-7"},
          .lift = changing([](MoabSettings& lifted) { lifted.reservation_policy = {}; })};
    case Gap::NoReservation:
      return flag_cause("qos-no-reservation", site, victim, &MoabCredential::no_reservation);
    case Gap::Depth:
      return depth_cause(site, victim);
    case Gap::SharedLimit:
      return limit_cause("shared-throttle", site, *breach.limit, {"MOAB-8"});
    case Gap::SoftLimit:
      return limit_cause("soft-throttle", site, *breach.limit, {"MOAB-9"});
    case Gap::Deferral:
      return deferral_cause(site);
    default:
      return flag_cause("reserve-always", site, rival, &MoabCredential::reserve_always);
  }
}

// What an administrator chose for some jobs is a warning at most.
Severity severity_of(const Site& site, Gap gap, const Submitter& victim) {
  if (gap == Gap::Depth) {
    const Count depth = *reservation_depth(site, victim.credentials).reservations;
    return depth > 1 ? Severity::Note : depth == 1 ? Severity::Warning : Severity::Error;
  }
  return gap == Gap::Never || gap == Gap::SharedLimit ? Severity::Error : Severity::Warning;
}

std::string written_value(const EffectiveLimit& limit) {
  return limit.soft == limit.value ? std::to_string(limit.value)
                                   : fmt::format("{},{}", limit.soft, limit.value);
}

std::vector<Remedy> shared_limit_remedies(const Site& site, const EffectiveLimit& limit) {
  const Attribute written = attribute_of(site, limit);
  const std::string cost = describe(site, limit.pool) + " as a whole is no longer capped";
  const Remedy dropped{
      fmt::format("drop {} from {}", written.key, written.entry()), cost, {written.set_to({})}};
  // Maui knows a limit for each user only on a class.
  if (site.moab->is_maui && owner_of(limit) != CredentialKind::Class) return {dropped};
  Edit each_user = written.set_to(written_value(limit));
  each_user.key = written.of_queue ? "max_user_run" : pending_reason(site, limit) + "[USER]";
  return {{fmt::format("limit each user instead: {} {}={}", written.entry(), each_user.key,
                       *each_user.value),
           cost,
           {written.set_to({}), each_user}},
          dropped};
}

// MAXPROC and MAXNODE are often set together, and then hold the same jobs.
std::vector<Remedy> with_all_shared_limits(const Evidence& evidence, std::vector<Remedy> remedies) {
  const EffectiveLimit& blamed = *evidence.suspect.cause.limit;
  Remedy all = remedies.front();
  for (const EffectiveLimit& limit : evidence.suspect.parties[kVictim]->limits) {
    if (limit.origin == blamed.origin || is_idle_limit(limit) || !is_shared(evidence.site, limit))
      continue;
    const Remedy more = shared_limit_remedies(evidence.site, limit).front();
    all.summary += ", and " + more.summary;
    if (limit.pool != blamed.pool) all.cost += "; " + more.cost;
    all.edits.insert(all.edits.end(), more.edits.begin(), more.edits.end());
  }
  if (all.edits != remedies.front().edits) remedies.push_back(std::move(all));
  return remedies;
}

// Keeps the other flags of the list, modelled or not.
Remedy without_flag(const Evidence& evidence, Party party, Setting<bool> MoabCredential::*flag,
                    const std::string& word, const std::string& cost) {
  const Attribute written = attribute_of(evidence.site, *evidence.suspect.parties[party], flag);
  std::string text = evidence.suspect.cause.locations.front().text;
  std::ranges::replace(text, ':', ',');
  const std::size_t from = std::min(text.find('=', text.find(written.key)), text.size() - 1) + 1;
  const std::string list = text.substr(from, text.find_first_of(" \t", from) - from);
  NameList kept;
  for (const std::string_view each : split(list, ',')) {
    if (lower(each) != lower(word)) kept.emplace_back(each);
  }
  const std::string value = fmt::format("{}", fmt::join(kept, ":"));
  return {fmt::format("take {} off {}", word, written.entry()),
          cost,
          {written.set_to(kept.empty() ? std::nullopt : std::optional(value))}};
}

std::vector<Remedy> own_remedies(const Evidence& evidence) {
  const Cause& cause = evidence.suspect.cause;
  const std::string idles = "nodes stand idle while they drain for a wide job";
  switch (gap_of(evidence.suspect)) {
    case Gap::Never:
      return {{"set RESERVATIONPOLICY CURRENTHIGHEST",
               idles,
               {global("RESERVATIONPOLICY", "CURRENTHIGHEST")}}};
    case Gap::NoReservation:
      return {
          without_flag(evidence, kVictim, &MoabCredential::no_reservation, "NORESERVATION", idles)};
    case Gap::Depth: {
      if (evidence.suspect.severity == Severity::Note) return {};
      const std::string key =
          reservation_depth(evidence.site, evidence.suspect.parties[kVictim]->credentials).key;
      return {
          {fmt::format("set {} {}", key, kAmpleDepth),
           fmt::format("backfill finds fewer gaps, and can still delay jobs behind the first {}",
                       kAmpleDepth),
           {global(key, std::to_string(kAmpleDepth))}}};
    }
    case Gap::SharedLimit:
      return with_all_shared_limits(evidence, shared_limit_remedies(evidence.site, *cause.limit));
    case Gap::SoftLimit:
      return {one_limit(evidence.site, *cause.limit)};
    case Gap::Deferral:
      return {{"set NODEAVAILABILITYPOLICY DEDICATED",
               "a job can start on a node that stray processes keep busy",
               {global("NODEAVAILABILITYPOLICY", "DEDICATED")}}};
    default:
      return {without_flag(evidence, kRival, &MoabCredential::reserve_always, "RESERVEALWAYS",
                           "its jobs wait their turn by priority")};
  }
}

}  // namespace

std::function<void(Site&)> changing(std::function<void(MoabSettings&)> change) {
  return [change = std::move(change)](Site& site) {
    const auto settings = std::make_shared<MoabSettings>(*site.moab);
    change(*settings);
    site.moab = settings;
  };
}

Cause limit_cause(const std::string& id, const Site& site, const EffectiveLimit& limit,
                  std::vector<std::string> rules) {
  const Attribute written = attribute_of(site, limit);
  return {.id = id,
          .subject = fmt::format(
              "{}-{}-{}", noun_of(owner_of(limit)), written.name,
              pending_reason(site, limit) +
                  (limit.pool.scope == Pool::Scope::OneUser && written.kind != CredentialKind::User
                       ? "-each"
                       : "")),
          .locations = {*limit.origin},
          .rules = std::move(rules),
          .limit = limit,
          .lift = changing_credentials([](MoabCredential& entry) { entry.throttles.clear(); })};
}

NameList deciding_weights(const Site& site, const Submitter& above, const Submitter& below) {
  const MoabPriority& weights = site.moab->priority;
  const bool rejects = *weights.allows_negative && *weights.rejects_negative;
  NameList names;
  for (const CredentialKind kind : kCredentialKinds) {
    if (!is_weight_unknown(*site.moab, kind) || *weights.credential.weight == 0) continue;
    const Count upper = *credential_of(site, above.credentials, kind).priority;
    const Count lower = *credential_of(site, below.credentials, kind).priority;
    const bool reverses = *weights.credential.weight > 0 ? lower > upper : lower < upper;
    if (reverses || (rejects && std::min(upper, lower) < 0))
      names.push_back(kind_word(kind) + "WEIGHT");
  }
  return names;
}

void state_unknown_weights(const Site& site, const Submitter& above, const Submitter& below,
                           Cause& cause) {
  const NameList names = deciding_weights(site, above, below);
  if (names.empty()) return;
  cause.condition +=
      fmt::format("{}the trace takes {} as 0 {}", cause.condition.empty() ? "" : "; ",
                  fmt::join(names, ", "), kNoDefault);
}

Remedy one_limit(const Site& site, const EffectiveLimit& limit) {
  const Attribute written = attribute_of(site, limit);
  const bool has_hard = limit.value < kUnlimited;
  const Count value = has_hard ? limit.value : limit.soft;
  return {fmt::format("set one limit: {} {}={}", written.entry(), written.key, value),
          has_hard ? "jobs up to the hard limit compete by priority, not only for idle nodes"
                   : "nothing starts beyond it, even on idle nodes",
          {written.set_to(std::to_string(value))}};
}

Suspect suspect_for(const Site& site, const Breach& breach, const Submitter& victim,
                    const Submitter& rival) {
  Cause cause = cause_of(site, breach, victim, rival);
  if (needs_reservations(site, breach.gap)) blame_lack_of_reservations(site, victim, cause);
  return {.cause = std::move(cause),
          .severity = severity_of(site, breach.gap, victim),
          .parties = {&victim, &rival},
          .variant = static_cast<int>(breach.gap)};
}

std::string mechanism_of(const Evidence& evidence) {
  const Site& site = evidence.site;
  const MoabSettings& settings = *site.moab;
  const Cause& cause = evidence.suspect.cause;
  switch (gap_of(evidence.suspect)) {
    case Gap::Never:
      return "Under RESERVATIONPOLICY NEVER no nodes are kept for a job that waits, so backfill "
             "gives each node that frees to a later job.";
    case Gap::NoReservation:
      return "Its QOS has the flag NORESERVATION, so no nodes are kept for it, and backfill gives "
             "each node that frees to a later job.";
    case Gap::Depth:
      return fmt::format(
          "At most {} of the waiting jobs can have a reservation. Backfill starts any job "
          "that disturbs none, however long it delays the next in line.",
          *reservation_depth(site, evidence.suspect.parties[kVictim]->credentials).reservations);
    case Gap::SharedLimit:
      return fmt::format(
          "{}={} is shared by all jobs of {}. A job that would exceed it is skipped and gets no "
          "reservation, so later jobs take whatever frees.",
          pending_reason(site, *cause.limit), written_value(*cause.limit),
          describe(site, cause.limit->pool));
    case Gap::SoftLimit:
      return fmt::format(
          "The job alone is beyond the soft limit of {}={}. It gets no reservation, and starts "
          "only "
          "by backfill, if all that it needs is idle at one moment.",
          pending_reason(site, *cause.limit), written_value(*cause.limit));
    case Gap::Deferral:
      return fmt::format(
          "A node counts as busy by its measured load. If a reserved node has a load spike when "
          "the job is due, the job loses its reservation and is deferred for {}, and later jobs "
          "refill the drained nodes.{}",
          spoken_time(*settings.defer_time),
          *settings.defer_count > 0
              ? fmt::format(" After {} deferrals, the next brings a batch hold.",
                            *settings.defer_count)
              : "");
    default:
      return "Jobs of a QOS with the flag RESERVEALWAYS reserve their nodes before any other job, "
             "whatever their priority.";
  }
}

std::vector<Remedy> gap_remedies(const Evidence& evidence) {
  std::vector<Remedy> remedies = own_remedies(evidence);
  if (!needs_reservations(evidence.site, gap_of(evidence.suspect))) return remedies;
  for (Remedy& remedy : remedies)
    allow_reservations(evidence.site, *evidence.suspect.parties[kVictim], remedy);
  return remedies;
}

}  // namespace sverify::moab

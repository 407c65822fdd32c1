#pragma once

#include <string>

#include "model/limits.h"
#include "model/moab.h"
#include "model/trace.h"

// What follows from a job's user, group, account, QOS and class (MOAB-2, MOAB-8 to MOAB-11).
namespace sverify::moab {

// "user", "QOS"
const char* noun_of(CredentialKind kind);
// "USER", as in USERCFG, USERWEIGHT and FSUSERWEIGHT.
std::string kind_word(CredentialKind kind);
// "GROUPCFG[lab]"
std::string entry_name(CredentialKind kind, const std::string& name);
// Empty for a job without an account.
const std::string& name_of(const Site& site, const Credentials& credentials, CredentialKind kind);
const MoabCredential& credential_of(const Site& site, const Credentials& credentials,
                                    CredentialKind kind);
// Set if any of the job's credentials sets it.
Setting<bool> flag_of(const Site& site, const Credentials& credentials,
                      Setting<bool> MoabCredential::*flag);

// Fills in the group and account that the request leaves out; the QOS is the default one.
Credentials default_credentials(const Site& site, PartitionId partition, const std::string& user,
                                const Request& request);
// The default first.
std::vector<QosId> usable_qos(const Site& site, const Credentials& credentials);

// MOAB-3: Moab publishes the default of ACCOUNTWEIGHT alone. A run takes an unknown weight as 0.
bool is_weight_unknown(const MoabSettings& settings, CredentialKind kind);
// MOAB-13: the retry timers that are not set. A run takes them as 0 too.
NameList unknown_timers(const MoabSettings& settings);
// Those of both that can change a run on this site.
NameList unknown_defaults(const Site& site);
inline constexpr const char* kNoDefault = "(no default is published; see showconfig -v)";

// MOAB-3: the CREDWEIGHT component.
Count credential_priority(const Site& site, const Credentials& credentials);

// MOAB-6: the reservations that jobs of this QOS share. Bucket 0 is for those of no other.
struct Depth {
  std::size_t bucket = 0;
  Setting<Count> reservations;
  std::string key;  // "RESERVATIONDEPTH[big]"
};
Depth reservation_depth(const Site& site, const Credentials& credentials);

// MOAB-13: how long a start that load stands in the way of is retried, and how often it may then
// fail. A timer whose default is unknown counts as 0.
Seconds retry_time(const MoabSettings& settings);
Count starts_before_deferral(const MoabSettings& settings);

// MAXIJOB and its kin (MOAB-10).
inline bool is_idle_limit(const EffectiveLimit& limit) {
  return limit.kind == LimitKind::GrpJobsAccrue;
}
// The kind of credential that sets the limit.
inline CredentialKind owner_of(const EffectiveLimit& limit) {
  return static_cast<CredentialKind>(limit.pool.owner);
}

}  // namespace sverify::moab

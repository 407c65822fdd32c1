#pragma once

#include <string>
#include <vector>

#include "model/access.h"

// The limits that bind a job (LIM-1 to LIM-3, PRI-4).
namespace sverify {

// Whose jobs are counted together against a limit. The last two scopes are Moab's: `member` says
// whose jobs they are, as in "group lab".
struct Pool {
  enum class Scope { Job, Qos, UserInQos, AccountInQos, Association, Shared, OneUser };
  Scope scope = Scope::Job;
  int owner = kNone;   // the QOS or association that holds the count
  std::string member;  // the user or account, for the scopes inside a QOS

  auto operator<=>(const Pool&) const = default;
};

struct EffectiveLimit {
  LimitKind kind = LimitKind::GrpJobs;
  TresId tres = kNone;  // none for counts and walls
  Count value = 0;      // after LimitFactor and Relative
  Origin origin{};
  Pool pool;
  QosId qos = kNone;                  // the QOS that sets it, or
  AssociationId association = kNone;  // the association that does
  std::vector<Limit> overrides;       // what it replaces (LIM-1, LIM-2)
  Count soft = kUnlimited;            // MOAB-9
};

// In the order in which Slurm tests them. A limit on a TRES that is not tracked is left out.
std::vector<EffectiveLimit> configured_limits(const Site& site, const Credentials& credentials);
// The same, or nothing unless `limits` is enforced (SUB-5).
std::vector<EffectiveLimit> effective_limits(const Site& site, const Credentials& credentials);
// Every pool that the job's usage is charged to, whether or not a limit there binds it (LIM-1).
std::vector<Pool> charged_pools(const Site& site, const Credentials& credentials);
// LIM-8: a node that several jobs share counts once against a node limit.
bool counts_distinct_nodes(const Site& site);
// SUB-10
bool denies_on_limit(const Site& site, const Credentials& credentials);

// "GrpTRES", "MaxJobsPerUser": sacctmgr's spelling for a QOS, or for an association.
std::string limit_name(LimitKind kind, bool of_qos);
// LIM-12
std::string pending_reason(const Site& site, const EffectiveLimit& limit);
// "account ga", "user ann in QOS normal"
std::string describe(const Site& site, const Pool& pool);

}  // namespace sverify

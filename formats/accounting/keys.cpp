#include "formats/accounting/keys.h"

#include "formats/spelling.h"
#include "formats/strings.h"

namespace sverify::accounting {
namespace {

using K = LimitKind;
using M = Meaning;

// The first match wins (CMD-2). The first row of each kind is the spelling that we write.
constexpr Key kKeys[] = {
    {"Names", 1, kOfBoth, M::Name},
    {"Clusters", 1, kOfAssociation, M::Cluster},
    {"Accounts", 1, kOfAssociation, M::Account},
    {"Acct", 4, kOfAssociation, M::Account},
    {"Users", 1, kOfAssociation, M::User},
    {"Parent", 6, kOfAssociation, M::Parent},
    {"Partitions", 3, kOfAssociation, M::Partition},
    {"ParentName", 7, kOfAssociation, M::Parent},
    {"ParentAccount", 7, kOfAssociation, M::Parent},
    {"ParName", 7, kOfAssociation, M::Parent},
    {"Pare", 4, kOfAssociation, M::Parent},
    {"NewName", 4, kOfAssociation, M::Rename},
    {"Fairshare", 1, kOfAssociation, M::Shares},
    {"Shares", 1, kOfAssociation, M::Shares},
    {"RawShares", 9, kOfAssociation, M::Shares},
    {"QOS", 1, kOfAssociation, M::QosList},
    {"QosLevel", 4, kOfAssociation, M::QosList},
    {"DefaultQOS", 8, kOfAssociation, M::DefaultQos},
    {"DefQOS", 6, kOfAssociation, M::DefaultQos},
    {"DefaultAccount", 8, kOfAssociation, M::DefaultAccount},
    {"DefAcct", 7, kOfAssociation, M::DefaultAccount},
    {"RawUsage", 4, kOfBoth, M::Usage},
    {"Priority", 3, kOfBoth, M::Priority},
    {"Preempt", 7, kOfQos, M::Preempt},
    {"PreemptMode", 8, kOfQos, M::PreemptMode},
    {"PreemptExemptTime", 8, kOfQos, M::ExemptTime},
    {"GraceTime", 3, kOfQos, M::GraceTime},
    {"Flags", 2, kOfQos, M::Flags},
    {"UsageFactor", 6, kOfQos, M::UsageFactor},
    {"UsageThreshold", 6, kOfQos, M::UsageThreshold},
    {"LimitFactor", 6, kOfQos, M::LimitFactor},

    {"GrpJobs", 4, kOfBoth, M::Limit, K::GrpJobs},
    {"GrpJobsAccrue", 8, kOfBoth, M::Limit, K::GrpJobsAccrue},
    {"GrpSubmitJobs", 4, kOfBoth, M::Limit, K::GrpSubmitJobs},
    {"GrpTRES", 7, kOfBoth, M::Limit, K::GrpTres},
    {"GrpTRESMins", 8, kOfBoth, M::Limit, K::GrpTresMins},
    {"GrpTRESRunMins", 8, kOfBoth, M::Limit, K::GrpTresRunMins},
    {"GrpWall", 4, kOfBoth, M::Limit, K::GrpWall},
    {"MaxJobs", 4, kOfAssociation, M::Limit, K::MaxJobsPerUser},
    {"MaxJobsAccrue", 8, kOfAssociation, M::Limit, K::MaxJobsAccruePerUser},
    {"MaxSubmitJobs", 4, kOfAssociation, M::Limit, K::MaxSubmitJobsPerUser},
    {"MaxJobsPerUser", 4, kOfQos, M::Limit, K::MaxJobsPerUser},
    {"MaxJobsPU", 9, kOfQos, M::Limit, K::MaxJobsPerUser},
    {"MaxJobsPerAccount", 11, kOfQos, M::Limit, K::MaxJobsPerAccount},
    {"MaxJobsPA", 9, kOfQos, M::Limit, K::MaxJobsPerAccount},
    {"MaxJobsAccruePerUser", 17, kOfQos, M::Limit, K::MaxJobsAccruePerUser},
    {"MaxJobsAccruePU", 15, kOfQos, M::Limit, K::MaxJobsAccruePerUser},
    {"MaxJobsAccruePerAccount", 17, kOfQos, M::Limit, K::MaxJobsAccruePerAccount},
    {"MaxJobsAccruePA", 15, kOfQos, M::Limit, K::MaxJobsAccruePerAccount},
    {"MaxSubmitJobsPerUser", 4, kOfQos, M::Limit, K::MaxSubmitJobsPerUser},
    {"MaxSubmitJobsPU", 15, kOfQos, M::Limit, K::MaxSubmitJobsPerUser},
    {"MaxSubmitPU", 11, kOfQos, M::Limit, K::MaxSubmitJobsPerUser},
    {"MaxSubmitJobsPerAccount", 17, kOfQos, M::Limit, K::MaxSubmitJobsPerAccount},
    {"MaxSubmitJobsPA", 15, kOfQos, M::Limit, K::MaxSubmitJobsPerAccount},
    {"MaxSubmitPA", 11, kOfQos, M::Limit, K::MaxSubmitJobsPerAccount},
    {"MaxTRESPerJob", 7, kOfBoth, M::Limit, K::MaxTresPerJob},
    {"MaxTRESPJ", 9, kOfBoth, M::Limit, K::MaxTresPerJob},
    {"MaxTRESPerNode", 11, kOfBoth, M::Limit, K::MaxTresPerNode},
    {"MaxTRESPN", 9, kOfBoth, M::Limit, K::MaxTresPerNode},
    {"MaxTRESPerUser", 11, kOfQos, M::Limit, K::MaxTresPerUser},
    {"MaxTRESPU", 9, kOfQos, M::Limit, K::MaxTresPerUser},
    {"MaxTRESPerAccount", 11, kOfQos, M::Limit, K::MaxTresPerAccount},
    {"MaxTRESPA", 9, kOfQos, M::Limit, K::MaxTresPerAccount},
    {"MaxTRESMinsPerJob", 8, kOfBoth, M::Limit, K::MaxTresMinsPerJob},
    {"MaxTRESMinsPJ", 13, kOfBoth, M::Limit, K::MaxTresMinsPerJob},
    {"MaxTRESRunMinsPU", 16, kOfQos, M::Limit, K::MaxTresRunMinsPerUser},
    {"MaxTRESRunMinsPerUser", 18, kOfQos, M::Limit, K::MaxTresRunMinsPerUser},
    {"MaxTRESRunMinsPA", 16, kOfQos, M::Limit, K::MaxTresRunMinsPerAccount},
    {"MaxTRESRunMinsPerAccount", 18, kOfQos, M::Limit, K::MaxTresRunMinsPerAccount},
    {"MaxTRESRunMins", 8, kOfAssociation, M::RunMinutes},
    {"MaxCPURunMins", 7, kOfAssociation, M::RunMinutes},
    {"MaxWallDurationPerJob", 4, kOfBoth, M::Limit, K::MaxWall},
    {"MaxWallPJ", 9, kOfBoth, M::Limit, K::MaxWall},
    {"MinPrioThresh", 4, kOfBoth, M::Limit, K::MinPrioThreshold},
    {"MinPrioThreshold", 14, kOfBoth, M::Limit, K::MinPrioThreshold},
    {"MinTRESPerJob", 7, kOfQos, M::Limit, K::MinTresPerJob},
    {"MinTRESPJ", 9, kOfQos, M::Limit, K::MinTresPerJob},

    {"GrpCPUs", 7, kOfBoth, M::Limit, K::GrpTres, "cpu"},
    {"GrpMemory", 4, kOfBoth, M::Limit, K::GrpTres, "mem"},
    {"GrpNodes", 4, kOfBoth, M::Limit, K::GrpTres, "node"},
    {"GrpCPUMins", 7, kOfBoth, M::Limit, K::GrpTresMins, "cpu"},
    {"GrpCPURunMins", 7, kOfBoth, M::Limit, K::GrpTresRunMins, "cpu"},
    {"MaxCPUsPerJob", 7, kOfBoth, M::Limit, K::MaxTresPerJob, "cpu"},
    {"MaxNodesPerJob", 4, kOfBoth, M::Limit, K::MaxTresPerJob, "node"},
    {"MaxCPUMinsPerJob", 7, kOfBoth, M::Limit, K::MaxTresMinsPerJob, "cpu"},
    {"MaxCPURunMinsPU", 15, kOfQos, M::Limit, K::MaxTresRunMinsPerUser, "cpu"},
    {"MaxCPUsPerUser", 11, kOfQos, M::Limit, K::MaxTresPerUser, "cpu"},
    {"MaxCPUsPU", 9, kOfQos, M::Limit, K::MaxTresPerUser, "cpu"},
    {"MaxNodesPerUser", 12, kOfQos, M::Limit, K::MaxTresPerUser, "node"},
    {"MaxNodesPU", 10, kOfQos, M::Limit, K::MaxTresPerUser, "node"},
    {"MinCPUsPerJob", 7, kOfQos, M::Limit, K::MinTresPerJob, "cpu"},

    {"Descriptions", 1, kOfBoth, M::Nothing},
    {"ID", 2, kOfBoth, M::Nothing},
    {"Organizations", 1, kOfAssociation, M::Nothing},
    {"AdminLevel", 2, kOfAssociation, M::Nothing},
    {"Coordinators", 2, kOfAssociation, M::Nothing},
    {"Classification", 3, kOfAssociation, M::Nothing},
    {"Comment", 3, kOfAssociation, M::Nothing},
    {"DefaultWCKey", 8, kOfAssociation, M::Nothing},
    {"WCKeys", 1, kOfAssociation, M::Nothing},
    {"Flags", 2, kOfAssociation, M::Nothing},
    {"Features", 2, kOfAssociation, M::Nothing},
    {"Federation", 3, kOfAssociation, M::Nothing},
    {"FedState", 4, kOfAssociation, M::Nothing},
};

constexpr Flag kFlags[] = {
    {"DenyOnLimit", "DENY_LIMIT", &Qos::deny_on_limit},
    {"NoReserve", "NO_RESERVE", &Qos::no_reserve},
    {"OverPartQOS", "OVERRIDE_PARTITION_QOS", &Qos::over_part_qos},
    {"PartitionMaxNodes", "PARTITION_MAXIMUM_NODE", &Qos::partition_max_nodes},
    {"PartitionMinNodes", "PARTITION_MINIMUM_NODE", &Qos::partition_min_nodes},
    {"PartitionTimeLimit", "PARTITION_TIME_LIMIT", &Qos::partition_time_limit},
    {"RequiresReservation", "REQUIRED_RESERVATION", &Qos::requires_reservation},
    {"Relative", "RELATIVE", &Qos::relative},
    {"EnforceUsageThreshold", "ENFORCE_USAGE_THRESHOLD", nullptr,
     "EnforceUsageThreshold refuses jobs whose fair share is below UsageThreshold"},
    {"NoDecay", "NO_DECAY", nullptr, "with NoDecay, a spent budget of the QOS stays spent"},
    {"UsageFactorSafe", "USAGE_FACTOR_SAFE", nullptr,
     "UsageFactorSafe counts UsageFactor when a job is tested against a budget"},
    {"PartQOS", "PARTITION_QOS", nullptr},
    {"Deleted", "DELETED", nullptr},
};

}  // namespace

bool abbreviates(std::string_view word, std::string_view name, std::size_t shortest) {
  return word.size() >= shortest && same_word(word, name.substr(0, word.size()));
}

const Key* find_key(std::string_view word, Scope scope) {
  for (const Key& key : kKeys) {
    if ((key.scope & scope) != 0 && abbreviates(word, key.name, key.shortest)) return &key;
  }
  return nullptr;
}

std::string_view spelling(Slots one, Scope scope) {
  for (const Key& key : kKeys) {
    if ((key.scope & scope) != 0 && key.slots() == one) return key.name;
  }
  return {};
}

std::string key_remedy(std::string_view word, Scope scope) {
  if (find_key(word, kOfBoth) != nullptr) {
    return scope == kOfQos ? "set it on an account or a user" : "set it on a QOS";
  }
  NameList known;
  for (const Key& key : kKeys) {
    if ((key.scope & scope) != 0) known.emplace_back(key.name);
  }
  known.insert(known.end(), {"MaxTRES", "MaxWall", "MaxJobs", "MaxNodes"});
  const std::string nearest = nearest_spelling(word, known);
  return nearest.empty() ? "`man sacctmgr` lists the keys" : "did you mean " + nearest + "?";
}

bool counts_tres(LimitKind kind) {
  return spelling(slot(kind), kOfQos).find("TRES") != std::string_view::npos;
}

bool is_wall(LimitKind kind) { return kind == K::GrpWall || kind == K::MaxWall; }

std::span<const Flag> qos_flags() { return kFlags; }

}  // namespace sverify::accounting

// What sacctmgr and squeue call each limit (LIM-12).
#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "model/limits.h"
#include "model/product.h"

namespace sverify {
namespace {

using enum LimitKind;

struct Names {
  LimitKind kind;
  std::string_view of_qos;
  std::string_view of_association;
  std::string_view qos_reason;  // {} is the TRES
  std::string_view association_reason;
};

constexpr Names kNames[] = {
    {GrpJobs, "GrpJobs", "GrpJobs", "QOSGrpJobsLimit", "AssocGrpJobsLimit"},
    {GrpSubmitJobs, "GrpSubmitJobs", "GrpSubmitJobs", "QOSGrpSubmitJobsLimit",
     "AssocGrpSubmitJobsLimit"},
    {GrpJobsAccrue, "GrpJobsAccrue", "GrpJobsAccrue", "Priority", "Priority"},
    {GrpTres, "GrpTRES", "GrpTRES", "QOSGrp{}", "AssocGrp{}"},
    {GrpTresMins, "GrpTRESMins", "GrpTRESMins", "QOSGrp{}Minutes", "AssocGrp{}Minutes"},
    {GrpTresRunMins, "GrpTRESRunMins", "GrpTRESRunMins", "QOSGrp{}RunMinutes",
     "AssocGrp{}RunMinutes"},
    {GrpWall, "GrpWall", "GrpWall", "QOSGrpWallLimit", "AssocGrpWallLimit"},
    {MaxJobsPerUser, "MaxJobsPerUser", "MaxJobs", "QOSMaxJobsPerUserLimit", "AssocMaxJobsLimit"},
    {MaxJobsPerAccount, "MaxJobsPerAccount", "", "MaxJobsPerAccount", ""},
    {MaxSubmitJobsPerUser, "MaxSubmitJobsPerUser", "MaxSubmitJobs", "QOSMaxSubmitJobPerUserLimit",
     "AssocMaxSubmitJobLimit"},
    {MaxSubmitJobsPerAccount, "MaxSubmitJobsPerAccount", "", "MaxSubmitJobsPerAccount", ""},
    {MaxJobsAccruePerUser, "MaxJobsAccruePerUser", "MaxJobsAccrue", "Priority", "Priority"},
    {MaxJobsAccruePerAccount, "MaxJobsAccruePerAccount", "", "Priority", ""},
    {MaxTresPerUser, "MaxTRESPerUser", "", "QOSMax{}PerUser", ""},
    {MaxTresPerAccount, "MaxTRESPerAccount", "", "Max{}PerAccount", ""},
    {MaxTresRunMinsPerUser, "MaxTRESRunMinsPerUser", "", "Max{}RunMinsPerUser", ""},
    {MaxTresRunMinsPerAccount, "MaxTRESRunMinsPerAccount", "", "Max{}RunMinsPerAccount", ""},
    {MaxTresPerJob, "MaxTRESPerJob", "MaxTRES", "QOSMax{}PerJob", "AssocMax{}PerJob"},
    {MaxTresPerNode, "MaxTRESPerNode", "MaxTRESPerNode", "QOSMax{}PerNode", "AssocMax{}PerNode"},
    {MaxTresMinsPerJob, "MaxTRESMinsPerJob", "MaxTRESMins", "QOSMax{}MinutesPerJob",
     "AssocMax{}MinutesPerJob"},
    {MinTresPerJob, "MinTRESPerJob", "", "QOSMin{}", ""},
    {MaxWall, "MaxWall", "MaxWall", "QOSMaxWallDurationPerJobLimit",
     "AssocMaxWallDurationPerJobLimit"},
    {MinPrioThreshold, "MinPrioThreshold", "MinPrioThreshold", "Priority", "Priority"},
};

// The reasons that are older than TRES, and so break the pattern.
constexpr std::pair<std::string_view, std::string_view> kIrregular[] = {
    {"QOSGrpCpu", "QOSGrpCpuLimit"},
    {"QOSGrpMemory", "QOSGrpMemLimit"},
    {"QOSGrpNode", "QOSGrpNodeLimit"},
    {"QOSGrpCpuMinutes", "QOSGrpCPUMinutesLimit"},
    {"QOSGrpCpuRunMinutes", "QOSGrpCPURunMinutesLimit"},
    {"QOSMaxCpuPerJob", "QOSMaxCpuPerJobLimit"},
    {"QOSMaxNodePerJob", "QOSMaxNodePerJobLimit"},
    {"QOSMaxCpuMinutesPerJob", "QOSMaxCpuMinutesPerJobLimit"},
    {"QOSMaxCpuPerUser", "QOSMaxCpuPerUserLimit"},
    {"QOSMaxNodePerUser", "QOSMaxNodePerUserLimit"},
    {"QOSMinCpu", "QOSMinCpuNotSatisfied"},
    {"AssocGrpCpu", "AssocGrpCpuLimit"},
    {"AssocGrpMem", "AssocGrpMemLimit"},
    {"AssocGrpNode", "AssocGrpNodeLimit"},
    {"AssocGrpCpuMinutes", "AssocGrpCPUMinutesLimit"},
    {"AssocGrpCpuRunMinutes", "AssocGrpCPURunMinutesLimit"},
    {"AssocMaxCpuPerJob", "AssocMaxCpuPerJobLimit"},
    {"AssocMaxNodePerJob", "AssocMaxNodePerJobLimit"},
    {"AssocMaxCpuMinutesPerJob", "AssocMaxCpuMinutesPerJobLimit"},
};

const Names& names_of(LimitKind kind) {
  return *std::find_if(std::begin(kNames), std::end(kNames),
                       [&](const Names& names) { return names.kind == kind; });
}

std::string_view tres_word(const Site& site, TresId tres, bool of_qos) {
  if (tres == kCpu) return "Cpu";
  if (tres == kMemory) return of_qos ? "Memory" : "Mem";
  if (tres == kNode) return "Node";
  if (tres == kBilling) return "Billing";
  const std::string& name = (*site.tres)[tres];
  if (name.starts_with("gres/")) return "GRES";
  if (name.starts_with("license/")) return "License";
  if (name.starts_with("bb/")) return "BB";
  return name == "energy" ? "Energy" : "Unknown";
}

}  // namespace

std::string limit_name(LimitKind kind, bool of_qos) {
  const Names& names = names_of(kind);
  return std::string(of_qos || names.of_association.empty() ? names.of_qos : names.of_association);
}

std::string slurm::pending_reason(const Site& site, const EffectiveLimit& limit) {
  const Names& names = names_of(limit.kind);
  const bool of_qos = limit.qos != kNone || names.association_reason.empty();
  std::string reason(of_qos ? names.qos_reason : names.association_reason);
  const std::size_t gap = reason.find("{}");
  if (gap == std::string::npos || limit.tres == kNone) return reason;
  reason.replace(gap, 2, tres_word(site, limit.tres, of_qos));
  for (const auto& [regular, actual] : kIrregular) {
    if (reason == regular) return std::string(actual);
  }
  return reason;
}

std::string describe(const Site& site, const Pool& pool) {
  if (pool.scope == Pool::Scope::Job) return "each job";
  if (pool.scope == Pool::Scope::Shared || pool.scope == Pool::Scope::OneUser) return pool.member;
  if (pool.scope == Pool::Scope::Association) {
    const Association& row = site.accounting.associations[pool.owner];
    if (row.user.empty()) return "account " + row.account;
    return fmt::format("user {} in account {}{}", row.user, row.account,
                       row.partition.empty() ? "" : " on partition " + row.partition);
  }
  const std::string& qos = site.accounting.qos[pool.owner].name;
  if (pool.scope == Pool::Scope::Qos) return "QOS " + qos;
  const char* const noun = pool.scope == Pool::Scope::UserInQos ? "user" : "account";
  if (pool.member.empty()) return fmt::format("each {} in QOS {}", noun, qos);
  return fmt::format("{} {} in QOS {}", noun, pool.member, qos);
}

}  // namespace sverify

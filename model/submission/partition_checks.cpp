#include <fmt/core.h>

#include <algorithm>

#include "model/job_size.h"
#include "model/submission/checks.h"

namespace sverify {
namespace {

std::string joined(const NameList& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ",") + name;
  return text;
}

// The sentence that squeue prints in place of a reason.
std::string list_sentence(const char* noun, const Partition& partition, const NameList& allowed,
                          const NameList& denied, const std::string& name) {
  if (name.empty()) {
    return fmt::format("Job's {} not known, so it can't use this partition ({} allows {})", noun,
                       partition.name, joined(allowed));
  }
  const std::string why = allowed.empty() ? "denies " + joined(denied) + " including"
                                          : "allows " + joined(allowed) + " not";
  return fmt::format("Job's {} not permitted to use this partition ({} {} {})", noun,
                     partition.name, why, name);
}

PartitionFault size_fault(const char* error, const char* reason,
                          const std::vector<Origin>& settings) {
  return {obstacle("SUB-7", error, settings), reason};
}

std::optional<PartitionFault> check_totals(const Site& site, PartitionId id, const JobSize& size) {
  const Partition& partition = site.partitions[id];
  const Count nodes = site.node_count(id);
  Count cpus = 0;
  for (const NodeClassId member : *partition.classes) {
    cpus += site.node_classes[member].size() * *site.node_classes[member].cpus;
  }
  const char* const too_many = "More processors requested than permitted";
  if (size.min_cpus > cpus)
    return size_fault(too_many, "PartitionConfig", {partition.classes.origin});
  if (ceil_div(size.min_cpus, nodes) > *partition.max_cpus_per_node) {
    return size_fault(too_many, "PartitionConfig", {partition.max_cpus_per_node.origin});
  }
  if (size.min_nodes > nodes) {
    return size_fault("Node count specification invalid", "PartitionNodeLimit",
                      {partition.classes.origin});
  }
  return std::nullopt;
}

}  // namespace

Verdict check_access(const Site& site, PartitionId partition, const std::string& user,
                     const Request& request) {
  const Partition& entry = site.partitions[partition];
  if (*entry.requires_reservation && request.reservation.empty()) {
    return obstacle("SUB-6", "Access/permission denied", {entry.requires_reservation.origin});
  }
  if (allows_user(site, partition, user)) return std::nullopt;
  if (*entry.root_only)
    return obstacle("SUB-6", "Access/permission denied", {entry.root_only.origin});
  return obstacle("SUB-6", "User's group not permitted to use this partition",
                  {entry.allow_groups.origin});
}

std::optional<PartitionFault> check_partition_limits(const Site& site,
                                                     const Credentials& credentials,
                                                     const Request& request,
                                                     const std::optional<Setting<Minutes>>& time) {
  const Partition& partition = site.partitions[credentials.partition];
  if (*partition.state != PartitionState::Up) return std::nullopt;
  const JobSize size = size_of(request);
  if (auto fault = check_totals(site, credentials.partition, size)) return fault;

  static const Qos kNoFlags;
  const Qos& qos = credentials.qos == kNone ? kNoFlags : site.accounting.qos[credentials.qos];
  const char* const bad_count = "Node count specification invalid";
  // Where the job is not refused for it, a range that reaches MinNodes is raised to it.
  const bool enforced = *site.enforce.partition_limits != EnforcePartLimits::No;
  const auto& least = enforced ? size.min_nodes : size.max_nodes;
  if (least && *least < *partition.min_nodes && !*qos.partition_min_nodes) {
    return size_fault(bad_count, "PartitionNodeLimit", {partition.min_nodes.origin});
  }
  if (std::max(size.min_nodes.value_or(1), size.max_nodes.value_or(1)) > *partition.max_nodes &&
      !*qos.partition_max_nodes) {
    return size_fault(bad_count, "PartitionNodeLimit", {partition.max_nodes.origin});
  }
  if (time && **time > *partition.max_time && !*qos.partition_time_limit) {
    return size_fault("Requested time limit is invalid (missing or exceeds some limit)",
                      "PartitionTimeLimit", {partition.max_time.origin, time->origin});
  }
  return std::nullopt;
}

std::optional<PartitionFault> check_partition_lists(const Site& site,
                                                    const Credentials& credentials,
                                                    const Request& request) {
  const Partition& partition = site.partitions[credentials.partition];
  const Accounting& accounting = site.accounting;
  const bool by_name = credentials.association == kNone && has_database(site) &&
                       !accounting.associations_known && !request.account.empty();
  if (by_name ? !allows_account_name(site, credentials.partition, request.account)
              : !allows_account(site, credentials.partition, credentials.association)) {
    std::string account = by_name ? request.account : "";
    if (credentials.association != kNone)
      account = accounting.associations[credentials.association].account;
    const auto& list =
        partition.allow_accounts->empty() ? partition.deny_accounts : partition.allow_accounts;
    return PartitionFault{
        obstacle("SUB-6", "Invalid account or account/partition combination specified",
                 {list.origin}),
        has(site.release, Behaviour::AccountListReasonIsAWord)
            ? "PartitionConfig"
            : list_sentence("account", partition, *partition.allow_accounts,
                            *partition.deny_accounts, account)};
  }
  if (allows_qos(site, credentials.partition, credentials.qos)) return std::nullopt;
  const auto& list = partition.allow_qos->empty() ? partition.deny_qos : partition.allow_qos;
  const Origin chosen_by =
      request.qos.empty() ? default_qos(site, credentials.association).origin : nullptr;
  return PartitionFault{
      obstacle("SUB-6", "Invalid qos specification", {list.origin, chosen_by}),
      list_sentence("QOS", partition, *partition.allow_qos, *partition.deny_qos,
                    credentials.qos == kNone ? "" : accounting.qos[credentials.qos].name)};
}

}  // namespace sverify

#include "policies/never_runs/remedies.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "encoder/job_limits.h"
#include "model/duration.h"
#include "policies/edits.h"
#include "policies/never_runs/flagless.h"
#include "policies/never_runs/oversized.h"

namespace sverify {
namespace {

using Scope = Edit::Scope;

// Those whose job without flags fails for this cause.
std::vector<const Submitter*> afflicted(const Inquiry& inquiry, const std::string& cause) {
  std::vector<const Submitter*> found = inquiry.population.kinds();
  std::erase_if(found, [&](const Submitter* who) {
    const std::optional<Cause> fault = flagless_fault(inquiry.site, *who);
    return !fault || fault->id != cause;
  });
  return found;
}

Remedy deny_on_limit(const Inquiry& inquiry) {
  const Site& site = inquiry.site;
  std::set<QosId> lenient;
  for (const Submitter* who : inquiry.population.kinds()) {
    if (!who->limits.empty() && !denies_on_limit(site, who->credentials))
      lenient.insert(qos_order(site, who->credentials)[0]);
  }
  lenient.erase(kNone);
  Remedy remedy{"add Flags=DenyOnLimit to each QOS whose jobs have limits",
                "such a job is refused, and no longer waits for its limit to be raised"};
  for (const QosId qos : lenient)
    remedy.edits.push_back({Scope::Qos, site.accounting.qos[qos].name, "Flags+", "DenyOnLimit"});
  return remedy;
}

Remedy shorter_default(const Inquiry& inquiry) {
  std::map<PartitionId, Minutes> times;
  for (const Submitter* who : afflicted(inquiry, kDefaultTime)) {
    if (!who->request.qos.empty()) continue;
    Minutes& time = times.try_emplace(who->credentials.partition, kUnlimited).first->second;
    time = std::min(time, *who->longest);
  }
  Remedy remedy{"set a DefaultTime that is within every limit",
                "a job that needs longer must give -t"};
  for (const auto& [partition, time] : times) {
    const std::string value = slurm_time((time < kUnlimited ? time : 60) * kMinute);
    remedy.edits.push_back(
        {Scope::Partition, inquiry.site.partitions[partition].name, "DefaultTime", value});
    if (times.size() == 1) remedy.summary = "set DefaultTime=" + value;
  }
  return remedy;
}

// The first QOS that the row was given and that the default partition admits.
std::string admitted_qos(const Site& site, const Association& row) {
  const PartitionId partition = site.default_partition();
  for (const std::string& name : *row.qos) {
    const QosId qos = site.accounting.find_qos(name);
    if (qos != kNone && (partition == kNone || allows_qos(site, partition, qos))) return name;
  }
  return {};
}

// Each edit goes as far up the tree as the same list of QOS reaches.
Remedy other_default_qos(const Site& site) {
  const std::vector<Association>& rows = site.accounting.associations;
  const PartitionId partition = site.default_partition();
  Remedy remedy{"make a QOS that they may use there their default",
                "their jobs get that QOS's limits and priority"};
  std::set<AssociationId> mended;
  for (AssociationId id = 0; id < static_cast<AssociationId>(rows.size()); ++id) {
    const QosId usual = *default_qos(site, id);
    const std::string qos = admitted_qos(site, rows[id]);
    if (rows[id].user.empty() || qos.empty() ||
        (may_use_qos(site, id, usual) &&
         (partition == kNone || allows_qos(site, partition, usual))))
      continue;
    AssociationId row = id;
    while (rows[row].default_qos->empty() && rows[row].parent != kNone &&
           *rows[rows[row].parent].qos == *rows[row].qos)
      row = rows[row].parent;
    if (rows[row].invented || !mended.insert(row).second) continue;
    remedy.edits.push_back(association_edit(rows[row], "DefaultQOS", qos));
  }
  if (remedy.edits.size() == 1) remedy.summary = "set DefaultQOS=" + *remedy.edits.front().value;
  return remedy;
}

// What the nodes really have is not in the files, so this is the least that lets defaults work.
Remedy declare_memory(const Site& site) {
  Remedy remedy{"set RealMemory on the node lines",
                "the patch has the least that fits the defaults; use what `slurmd -C` prints"};
  for (const NodeClass& node : site.node_classes) {
    if (node.real_memory.is_set()) continue;
    Megabytes needed = node.usable_cpus();
    for (const PartitionId partition : node.partitions) {
      const JobDefaults defaults = job_defaults(site, partition);
      needed = std::max({needed, node.usable_cpus() * *defaults.def_mem_per_cpu,
                         node.usable_cpus() * *defaults.def_mem_per_node});
    }
    remedy.edits.push_back(
        {Scope::Node, hostlist_of(site, node.nodes), "RealMemory", std::to_string(needed)});
  }
  return remedy;
}

// A limit in whole nodes is one that Slurm can test at submission.
Remedy limit_in_nodes(const Site& site, const Submitter& who, const EffectiveLimit& limit) {
  Count cpus = 1;
  for (const NodeClassId id : *site.partitions[who.credentials.partition].classes)
    cpus = std::max(cpus, site.node_classes[id].usable_cpus());
  const Count nodes = std::max<Count>(limit.value / cpus, 1);
  const std::string value =
      fmt::format("cpu={},node={}", std::max(limit.value, nodes * cpus), nodes);
  std::string cost = "it counts nodes wherever it applies";
  if (cpus > limit.value)
    cost += fmt::format(", and raises the cap from {} to {} CPUs", limit.value, cpus);
  return {fmt::format("state the limit in whole nodes: {}={}",
                      limit_name(limit.kind, limit.qos != kNone), value),
          cost,
          {limit_edit(site, limit, value)}};
}

std::vector<Remedy> whole_node_limits(const Site& site, const Submitter& who) {
  std::vector<Remedy> remedies;
  if (!demand_of(site, who.credentials, {}).takes_all_cpus) return remedies;
  for (const EffectiveLimit& limit : who.limits) {
    const Bound bound = bound_of(limit.kind);
    if (limit.tres == kCpu && (bound == Bound::JobSize || bound == Bound::PoolSize))
      remedies.push_back(limit_in_nodes(site, who, limit));
  }
  return remedies;
}

std::vector<Remedy> candidates(const Inquiry& inquiry, const Suspect& suspect) {
  const std::string& cause = suspect.cause.id;
  if (cause == kPartitionLimit) {
    return {{"set EnforcePartLimits=ALL",
             "a job that lists several partitions must suit them all",
             {{Scope::Global, "", "EnforcePartLimits", "ALL"}}}};
  }
  if (cause == kAccountingLimit) return {deny_on_limit(inquiry)};
  if (cause == kDefaultTime) return {shorter_default(inquiry)};
  if (cause == kDefaultQos) return {other_default_qos(inquiry.site)};
  if (cause == kDefaultSize) return {declare_memory(inquiry.site), memory_per_cpu(inquiry.site)};
  return whole_node_limits(inquiry.site, *suspect.parties.front());
}

}  // namespace

std::vector<Remedy> never_runs_remedies(const Inquiry& inquiry, const Suspect& suspect) {
  return with_edits(candidates(inquiry, suspect));
}

}  // namespace sverify

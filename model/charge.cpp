// What limits and fair-share are charged for (LIM-5).
#include <algorithm>

#include "model/demand.h"

namespace sverify {
namespace {

void add_named(const Site& site, const std::string& name, Count amount, TresVector& charge) {
  if (const TresId id = site.find_tres(name); id != kNone) charge[id] += amount;
}

void add_gres(const Site& site, const GresRequest& gres, TresVector& charge) {
  const std::string name = "gres/" + gres.name;
  add_named(site, name, gres.count, charge);
  if (!gres.type.empty()) add_named(site, name + ":" + gres.type, gres.count, charge);
}

Count billing(const Site& site, const Partition& partition, const TresVector& charge) {
  if (partition.billing_weights->empty()) return charge[kCpu];
  const bool gres_competes = *site.priority.billing_max_tres;
  const bool node_competes = gres_competes || *site.priority.billing_max_tres_gres;
  double largest = 0;
  double sum = 0;
  for (const TresWeight& weight : *partition.billing_weights) {
    const TresId id = site.find_tres(weight.tres);
    if (id == kNone || id == kBilling) continue;
    const double cost = static_cast<double>(charge[id]) * weight.weight;
    if (id < kBilling ? node_competes : gres_competes && weight.tres.starts_with("gres/")) {
      largest = std::max(largest, cost);
    } else {
      sum += cost;
    }
  }
  return static_cast<Count>(std::clamp(largest + sum, 0.0, static_cast<double>(kUnlimited)));
}

}  // namespace

TresVector node_charge(const Site& site, const NodeClass& /*node*/, const NodeDemand& share) {
  TresVector charge(site.tres->size());
  charge[kCpu] = share.cpus;
  charge[kMemory] = share.memory;
  charge[kNode] = 1;
  for (const GresRequest& gres : share.gres) add_gres(site, gres, charge);
  return charge;
}

TresVector job_charge(const Site& site, PartitionId partition, const Demand& demand,
                      TresVector nodes) {
  nodes.resize(site.tres->size());
  if (!demand.tracks_memory) nodes[kMemory] = 0;
  for (const LicenseRequest& license : demand.licenses) {
    add_named(site, "license/" + license.name, license.count, nodes);
  }
  nodes[kBilling] = billing(site, site.partitions[partition], nodes);
  return nodes;
}

TresVector total_tres(const Site& site, PartitionId partition) {
  TresVector total(site.tres->size());
  for (std::size_t id = 0; id < site.node_classes.size(); ++id) {
    const NodeClass& node = site.node_classes[id];
    if (partition != kNone && !site.in_partition(static_cast<NodeClassId>(id), partition)) continue;
    total[kCpu] += node.size() * node.usable_cpus();
    total[kMemory] += node.size() * *node.real_memory;
    total[kNode] += node.size();
    for (const Gres& gres : node.gres) {
      add_gres(site, {gres.name, gres.type, node.size() * gres.count}, total);
    }
  }
  for (const License& license : site.licenses) {
    add_named(site, "license/" + license.name, license.count, total);
  }
  total[kBilling] =
      partition == kNone ? total[kCpu] : billing(site, site.partitions[partition], total);
  return total;
}

}  // namespace sverify

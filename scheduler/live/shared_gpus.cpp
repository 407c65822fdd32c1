#include "scheduler/live/shared_gpus.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "model/gres.h"
#include "model/job_size.h"

namespace sverify {
namespace {

bool is_part(const GresRequest& gres) { return shares_a_gpu(gres.name); }

// A snapshot shows only a node's total, so its GPUs are taken to be split alike.
Count parts_of_a_gpu(const NodeClass& node, const std::string& name) {
  return node.gres_count(name) / std::max<Count>(node.gres_count("gpu"), 1);
}

bool splits_gpus(const Site& site) {
  return std::ranges::any_of(site.node_classes, [](const NodeClass& node) {
    return node.gres_count("shard") + node.gres_count("mps") > 0;
  });
}

bool spreads_parts(const Site& site) {
  return std::ranges::any_of(site.not_modelled, [](const NotModelled& entry) {
    return entry.at.text.find("MULTIPLE_SHARING_GRES_PJ") != std::string::npos;
  });
}

std::string type_of_gpu(const NodeClass& node, Count index) {
  for (const Gres& device : node.gres) {
    if (device.name != "gpu") continue;
    if (index < device.count) return device.type;
    index -= device.count;
  }
  return {};
}

struct Tenant {
  Seconds end = kNever;
  NodeShare* share = nullptr;
  Count gpu = kNone;  // if the snapshot does not show which

  GresRequest& part() const { return *std::ranges::find_if(share->gres, is_part); }
};

// The job after whose end the GPU has `wanted` parts free holds all that is in the way till then.
void hold_scraps(const std::vector<Tenant>& tenants, Count each, Count wanted) {
  Count free = each;
  for (const Tenant& tenant : tenants) free -= tenant.part().count;
  if (free >= wanted || free < 0) return;
  for (const Tenant& tenant : tenants) {
    free += std::exchange(tenant.part().count, 0);
    if (free < wanted && &tenant != &tenants.back()) continue;
    tenant.part().count = free;
    return;
  }
}

// `tenants` ascend by their ends.
void hold_on_node(const NodeClass& node, const LiveNode& live, const std::vector<Tenant>& tenants,
                  const GresRequest* wanted, NodeShare& total) {
  const std::string name = tenants.front().part().name;
  const Count each = std::max<Count>(parts_of_a_gpu(node, name), 1);
  std::set<Count> gpus(live.shared_gpus.begin(), live.shared_gpus.end());
  Count parts = 0;
  for (const Tenant& tenant : tenants) {
    if (tenant.gpu != kNone) gpus.insert(tenant.gpu);
    parts += tenant.part().count;
  }
  // Where none is named, Slurm's default of filling one GPU after another stands in.
  const Count most = node.gres_count("gpu") - gpu_count(total.gres);
  const Count unnamed = gpus.empty() ? std::min(ceil_div(parts, each), most) : 0;
  const auto hold = [&](const Tenant& last, const GresRequest& whole) {
    if (!live.keeps_shared_gpus) return;
    add_gres(last.share->gres, whole);
    add_gres(total.gres, whole);
  };
  const std::string type = type_of_gpu(node, 0);
  const bool one_type = node.gres_count("gpu", type) == node.gres_count("gpu");
  if (unnamed > 0) hold(tenants.back(), {"gpu", one_type ? type : "", unnamed});
  for (const Count gpu : gpus) {
    std::vector<Tenant> here;
    std::ranges::copy_if(tenants, std::back_inserter(here),
                         [&](const Tenant& tenant) { return tenant.gpu == gpu; });
    if (wanted != nullptr && wanted->name == name) hold_scraps(here, each, wanted->count);
    hold(here.empty() ? tenants.back() : here.back(), {"gpu", type_of_gpu(node, gpu), 1});
  }
}

void hold_parts_of_whole_gpus(const Site& site, NodeShare& share) {
  const Count gpus = gpu_count(share.gres);
  for (const char* name : {"shard", "mps"}) {
    const Count parts = gpus * parts_of_a_gpu(site.class_of(share.node), name);
    if (parts > 0) share.gres.push_back({name, "", parts});
  }
}

}  // namespace

void hold_shared_gpus(const Cluster& cluster, const Request* asked, NodeUse& use) {
  const Site& site = cluster.site;
  if (!splits_gpus(site)) return;
  std::map<NodeId, std::vector<Tenant>> by_node;
  for (std::size_t index = 0; index < use.by_job.size(); ++index) {
    const LiveJob& job = cluster.state.jobs[index];
    for (NodeShare& share : use.by_job[index]) {
      if (job.phase == JobPhase::Completing || std::ranges::none_of(share.gres, is_part)) continue;
      const auto shown = std::ranges::find(job.shared_gpus, share.node, &SharedGpu::node);
      by_node[share.node].push_back(
          {job.end, &share, shown == job.shared_gpus.end() ? kNone : shown->index});
    }
  }
  for (NodeShare& share : use.unexplained) {
    if (std::ranges::any_of(share.gres, is_part)) by_node[share.node].push_back({kNever, &share});
  }
  for (std::vector<NodeShare>& shares : use.by_job) {
    for (NodeShare& share : shares) hold_parts_of_whole_gpus(site, share);
  }
  for (NodeShare& share : use.unexplained) hold_parts_of_whole_gpus(site, share);
  const GresRequest* wanted = nullptr;
  if (asked != nullptr && !spreads_parts(site)) {
    const auto found = std::ranges::find_if(asked->gres, is_part);
    if (found != asked->gres.end()) wanted = &*found;
  }
  for (auto& [node, tenants] : by_node) {
    std::ranges::stable_sort(tenants, {}, &Tenant::end);
    hold_on_node(site.class_of(node), cluster.state.nodes[node], tenants, wanted,
                 use.by_node[node]);
  }
}

bool outgrows_one_gpu(const Site& site, const Demand& demand) {
  const auto wanted = std::ranges::find_if(demand.gres, is_part);
  return wanted != demand.gres.end() && !spreads_parts(site) &&
         std::ranges::all_of(demand.classes, [&](NodeClassId id) {
           const NodeClass& node = site.node_classes[id];
           return wanted->count > ceil_div(node.gres_count(wanted->name),
                                           std::max<Count>(node.gres_count("gpu"), 1));
         });
}

}  // namespace sverify

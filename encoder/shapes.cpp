#include "encoder/shapes.h"

#include <algorithm>
#include <string_view>

#include "model/gres.h"

namespace sverify {
namespace {

constexpr std::string_view kGresPrefix = "gres/";

// Asks for this much of a TRES on each node, if flags can.
void ask_for(Request& request, const std::string& tres, Count amount) {
  if (tres == "cpu") request.cpus_per_task = amount;
  if (tres == "mem") request.mem = amount;
  if (!tres.starts_with(kGresPrefix)) return;
  const std::string device = tres.substr(kGresPrefix.size());
  const std::size_t colon = device.find(':');
  const std::string type = colon == std::string::npos ? "" : device.substr(colon + 1);
  request.gres = {{device.substr(0, colon), type, amount}};
}

Count capacity(const NodeClass& node, const std::string& tres) {
  if (tres == "cpu") return node.usable_cpus();
  if (tres == "mem") return node.usable_memory();
  Request probe;
  ask_for(probe, tres, 1);
  return probe.gres.empty() ? 0 : node.gres_count(probe.gres[0].name, probe.gres[0].type);
}

// The least that the submitter's limits let it ask for.
Request smallest_request(const Site& site, const Submitter& who) {
  Request request = who.request;
  for (const EffectiveLimit& limit : who.limits) {
    if (limit.kind == LimitKind::MinTresPerJob && limit.value > (limit.tres == kCpu ? 1 : 0))
      ask_for(request, (*site.tres)[limit.tres], limit.value);
  }
  return request;
}

std::vector<Request> requests_for(const Site& site, const Submitter& who, const NodeClass& node) {
  const Request plain = smallest_request(site, who);
  std::vector<Request> requests = {plain};
  const auto add = [&](const std::string& tres, Count amount) {
    if (amount < 1 || amount > capacity(node, tres)) return;
    requests.push_back(plain);
    ask_for(requests.back(), tres, amount);
  };

  const Partition& partition = site.partitions[who.credentials.partition];
  const Count cpus = std::min(node.usable_cpus(), *partition.max_cpus_per_node);
  if (cpus > 1) add("cpu", cpus);
  requests.push_back(plain);
  requests.back().exclusive = Exclusive::Node;
  if (cpus > 3) add("cpu", cpus / 2);
  for (const EffectiveLimit& limit : who.limits) {
    if (limit.tres == kNone || limit.kind == LimitKind::MinTresPerJob) continue;
    const std::string& tres = (*site.tres)[limit.tres];
    add(tres, std::min(limit.value, capacity(node, tres)));
    if (limit.tres != kCpu && limit.tres != kMemory) add(tres, 1);
  }
  return requests;
}

// Slurm gives a job the shares of one GPU only, and the reference scheduler pools them.
bool spans_gpus(const Demand& demand, const NodeClass& node) {
  return std::ranges::any_of(demand.gres, [&](const GresRequest& gres) {
    return shares_a_gpu(gres.name) &&
           gres.count * node.gres_count("gpu") > node.gres_count(gres.name);
  });
}

bool same_effect(const Share& first, const Share& second) {
  return first.cores == second.cores && first.memory == second.memory &&
         first.gpus == second.gpus && first.charge == second.charge;
}

}  // namespace

std::optional<Shape> shape_of(const Site& site, const Submitter& who, Request request) {
  Request probe = request;
  probe.time = 1;
  const Count fewest = *site.partitions[who.credentials.partition].min_nodes;
  if (fewest > 1) probe.min_nodes = probe.max_nodes = fewest;
  for (const EffectiveLimit& limit : who.limits) {
    if (limit.kind == LimitKind::MinTresPerJob && limit.tres == kNode && limit.value > fewest)
      probe.min_nodes = probe.max_nodes = limit.value;
  }
  Submission submission = submit(site, who.user, probe);
  if (submission.refusal || submission.entries.front().barred) return std::nullopt;
  return Shape{std::move(request), std::move(submission.entries.front().demand)};
}

std::optional<Share> share_of(const Site& site, const Submitter& who, const Shape& shape,
                              NodeClassId node_class) {
  const Demand& demand = shape.demand;
  if (!std::binary_search(demand.classes.begin(), demand.classes.end(), node_class))
    return std::nullopt;
  const NodeClass& node = site.node_classes[node_class];
  if (spans_gpus(demand, node)) return std::nullopt;
  const PartitionId partition = who.credentials.partition;
  const std::optional<NodeDemand> one =
      share_on(site, partition, demand, node, demand.min_cpus_per_node);
  if (!one) return std::nullopt;

  Share share{one->cores * shape.copies, one->cpus * shape.copies,
              demand.tracks_memory ? one->memory * shape.copies : 0};
  for (const GresRequest& gres : one->gres) {
    if (gres.name == "gpu") share.gpus += gres.count * shape.copies;
  }
  share.charge = job_charge(site, partition, demand, node_charge(site, node, *one));
  for (Count& amount : share.charge) amount *= shape.copies;
  share.charge[kNode] = 1;
  return share;
}

std::vector<Shape> shapes_for(const Site& site, const Submitter& who, NodeClassId node_class,
                              const std::vector<std::function<void(Request&)>>& extra) {
  const NodeClass& node = site.node_classes[node_class];
  std::vector<Shape> shapes;
  std::vector<Share> shares;
  // Gives the share that the request would take, whether or not it is new to the menu.
  const auto add = [&](const Request& request) {
    const std::optional<Shape> shape = shape_of(site, who, request);
    std::optional<Share> share = shape ? share_of(site, who, *shape, node_class) : std::nullopt;
    const auto known = [&](const Share& other) { return same_effect(*share, other); };
    if (share && (request.oversubscribe || std::none_of(shares.begin(), shares.end(), known))) {
      shapes.push_back(*shape);
      shares.push_back(*share);
    }
    return share;
  };

  std::vector<Request> requests = requests_for(site, who, node);
  for (const auto& change : extra) {
    requests.push_back(requests.front());
    change(requests.back());
  }
  for (Request& request : requests) {
    const std::optional<Share> share = add(request);
    // A default that takes all memory, or too much, hides what the CPUs alone would allow (DEM-5).
    const bool memory_decides =
        !share || (share->memory == node.usable_memory() && share->cores < node.usable_cores());
    if (request.mem || !memory_decides) continue;
    request.mem = std::clamp<Megabytes>(node.usable_memory() / node.usable_cpus() / 2, 1, 1000);
    add(request);
  }
  return shapes;
}

}  // namespace sverify

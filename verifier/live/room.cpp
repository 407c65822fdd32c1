#include "verifier/live/room.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "model/demand.h"
#include "model/job_size.h"
#include "model/node_use.h"
#include "scheduler/live/shared_gpus.h"

namespace sverify {
namespace {

// Less than this is of no use to any job: a hundredth of the node's memory, up to 1G.
Megabytes least_useful_memory(const NodeClass& node) {
  return std::clamp<Megabytes>(node.usable_memory() / 100, 1, 1024);
}

// The least default of the node's partitions.
Megabytes memory_for_a_cpu(const Site& site, const NodeClass& node) {
  Megabytes least = kUnlimited;
  for (const PartitionId id : node.partitions) {
    const Megabytes usual = *job_defaults(site, id).def_mem_per_cpu;
    if (usual > 0) least = std::min(least, usual);
  }
  return least != kUnlimited ? least : least_useful_memory(node);
}

// SEL-5: a further job can then run on cores that are allocated.
bool shares_cores(const Site& site, const NodeClass& node) {
  return std::ranges::any_of(node.partitions, [&](PartitionId id) {
    const OverSubscribe& sharing = *site.partitions[id].over_subscribe;
    return sharing.mode == OverSubscribe::Mode::Force && sharing.rows > 1;
  });
}

std::vector<GresRequest> free_gpus_of(const NodeClass& node, const std::vector<GresRequest>& used) {
  std::vector<GresRequest> free;
  for (const Gres& device : node.gres) {
    const auto same = [&](const GresRequest& entry) { return entry.type == device.type; };
    if (device.name == "gpu" && std::none_of(free.begin(), free.end(), same))
      free.push_back({"gpu", device.type, node.gres_count("gpu", device.type)});
  }
  for (const GresRequest& taken : used) {
    if (taken.name != "gpu") continue;
    if (taken.type.empty() && free.size() > 1) return {};
    for (GresRequest& entry : free) {
      if (free.size() == 1 || entry.type == taken.type) entry.count -= taken.count;
    }
  }
  std::erase_if(free, [](const GresRequest& entry) { return entry.count <= 0; });
  return free;
}

NodeRoom room_on(const Site& site, const NodeClass& node, const LiveNode& live,
                 const NodeShare& used) {
  NodeRoom room{.total = {node.usable_cpus(), node.usable_memory(), node.gres_count("gpu")}};
  room.free = {std::max<Count>(room.total.cpus - used.cpus, 0),
               std::max<Megabytes>(room.total.memory - used.memory, 0),
               std::max<Count>(room.total.gpus - gpu_count(used.gres), 0)};
  room.free_gpus = free_gpus_of(node, used.gres);
  const bool whole_nodes = *site.select.type == SelectType::Linear;
  const bool counts_memory = *site.select.tracks_memory && used.memory > 0;
  const bool is_out_of_memory =
      counts_memory &&
      room.free.memory < std::min(least_useful_memory(node), memory_for_a_cpu(site, node));
  if (!*node.available) {
    room.lack = Lack::Down;
    room.note = live.reason;
  } else if (!live.owner.empty()) {
    room.lack = Lack::Owned;
    room.note = live.owner;
  } else if (room.free.cpus == 0 || (whole_nodes && used.cpus > 0)) {
    room.lack = Lack::Cpus;
    if (shares_cores(site, node) && !is_out_of_memory) room.usable.gpus = room.free.gpus;
  } else if (is_out_of_memory) {
    room.lack = Lack::Memory;
  } else {
    room.usable = room.free;
    if (counts_memory)
      room.usable.cpus =
          std::clamp<Count>(room.free.memory / memory_for_a_cpu(site, node), 1, room.free.cpus);
  }
  return room;
}

// Of the CPUs that a reservation has on a node, those that none of its jobs holds.
Count idle_cpus(const LiveState& state, const NodeUse& use, const std::string& reservation,
                const NodeShare& part) {
  Count idle = part.cpus;
  for (std::size_t index = 0; index < state.jobs.size(); ++index) {
    if (state.jobs[index].request.reservation != reservation) continue;
    for (const NodeShare& share : use.by_job[index])
      idle -= share.node == part.node ? share.cpus : 0;
  }
  return std::max<Count>(idle, 0);
}

void close_reserved_nodes(const Cluster& cluster, const NodeUse& use, Room& room) {
  const auto close = [&](NodeRoom& node, const std::string& name) {
    if (node.lack == Lack::Down || node.lack == Lack::Reserved) return;
    node.lack = Lack::Reserved;
    node.note = name;
    node.usable = {};
  };
  std::map<NodeId, Count> reserved;  // CPUs
  for (const Reservation& reservation : cluster.site.reservations) {
    if (reservation.start > 0 || reservation.end <= 0) continue;
    const auto& all = cluster.state.reservations;
    const auto live = std::ranges::find(all, reservation.name, &LiveReservation::name);
    const std::vector<NodeShare> parts = live == all.end() ? std::vector<NodeShare>() : live->parts;
    for (const NodeId id : reservation.nodes) {
      if (!std::ranges::binary_search(parts, id, {}, &NodeShare::node))
        close(room.nodes[id], reservation.name);
    }
    for (const NodeShare& part : parts) {
      NodeRoom& node = room.nodes[part.node];
      const Count idle = idle_cpus(cluster.state, use, reservation.name, part);
      if (node.lack != Lack::None || idle == 0) continue;
      reserved[part.node] += idle;
      node.usable.cpus = std::min(node.usable.cpus, node.free.cpus - reserved[part.node]);
      node.note = reservation.name;
      if (node.usable.cpus <= 0) close(node, reservation.name);
    }
  }
}

// A node's state shows that it is reserved now, though not for whom or for how long.
void reserve_flagged_nodes(Cluster& cluster) {
  if (!cluster.state.lacks(Unseen::Topic::Reservations)) return;
  Reservation unseen{.name = "(not shown)", .start = -1, .end = kYear};
  for (NodeId id = 0; id < std::ssize(cluster.state.nodes); ++id) {
    const LiveNode& node = cluster.state.nodes[id];
    if (node.is("RESERVED") || node.is("MAINTENANCE") || node.is("MAINT"))
      unseen.nodes.push_back(id);
  }
  if (!unseen.nodes.empty()) cluster.site.reservations.push_back(std::move(unseen));
}

// Where a busy node does not show its GRES in use, no job may count on them.
bool take_unseen_devices(Cluster& cluster) {
  bool took = false;
  for (NodeId id = 0; id < std::ssize(cluster.state.nodes); ++id) {
    LiveNode& node = cluster.state.nodes[id];
    if (node.gres_known) continue;
    node.gres.clear();
    for (const Gres& device : cluster.site.class_of(id).gres) {
      if (!device.no_consume) node.gres.push_back({device.name, device.type, device.count});
    }
    took = true;
  }
  return took;
}

// SEL-12: up to 22.05, slurmd picks the cores of CoreSpecCount, and only under task/cgroup. Until
// it names them Slurm gives them to jobs, yet shows no more of a node as allocated than the rest.
void give_out_unnamed_cores(Cluster& cluster) {
  constexpr int kLastRelease = 2205;
  LiveState& state = cluster.state;
  const auto withholds = [&](NodeId id) { return state.nodes[id].withholds_cores; };
  if (cluster.site.release.number > kLastRelease) return;
  std::vector<Count> held(state.nodes.size());
  for (const LiveJob& job : state.jobs) {
    for (const NodeShare& share : job.shares)
      held[share.node] += job.phase == JobPhase::Running ? share.cpus : 0;
  }
  for (NodeClass& shape : cluster.site.node_classes) {
    if (std::ranges::any_of(shape.nodes, withholds)) continue;
    const Count most_shown = shape.usable_cpus();
    shape.withheld_cores.value = 0;
    const bool is_exact = lists_all_jobs(state) && !state.lacks(Unseen::Topic::Placement);
    for (const NodeId id : shape.nodes) {
      Count& cpus = state.nodes[id].cpus;
      if (cpus >= most_shown) cpus = is_exact ? std::max(cpus, held[id]) : shape.usable_cpus();
    }
  }
}

// Old releases do not show a node's partitions.
void add_partition_of_all(Site& site) {
  Partition all{.name = "all", .is_default = {true}};
  for (NodeClass& node : site.node_classes) {
    all.classes.value.push_back(static_cast<NodeClassId>(all.classes->size()));
    node.partitions = {0};
  }
  site.partitions.push_back(std::move(all));
}

}  // namespace

Amounts& Amounts::operator+=(const Amounts& more) {
  cpus += more.cpus;
  memory += more.memory;
  gpus += more.gpus;
  return *this;
}

Room room_of(const Cluster& cluster, JobId job) {
  const Site& site = cluster.site;
  const LiveState& state = cluster.state;
  NodeUse use = node_use(cluster);
  const bool complete = lists_all_jobs(state);
  Room room;
  if (complete) room.unheld = use.unexplained;
  hold_shared_gpus(cluster, nullptr, use);
  room.nodes.reserve(use.by_node.size());
  for (const NodeShare& used : use.by_node) {
    const LiveNode& live = state.nodes[used.node];
    NodeRoom& node = room.nodes.emplace_back(room_on(site, site.class_of(used.node), live, used));
    node.gpus_known = live.gres_known || complete || used.cpus == 0 || node.total.gpus == 0;
  }
  close_reserved_nodes(cluster, use, room);
  for (JobId id = 0; id < std::ssize(state.jobs); ++id) {
    const std::vector<NodeShare>& shares = use.by_job[id];
    const auto strands = [&](const NodeShare& share) {
      return room.nodes[share.node].stranded_gpus() > 0;
    };
    if (std::any_of(shares.begin(), shares.end(), strands)) room.stranders.push_back(id);
  }

  if (job != kNone) room.answer = answer_job(cluster, job);
  if (job == kNone) room.queue = prospects_of(cluster, kNone, {});
  for (const Booking& booking : (room.answer ? room.answer->prospects : room.queue).bookings) {
    for (const NodeId id : booking.nodes) {
      NodeRoom& node = room.nodes[id];
      if (booking.from >= node.planned_from) continue;
      node.planned_for = booking.job;
      node.planned_from = booking.from;
    }
  }
  return room;
}

void fill_gaps(Cluster& cluster) {
  reserve_flagged_nodes(cluster);
  give_out_unnamed_cores(cluster);
  // Slurm's own default, all of a node's memory, would put memory in every such job's way.
  if (cluster.state.lacks(Unseen::Topic::Configuration)) {
    for (LiveJob& job : cluster.state.jobs) {
      Request& request = job.request;
      if (!job.demand_known && !request.mem && !request.mem_per_cpu && !request.mem_per_gpu)
        request.mem = 1;
    }
  }
  if (cluster.site.partitions.empty()) add_partition_of_all(cluster.site);
}

JobId propose(Cluster& cluster, const std::string& user, Request request,
              std::vector<std::string>& assumed) {
  const Site& site = cluster.site;
  LiveState& state = cluster.state;
  if (request.partitions.empty() && site.default_partition() == kNone &&
      state.lacks(Unseen::Topic::Partitions)) {
    for (const Partition& partition : site.partitions) request.partitions.push_back(partition.name);
    assumed.emplace_back("the default partition is not known, so the job may use any");
  }
  const bool has_default =
      *site.defaults.def_mem_per_cpu > 0 || *site.defaults.def_mem_per_node > 0 ||
      std::any_of(site.partitions.begin(), site.partitions.end(), [](const Partition& one) {
        return *one.defaults.def_mem_per_cpu > 0 || *one.defaults.def_mem_per_node > 0;
      });
  if (state.lacks(Unseen::Topic::Configuration) && !has_default && !request.mem &&
      !request.mem_per_cpu && !request.mem_per_gpu) {
    request.mem = 1;
    assumed.emplace_back(
        "the default memory is not known, so the job needs next to none: add --mem");
  }
  const auto is_unlisted = [&](const LicenseRequest& one) {
    return site.find_license(one.name) == kNone;
  };
  if (state.lacks(Unseen::Topic::Configuration) && state.licenses.empty() &&
      std::erase_if(request.licenses, is_unlisted) > 0)
    assumed.emplace_back("the licences are not known, so the job finds them free");
  if (state.lacks(Unseen::Topic::Reservations) && !request.reservation.empty() &&
      std::ranges::count(site.reservations, request.reservation, &Reservation::name) == 0) {
    assumed.push_back(fmt::format("reservation {} is not known, so the job runs outside it",
                                  std::exchange(request.reservation, {})));
  }
  for (const LiveReservation& own : state.reservations) {
    const auto is_inside = [&](const LiveJob& job) {
      return job.user == user && job.request.reservation == own.name;
    };
    if (own.name != request.reservation || own.groups.empty() || !site.groups.empty() ||
        std::ranges::any_of(state.jobs, is_inside)) {
      continue;
    }
    assumed.push_back(fmt::format("reservation {} is only for group {}, and the user is a member",
                                  own.name, fmt::join(own.groups, " or ")));
  }
  const bool wants_gres = !request.gres.empty() || request.gpus || request.gpus_per_task;
  if (wants_gres && !lists_all_jobs(state) && take_unseen_devices(cluster))
    assumed.emplace_back("where a busy node does not show its GPUs in use, all count as taken");
  LiveJob job{.user = user, .request = std::move(request)};
  job.request.command = Command::Sbatch;
  for (const Dependency& dependency : std::exchange(job.request.dependencies, {})) {
    const std::string id = dependency.kind == "singleton" ? "" : std::to_string(dependency.job);
    const JobId other = state.find_job(id);
    if (other == kNone) {
      if (!id.empty())
        assumed.push_back(fmt::format("job {} is not listed, so it is not waited for", id));
      continue;
    }
    const LiveJob& awaited = state.jobs[other];
    const bool over = awaited.phase == JobPhase::Ended;
    const bool failed = over && dependency.kind != "after" && dependency.kind != "afterany" &&
                        (awaited.state == "COMPLETED") == (dependency.kind == "afternotok");
    const bool met =
        dependency.kind == "after" ? awaited.phase != JobPhase::Pending : over && !failed;
    if (!met) job.dependencies.push_back({dependency.kind, id, failed});
  }
  state.jobs.push_back(std::move(job));
  return static_cast<JobId>(state.jobs.size()) - 1;
}

}  // namespace sverify

#include "encoder/moab/arena.h"

#include <algorithm>
#include <map>

namespace sverify::moab {
namespace {

constexpr Minutes kLongestShown = 30 * kDay / kMinute;
constexpr std::size_t kMostSizes = 2;

}  // namespace

std::vector<Arena> arenas_for(const Site& site, const std::vector<const Submitter*>& parties) {
  std::map<Count, std::vector<NodeId>> by_size;
  for (NodeClassId id = 0; id < std::ssize(site.node_classes); ++id) {
    const NodeClass& node = site.node_classes[id];
    const bool common = std::ranges::all_of(parties, [&](const Submitter* who) {
      return site.in_partition(id, who->credentials.partition);
    });
    if (common && *node.available)
      std::ranges::copy(node.nodes, std::back_inserter(by_size[node.usable_cpus()]));
  }
  if (by_size.empty()) return {};
  std::vector<Arena> arenas;
  for (auto& [cpus, nodes] : by_size) {
    std::ranges::sort(nodes);
    arenas.push_back({.cpus = cpus});
    for (Arena& arena : arenas) arena.nodes.insert(arena.nodes.end(), nodes.begin(), nodes.end());
  }
  const Arena one_node{{arenas.back().nodes.front()}, arenas.back().cpus, true};
  std::ranges::stable_sort(arenas, std::greater(),
                           [](const Arena& arena) { return arena.units() * arena.cpus; });
  arenas.resize(std::min(arenas.size(), kMostSizes));
  if (one_node.cpus > 1 && *site.moab->node_access == NodeAccess::Shared)
    arenas.push_back(one_node);
  return arenas;
}

Stage::Stage(const Site& site, Arena chosen, Solver& solver)
    : site(site),
      arena(std::move(chosen)),
      solver(solver),
      capacity(arena.by_processor ? Term(arena.cpus) : solver.integer("nodes", 1, arena.units())) {
  solver.prefer(capacity == arena.units());
}

Actor Stage::accepted_job(const std::string& name, const Submitter& who) const {
  const Actor actor{
      &who, solver.integer(name + ".size", 1, arena.units()),
      solver.integer(name + ".time_limit", 1, std::clamp<Minutes>(*who.longest, 1, kLongestShown))};
  const Partition& queue = site.partitions[who.credentials.partition];
  solver.require(
      actor.size <= capacity && nodes_of(actor) >= *queue.min_nodes &&
      nodes_of(actor) <= *queue.max_nodes &&
      procs_of(actor) <=
          *credential_of(site, who.credentials, CredentialKind::Class).max_procs_per_job);
  return actor;
}

Actor Stage::add(const std::string& name, const Submitter& who, Count copies) const {
  Actor actor = accepted_job(name, who);
  actor.copies = copies;
  solver.require(nodes_of(actor) <= who.widest);
  for (const EffectiveLimit& limit : who.limits)
    solver.require(charge(actor, limit) <= limit.value);
  if (*site.moab->priority.rejects_negative) solver.require(priority_of(actor) >= 0);
  return actor;
}

Term Stage::charge(const Actor& actor, const EffectiveLimit& limit) const {
  if (limit.tres == kNone) return 1;
  if (limit.tres == kMemory) return 0;
  return limit.tres == kNode ? nodes_of(actor) : procs_of(actor);
}

Term Stage::priority_of(const Actor& actor, const Term& minutes_queued) const {
  return priority(site, *actor.who,
                  {minutes_queued, procs_of(actor), nodes_of(actor), actor.time_limit});
}

std::vector<TraceJob> Stage::jobs_of(const Actor& actor, const std::string& name, Seconds at,
                                     Seconds runtime, std::optional<Count> first_unit) const {
  const Count size = solver.value(actor.size);
  TraceJob job{
      .at = at, .user = actor.who->user, .runtime = runtime, .request = actor.who->request};
  job.request.time = solver.value(actor.time_limit);
  job.request.min_nodes = job.request.max_nodes = arena.by_processor ? 1 : size;
  job.request.tasks_per_node = arena.by_processor ? size : arena.cpus;
  std::vector<TraceJob> jobs(actor.copies, job);
  for (Count copy = 0; copy < actor.copies; ++copy) {
    jobs[copy].name = actor.copies == 1 ? name : name + "-" + std::to_string(copy + 1);
    for (Count i = 0; first_unit && i < *job.request.min_nodes; ++i) {
      const Count unit = (*first_unit + copy * size + i) % std::ssize(arena.nodes);
      jobs[copy].request.nodelist.push_back(site.nodes->names[arena.nodes[unit]]);
    }
  }
  return jobs;
}

}  // namespace sverify::moab

#include "policies/venues.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "encoder/job_limits.h"
#include "model/stop.h"

namespace sverify {
namespace {

constexpr int kEnough = 4;

}  // namespace

std::string node_profile(const NodeClass& node) {
  std::string text = fmt::format("{} {} {} {} {} {} {}", node.usable_cores(), node.cpus_per_core(),
                                 node.sockets, node.cores_per_socket, *node.real_memory,
                                 node.usable_memory(), *node.restricted_cores_per_gpu);
  for (const Gres& gres : node.gres) {
    text += fmt::format("|{}:{}:{} {} {} {}", gres.name, gres.type, gres.count, gres.no_consume,
                        gres.is_explicit, gres.cores->size());
  }
  return text;
}

std::string rules_profile(const Site& site, PartitionId id) {
  const Partition& partition = site.partitions[id];
  const JobDefaults defaults = job_defaults(site, id);
  const Demand usual = demand_of(site, {.partition = id}, {});
  const Demand flagged = demand_of(site, {.partition = id}, {.oversubscribe = true});
  std::string text = fmt::format(
      "{} {} {} {} {} {} {} {} {} {} {} {} {}", *defaults.def_mem_per_cpu,
      *defaults.def_mem_per_node, *defaults.def_mem_per_gpu, *defaults.def_cpu_per_gpu,
      *defaults.max_mem_per_cpu, *defaults.max_mem_per_node, static_cast<int>(usual.unit),
      static_cast<int>(usual.sharing), usual.tracks_memory, usual.takes_all_cpus,
      *partition.max_cpus_per_node, *partition.max_cpus_per_socket,
      *defaults.def_mem_per_cpu + *defaults.def_mem_per_node > 0
          ? 0
          : first_node(site, partition)->usable_memory());
  text += fmt::format(" {} {} {} {}", site.release.number, static_cast<int>(*site.select.type),
                      *site.select.one_task_per_core, static_cast<int>(flagged.sharing));
  for (const TresWeight& weight : *partition.billing_weights)
    text += fmt::format("|{}={}", weight.tres, weight.weight);
  return text + "|";
}

std::vector<Venue> venues(const Inquiry& inquiry, const Profile& profile,
                          const NodeProfile& beyond_resources) {
  const Site& site = inquiry.site;
  std::vector<Venue> result;
  std::map<std::string, std::size_t> by_numbers;
  std::map<std::string, std::size_t> profiles;
  std::set<std::pair<PartitionId, std::size_t>> seen;
  std::set<std::pair<std::size_t, std::size_t>> seated;
  std::map<NodeClassId, std::size_t> venue_of;  // in the current partition
  PartitionId current = kNone;
  for (const Submitter* who : inquiry.population.kinds()) {
    stop_point();
    const std::string text = profile(*who);
    if (text.empty()) continue;
    const std::size_t number = profiles.try_emplace(text, profiles.size()).first->second;
    if (!seen.emplace(who->credentials.partition, number).second) continue;
    if (current != who->credentials.partition) {
      current = who->credentials.partition;
      venue_of.clear();
      const std::string rules = rules_profile(site, current);
      for (const NodeClassId id : *site.partitions[current].classes) {
        if (!*site.node_classes[id].available) continue;
        const std::string numbers = rules + node_profile(site.node_classes[id]) + "|" +
                                    (beyond_resources ? beyond_resources({who, id}) : "");
        venue_of[id] = by_numbers.try_emplace(numbers, by_numbers.size()).first->second;
      }
      result.resize(by_numbers.size());
    }
    for (const auto& [node_class, venue] : venue_of) {
      if (seated.emplace(venue, number).second) result[venue].push_back({who, node_class});
    }
  }
  return result;
}

std::string limits_profile(const Site& site, const Submitter& who) {
  std::string text = denies_on_limit(site, who.credentials) ? "denies" : "pends";
  for (const EffectiveLimit& limit : who.limits) {
    const Bound bound = bound_of(limit.kind);
    const bool counts_jobs = bound == Bound::RunningJobs || bound == Bound::SubmittedJobs;
    if (bound == Bound::Nothing || (counts_jobs && limit.value > 0)) continue;
    text += fmt::format("|{} {} {}", static_cast<int>(limit.kind), limit.tres, limit.value);
  }
  return text;
}

bool Failures::has_enough(int kind) const {
  const auto count = counts_.find(kind);
  return count != counts_.end() && count->second >= kEnough;
}

void Failures::find(Solver& solver, const std::string& name, std::vector<Obligation> obligations,
                    const Term& plain) {
  std::erase_if(obligations, [&](const Obligation& obligation) {
    return obligation.fails.is_false() || has_enough(obligation.kind);
  });
  while (!obligations.empty()) {
    Terms failures;
    for (const Obligation& obligation : obligations) failures.push_back(obligation.fails);
    if (solver.check(name, {any_of(failures)}) != Answer::Possible) return;
    if (!solver.holds(plain)) solver.check(name, {any_of(failures), plain});
    std::set<int> failed;
    for (const Obligation& obligation : obligations) {
      if (failed.contains(obligation.kind) || !solver.holds(obligation.fails)) continue;
      failed.insert(obligation.kind);
      ++counts_[obligation.kind];
      found.push_back(obligation);
    }
    std::erase_if(obligations,
                  [&](const Obligation& obligation) { return failed.contains(obligation.kind); });
  }
}

std::vector<Count> widths(Count fewest, Count most, Count edge) {
  std::set<Count> counts;
  for (Count count = fewest; count <= most; count *= 2) counts.insert({count, most});
  if (edge >= fewest && edge <= most) counts.insert(edge);
  return {counts.begin(), counts.end()};
}

NameList first_nodes(const Site& site, NodeClassId node_class, Count count) {
  const std::vector<NodeId>& nodes = site.node_classes[node_class].nodes;
  NameList names;
  for (Count i = 0; i < std::min(count, site.node_classes[node_class].size()); ++i)
    names.push_back(site.nodes->names[nodes[i]]);
  return names;
}

bool accounting_is_complete(const Site& given) {
  const Accounting& accounting = given.accounting;
  return accounting.associations_known && accounting.qos_known && accounting.unknown_values.empty();
}

}  // namespace sverify

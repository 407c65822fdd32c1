#include "verifier/queue/effects.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "verifier/queue/parts.h"

namespace sverify {
namespace queue {
namespace {

// A slurm.conf without accounting data leaves the database as it is.
void lend_accounting(const Accounting& from, Accounting& to) {
  if (from.associations_known && !to.associations_known) {
    to.associations = from.associations;
    to.user_index = from.user_index;
    to.associations_known = true;
  }
  const bool lends_qos = from.qos_known && !to.qos_known;
  for (const Qos& qos : from.qos) {
    const QosId own = to.find_qos(qos.name);
    if (own == kNone && (lends_qos || !to.qos_known || !qos.defined)) to.qos.push_back(qos);
    if (own != kNone && lends_qos) to.qos[own] = qos;
  }
  to.qos_known = to.qos_known || lends_qos;
}

// What is state and not settings goes on as it is.
void carry_over(const Site& before, Site& after) {
  lend_accounting(before.accounting, after.accounting);
  std::map<std::tuple<std::string, std::string, std::string>, double> usage;
  for (const Association& row : before.accounting.associations)
    usage[{row.account, row.user, row.partition}] = row.raw_usage;
  for (Association& row : after.accounting.associations)
    row.raw_usage = usage[{row.account, row.user, row.partition}];
  for (const License& license : before.licenses) {
    if (!license.origin && after.find_license(license.name) == kNone)
      after.licenses.push_back(license);
  }
  after.groups = before.groups;
  after.reservations = before.reservations;
  for (Reservation& reservation : after.reservations) {
    for (NodeId& node : reservation.nodes) node = after.find_node(before.nodes->names[node]);
    std::erase(reservation.nodes, kNone);
    std::ranges::sort(reservation.nodes);
  }
}

// A node that is down today will come back. Only one that the change takes down stays so.
void mend_nodes(Site& before, Site& after) {
  for (NodeClass& nodes : after.node_classes) {
    const bool was_down = std::ranges::all_of(nodes.nodes, [&](NodeId node) {
      const NodeId old = before.find_node(after.nodes->names[node]);
      return old != kNone && !*before.class_of(old).available;
    });
    if (was_down && !nodes.future) nodes.available = {true};
  }
  for (NodeClass& nodes : before.node_classes) nodes.available = {!nodes.future};
}

// "Batch job submission failed: " is not true of a job that is queued.
std::string plain_reason(std::string reason) {
  for (const std::string_view words :
       {"Batch job submission failed: ", "Job submit/allocate failed: "}) {
    if (const std::size_t at = reason.find(words); at != std::string::npos)
      reason.erase(at, words.size());
  }
  return reason;
}

bool strands_pending(Comparison& comparison, JobId id) {
  const std::optional<Obstacle> obstacle = comparison.after.obstacle(id);
  if (!obstacle || comparison.before.obstacle(id)) return false;
  const AssociationId association = comparison.before.entries(id).front().credentials.association;
  const bool is_guess =
      association != kNone && comparison.before.site.accounting.associations[association].invented;
  if (is_guess && (obstacle->rule == "SUB-2" || obstacle->rule == "SUB-3")) return false;
  comparison.add(JobEffect::Kind::Stranded, id,
                 "could never start: " + plain_reason(obstacle->reason), obstacle->settings);
  return true;
}

// A job that never starts never ends either, so those that wait for it wait for ever.
void strand_dependents(Comparison& comparison, std::vector<bool>& stranded) {
  const std::vector<LiveJob>& jobs = comparison.today.state.jobs;
  std::unordered_map<std::string, std::vector<JobId>> dependents;  // by the id that they name
  std::vector<JobId> lost;
  for (JobId id = 0; id < std::ssize(jobs); ++id) {
    if (jobs[id].phase != JobPhase::Pending) continue;
    if (stranded[id]) lost.push_back(id);
    for (const LiveDependency& dependency : jobs[id].dependencies)
      dependents[dependency.job.substr(0, dependency.job.find("_*"))].push_back(id);
  }
  std::vector<std::size_t> unmet(jobs.size());
  for (std::size_t next = 0; next < lost.size() && !dependents.empty(); ++next) {
    const LiveJob& awaited = jobs[lost[next]];
    NameList names = {awaited.label, std::to_string(awaited.id), std::to_string(awaited.array_id)};
    for (const Count task : awaited.request.array)
      names.push_back(fmt::format("{}_{}", awaited.array_id, task));
    for (const std::string& name : names) {
      const auto waiting = dependents.extract(name);
      if (waiting.empty()) continue;
      for (const JobId id : waiting.mapped()) {
        const bool has_other =
            jobs[id].any_dependency && ++unmet[id] < jobs[id].dependencies.size();
        if (stranded[id] || has_other) continue;
        stranded[id] = true;
        lost.push_back(id);
        comparison.add(JobEffect::Kind::Stranded, id,
                       fmt::format("could never start: it depends on job {}", awaited.label), {});
      }
    }
  }
}

bool strands_running(Comparison& comparison, JobId id) {
  const LiveJob& job = comparison.today.state.jobs[id];
  const std::vector<NodeId> nodes = comparison.nodes_after(job);
  const auto gone = std::ranges::find(nodes, kNone);
  std::string lost;
  if (gone != nodes.end()) {
    lost = "node " + comparison.today.site.nodes->names[job.shares[gone - nodes.begin()].node];
  } else if (comparison.before.credentials(id) && !comparison.after.credentials(id)) {
    lost = "partition " + job.request.partitions.front();
  }
  if (lost.empty()) return false;
  comparison.add(JobEffect::Kind::Stranded, id, fmt::format("would lose {}, which is gone", lost),
                 {});
  return true;
}

}  // namespace

JobEffect& Comparison::add(JobEffect::Kind kind, JobId job, std::string message,
                           const std::vector<Origin>& settings) {
  const LiveJob& listed = today.state.jobs[job];
  effects.push_back(
      {kind, listed.label, listed.name, listed.user, listed.holds_nodes(), std::move(message)});
  for (const Origin& origin : settings) {
    if (origin) effects.back().locations.push_back(*origin);
  }
  return effects.back();
}

std::vector<NodeId> Comparison::nodes_after(const LiveJob& job) const {
  std::vector<NodeId> nodes;
  nodes.reserve(job.shares.size());
  for (const NodeShare& share : job.shares)
    nodes.push_back(after.site.find_node(today.site.nodes->names[share.node]));
  return nodes;
}

}  // namespace queue

void set_state_aside(Site& snapshot, Site& after) {
  queue::mend_nodes(snapshot, after);
  if (after.reservations.empty()) snapshot.reservations.clear();
}

QueueEffects queue_effects(const Cluster& today, Site after) {
  using namespace queue;
  Site before = today.site;
  lend_accounting(after.accounting, before.accounting);
  carry_over(before, after);
  mend_nodes(before, after);
  Comparison comparison{
      today, {std::move(before), today.state}, {std::move(after), today.state}, {}};

  QueueEffects result{.taken = today.state.taken, .unseen = today.state.unseen};
  std::vector<bool> stranded(today.state.jobs.size());
  for (JobId id = 0; id < std::ssize(stranded); ++id) {
    const JobPhase phase = today.state.jobs[id].phase;
    if (phase == JobPhase::Pending) {
      ++result.pending;
      stranded[id] = strands_pending(comparison, id);
    } else if (phase == JobPhase::Running || phase == JobPhase::Suspended) {
      ++result.running;
      stranded[id] = strands_running(comparison, id);
    }
  }
  strand_dependents(comparison, stranded);
  find_exposed(comparison, stranded);
  find_reordered(comparison, stranded);
  result.effects = std::move(comparison.effects);
  std::ranges::stable_sort(result.effects, {}, [](const JobEffect& effect) {
    return std::tuple(effect.kind, !effect.running,
                      -std::abs(effect.place_after - effect.place_before));
  });
  return result;
}

}  // namespace sverify

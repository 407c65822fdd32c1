#include "formats/live/job.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/live/words.h"
#include "model/duration.h"
#include "model/hostlist.h"

namespace sverify::live {
namespace {

using enum JobKey;

constexpr Count kMostListed = 50'000'000;

JobPhase phase_of(std::string_view state) {
  const auto is = [&](std::initializer_list<std::string_view> states) {
    return std::ranges::count(states, state) > 0;
  };
  if (is({"RUNNING", "CONFIGURING", "RESIZING", "SIGNALING", "STOPPED", "POWER_UP_NODE"}))
    return JobPhase::Running;
  if (is({"PENDING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD", "SPECIAL_EXIT",
          "EXPEDITING"}))
    return JobPhase::Pending;
  if (is({"COMPLETING", "STAGE_OUT"})) return JobPhase::Completing;
  return state == "SUSPENDED" ? JobPhase::Suspended : JobPhase::Ended;
}

void read_reason(std::string_view reason, LiveJob& job) {
  if (reason == "None") return;
  // scontrol writes a sentence with _ for its spaces; some of Slurm's own words hold one or two.
  job.reason_text = reason;
  if (holds(reason, ",_") || std::ranges::count(reason, '_') > 2)
    std::ranges::replace(job.reason_text, '_', ' ');
  const bool has_list = reason.starts_with("ReqNodeNotAvail");
  job.reason = has_list ? std::string(before(reason, ",(")) : job.reason_text;
}

// "afterok:1(unfulfilled),after:2+10(unfulfilled)"; before 20.02, "afterok:1:2".
void read_dependencies(std::string_view text, LiveJob& job) {
  job.any_dependency = holds(text, "?");
  while (!text.empty()) {
    const std::string_view entry = before(text, ",?");
    text.remove_prefix(std::min(entry.size() + 1, text.size()));
    if (holds(entry, "(fulfilled)") || entry.empty()) continue;
    std::string_view ids = after(before(entry, "("), ':');
    do {
      job.dependencies.push_back({std::string(before(entry, ":(")), std::string(before(ids, ":+")),
                                  holds(entry, "(failed)"),
                                  number_in(after(before(ids, ":"), '+')).value_or(0)});
      ids = after(ids, ':');
    } while (!ids.empty());
  }
}

void read_times(const JobFields& fields, LiveJob& job) {
  job.submit = moment_in(fields[SubmitTime]);
  job.eligible = moment_in(fields[EligibleTime]);
  job.accrue = moment_in(fields[AccrueTime]);
  job.start = moment_in(fields[StartTime]);
  if (job.phase != JobPhase::Pending) job.end = moment_in(fields[EndTime]);
  job.deadline = moment_in(fields[Deadline]);
  job.preempted = moment_in(fields[PreemptTime]);
  job.last_evaluated = moment_in(fields[LastSchedEval]);
  job.backfill_tried = fields[Scheduler].starts_with("Backfill");
  if (job.phase != JobPhase::Pending)
    job.run_time = parse_slurm_time(fields[RunTime]).value_or(0) % kUnlimited;
}

std::string_view charged(const JobFields& fields, JobPhase phase) {
  const std::string_view split = if_set(fields[phase == JobPhase::Pending ? ReqTres : AllocTres]);
  return split.empty() ? if_set(fields[Tres]) : split;
}

TresVector tres_in(const Site& site, std::string_view list) {
  TresVector amounts(list.empty() ? 0 : site.tres->size());
  while (!list.empty()) {
    const std::string_view item = take_item(list);
    const TresId id = site.find_tres(std::string(before(item, "=")));
    if (id != kNone) amounts[id] = amount_in(after(item, '='), id == kMemory).value_or(0);
  }
  return amounts;
}

std::vector<NodeId> nodes_named(const Site& site, std::string_view list) {
  std::vector<NodeId> nodes;
  if (if_set(list).empty()) return nodes;
  if (const NodeId only = site.find_node(std::string(list)); only != kNone) return {only};
  for (const std::string& name : expand_hostlist(list).names) {
    if (const NodeId node = site.find_node(name); node != kNone) nodes.push_back(node);
  }
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

void read_details(const Site& site, const JobFields& fields, LiveJob& job) {
  for (const NodeDetail& detail : fields.details) {
    const Count ids = count_of_ranges(detail.cpu_ids);
    const Megabytes memory = amount_in(detail.memory, true).value_or(0);
    for (const NodeId node : nodes_named(site, detail.nodes)) {
      // The ids are of threads, also where a CPU is a core (DEM-3).
      const NodeClass& shape = site.class_of(node);
      const Count cpus = ceil_div(ids * shape.cpus_per_core(), shape.threads_per_core);
      job.shares.push_back({node, std::min(cpus, *shape.cpus), memory, gres_held(detail.gres)});
      type_as_on(shape, job.shares.back().gres);
      for (const Count gpu : shared_gpus_in(detail.gres)) job.shared_gpus.push_back({node, gpu});
    }
  }
  std::ranges::sort(job.shares, {}, &NodeShare::node);
  job.shares_exact = true;
}

// As evenly as the nodes' own figures allow.
template <class Most, class Give>
void spread(Count total, std::vector<NodeShare>& shares, Most most, Give give) {
  std::vector<NodeShare*> order;
  order.reserve(shares.size());
  for (NodeShare& share : shares) order.push_back(&share);
  std::ranges::stable_sort(order, {}, [&](const NodeShare* share) { return most(share->node); });
  Count left = std::ssize(order);
  for (NodeShare* share : order) {
    const Count part = std::min(most(share->node), ceil_div(total, left--));
    give(*share, part);
    total -= part;
  }
}

Megabytes memory_asked(const Request& request, Count nodes, Count cpus) {
  return request.mem_per_cpu ? *request.mem_per_cpu * cpus : request.mem.value_or(0) * nodes;
}

void estimate_shares(const Site& site, const std::vector<LiveNode>& load, const JobFields& fields,
                     LiveJob& job) {
  for (const NodeId node : nodes_named(site, fields[NodeList]))
    job.shares.push_back({.node = node});
  const Count nodes = std::ssize(job.shares);
  // A node does not count a suspended job's CPUs, nor anything of one that is leaving.
  const auto is_counted = [&](NodeId node) {
    return load[node].cpus > 0 && job.phase == JobPhase::Running;
  };
  const Count cpus = std::min<Count>(amount_in(fields[NumCpus], false).value_or(nodes), 1 << 30);
  spread(
      cpus, job.shares,
      [&](NodeId node) { return is_counted(node) ? load[node].cpus : *site.class_of(node).cpus; },
      [](NodeShare& share, Count part) { share.cpus = part; });
  spread(
      job.tres.empty() ? memory_asked(job.request, nodes, cpus) : job.tres[kMemory], job.shares,
      [&](NodeId node) {
        return is_counted(node) ? load[node].memory : *site.class_of(node).real_memory;
      },
      [](NodeShare& share, Count part) { share.memory = part; });

  std::vector<GresRequest> totals = gres_in_tres(charged(fields, job.phase));
  const auto add_untracked = [&](GresRequest entry, Count times) {
    entry.count *= times;
    if (std::ranges::count(totals, entry.name, &GresRequest::name) == 0) totals.push_back(entry);
  };
  for (const GresRequest& entry : job.request.gres) add_untracked(entry, nodes);
  if (const auto& each = job.request.gpus_per_task)
    add_untracked(*each, job.request.tasks.value_or(1));
  if (job.request.gpus) add_untracked(*job.request.gpus, 1);
  // Nodes that were not saved have no types.
  for (GresRequest& total : totals) {
    const auto has_type = [&](const NodeShare& share) {
      return site.class_of(share.node).gres_count(total.name, total.type) > 0;
    };
    if (std::ranges::none_of(job.shares, has_type)) total.type.clear();
    spread(
        total.count, job.shares,
        [&](NodeId node) { return site.class_of(node).gres_count(total.name, total.type); },
        [&](NodeShare& share, Count part) {
          if (part > 0) share.gres.push_back({total.name, total.type, part});
          type_as_on(site.class_of(share.node), share.gres);
        });
  }
  job.shares_exact = nodes == 1 && !job.tres.empty();
}

}  // namespace

std::string label_of(const JobFields& fields) {
  const std::string_view tasks = fields[ArrayTaskId];
  if (number_in(tasks)) return fmt::format("{}_{}", fields[ArrayJobId], tasks);
  if (!tasks.empty()) return fmt::format("{}_[{}]", fields[ArrayJobId], tasks);
  if (fields[HetJobId].empty()) return std::string(fields[JobId]);
  return fmt::format("{}+{}", fields[HetJobId], fields[HetJobOffset]);
}

LiveJob JobReader::read(const TextFile& file, const JobFields& fields) {
  const auto spend = [&](Count items) {
    listed_ += items;
    if (listed_ <= kMostListed) return;
    throw InputError(file.path, fields.line,
                     fmt::format("the jobs list more than {} nodes and tasks", kMostListed),
                     "check that this is the right file");
  };
  const auto spend_on = [&](std::string_view list) {
    if (holds(list, "[")) spend(measure_hostlist(list).names);
  };
  for (const JobKey key : {NodeList, SchedNodeList, ReqNodeList, ExcNodeList})
    spend_on(fields[key]);
  for (const NodeDetail& detail : fields.details) spend_on(detail.nodes);

  LiveJob job;
  job.id = number_in(fields[JobId]).value_or(0);
  job.label = label_of(fields);
  job.array_id = number_in(fields[ArrayJobId]).value_or(0);
  job.array_task = number_in(fields[ArrayTaskId]);
  job.het_id = number_in(fields[HetJobId]).value_or(0);
  job.het_offset = number_in(fields[HetJobOffset]).value_or(0);
  job.name = fields[JobName];
  job.user = before(fields[UserId], "(");
  job.comment = if_set(fields[Comment]);
  job.state = fields[JobState];
  job.phase = phase_of(job.state);
  job.restarts = number_in(fields[Restarts]).value_or(0);
  job.priority = number_in(fields[Priority]);
  job.tres = tres_in(site_, charged(fields, job.phase));
  read_reason(fields[Reason], job);
  read_dependencies(if_set(fields[JobKey::Dependency]), job);
  read_times(fields, job);
  read_request(site_, fields, job);
  spend(std::ssize(job.request.array));

  if (job.phase == JobPhase::Pending) job.planned = nodes_named(site_, fields[SchedNodeList]);
  if (!job.holds_nodes()) return job;
  if (fields.details.empty() || job.phase == JobPhase::Completing) {
    estimate_shares(site_, nodes_, fields, job);
  } else {
    read_details(site_, fields, job);
  }
  return job;
}

}  // namespace sverify::live

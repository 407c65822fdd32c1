#include "report/gauge.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "report/printable.h"

namespace sverify {
namespace {

bool counts_jobs(LimitKind kind) {
  return kind == LimitKind::GrpJobs || kind == LimitKind::MaxJobsPerUser ||
         kind == LimitKind::MaxJobsPerAccount;
}

bool counts_tres(LimitKind kind) {
  return kind == LimitKind::GrpTres || kind == LimitKind::MaxTresPerUser ||
         kind == LimitKind::MaxTresPerAccount;
}

bool counts_run_minutes(LimitKind kind) {
  return kind == LimitKind::GrpTresRunMins || kind == LimitKind::MaxTresRunMinsPerUser ||
         kind == LimitKind::MaxTresRunMinsPerAccount;
}

// Nodes go without saying, and memory is shown with its unit.
std::string unit_of(const Site& site, const EffectiveLimit& limit) {
  if (counts_jobs(limit.kind)) return " (jobs)";
  const std::string& tres = (*site.tres)[limit.tres];
  if (counts_run_minutes(limit.kind)) return " (" + tres + " minutes)";
  return limit.tres == kNode || limit.tres == kMemory ? "" : " (" + tres + ")";
}

std::string memory_text(Megabytes memory) {
  constexpr Megabytes kGigabyte = 1024;
  return memory >= 10 * kGigabyte || (memory > 0 && memory % kGigabyte == 0)
             ? fmt::format("{}G", memory / kGigabyte)
             : fmt::format("{}M", memory);
}

bool takes_whole_nodes(const Site& site, const Run& run) {
  return std::ranges::all_of(run.shares, [&](const NodeShare& share) {
    return share.cpus >= site.class_of(share.node).usable_cpus();
  });
}

const JobRecord* started_victim(const Finding& finding) {
  for (const Timeline* timeline : {&finding.timeline, &finding.without_culprits}) {
    const JobId id = timeline->find(finding.trace.victim);
    if (id != kNone && !timeline->jobs[id].runs.empty() &&
        !timeline->jobs[id].runs.front().shares.empty()) {
      return &timeline->jobs[id];
    }
  }
  return nullptr;
}

Credentials credentials_of(const Site& site, const JobRecord& job, PartitionId partition) {
  return {partition, site.accounting.find_qos(job.qos),
          find_association(site, job.user, job.account, partition),
          Identity{job.user, job.group, job.account}};
}

// The first limit that holds the victim, or any job of a trace that has none.
std::optional<EffectiveLimit> limit_met(const Finding& finding) {
  const Site& site = *finding.site;
  for (const JobRecord& job : finding.timeline.jobs) {
    if (!finding.trace.victim.empty() && job.name != finding.trace.victim) continue;
    for (const Wait& wait : job.waits) {
      if (!wait.limit) continue;
      for (EffectiveLimit& limit :
           effective_limits(site, credentials_of(site, job, job.partition))) {
        if (limit.origin == wait.limit && pending_reason(site, limit) == wait.reason) return limit;
      }
    }
  }
  return std::nullopt;
}

struct Room {
  Count cpus = 0;
  Megabytes memory = 0;
  Count gpus = 0;

  bool holds(const Room& need) const {
    return cpus >= need.cpus && memory >= need.memory && gpus >= need.gpus;
  }
};

Room hardware(const NodeClass& node) {
  return {node.usable_cpus(), node.usable_memory(), node.gres_count("gpu")};
}

// "n1 has 3 GPUs free, but 0M of memory"; empty if what the job is after is taken too.
std::string stranded_on(const std::string& node, const Room& free, const Room& need) {
  if (need.gpus > 0 ? free.gpus < need.gpus : free.cpus < need.cpus) return {};
  const std::string lacking =
      free.cpus < need.cpus
          ? (free.cpus <= 0 ? "no CPU" : "only " + plural(free.cpus, "CPU"))
          : (free.memory <= 0 ? "no memory" : "only " + memory_text(free.memory) + " of memory");
  return fmt::format("{} has {} free, but {}", printable(node),
                     need.gpus > 0 ? plural(free.gpus, "GPU") : plural(free.cpus, "CPU"), lacking);
}

}  // namespace

Count gpus_of(const NodeShare& share) {
  Count gpus = 0;
  for (const GresRequest& gres : share.gres) gpus += gres.name == "gpu" ? gres.count : 0;
  return gpus;
}

std::string size_of(const Site& site, const Run& run) {
  if (run.shares.size() != 1) return fmt::format("{}-node", run.shares.size());
  if (takes_whole_nodes(site, run)) return "1-node";
  const Count gpus = gpus_of(run.shares.front());
  return gpus > 0 ? fmt::format("{}-GPU", gpus) : fmt::format("{}-CPU", run.shares.front().cpus);
}

std::string holdings_of(const Site& site, const Run& run) {
  std::string nodes = plural(static_cast<Count>(run.shares.size()), "node");
  if (run.shares.empty()) return nodes;
  const NodeShare& share = run.shares.front();
  const Room node = hardware(site.class_of(share.node));
  if (share.cpus >= node.cpus && (node.gpus == 0 || run.shares.size() > 1)) return nodes;
  std::vector<std::string> parts{(share.cpus >= node.cpus ? "all " : "") +
                                 plural(share.cpus, "CPU")};
  if (share.memory > 0)
    parts.push_back(share.memory >= node.memory ? "all memory" : memory_text(share.memory));
  if (node.gpus > 0)
    parts.push_back(gpus_of(share) == 0 ? "no GPU" : plural(gpus_of(share), "GPU"));
  return join(parts, ", ") + (run.shares.size() > 1 ? " on each of " + nodes : "");
}

Gauge::Gauge(const Finding& finding, const Timeline& timeline)
    : site_(*finding.site), timeline_(timeline), victim_(started_victim(finding)) {
  const JobId victim = finding.timeline.find(finding.trace.victim);
  if (victim != kNone) partition_ = finding.timeline.jobs[victim].partition;
  for (const TraceJob& job : finding.trace.jobs) {
    if (job.name != finding.trace.victim) continue;
    request_ = &job.request;
  }
  // A fix may have changed the limit, or what its jobs are charged to.
  same_site_ = &timeline == &finding.timeline || &timeline == &finding.without_culprits;
  const auto limit = finding.limit ? finding.limit : limit_met(finding);
  // Another job's limit says nothing of what the victim lacks, unless the point is that it is
  // exceeded.
  const bool binds =
      limit &&
      (victim == kNone ||
       finding.timeline.jobs[victim].start() - finding.timeline.jobs[victim].submit <= kMinute ||
       in_pool(limit->pool, finding.timeline.jobs[victim], partition_));
  if (same_site_ && binds && limit->pool.scope != Pool::Scope::Job &&
      (counts_jobs(limit->kind) || counts_tres(limit->kind) || counts_run_minutes(limit->kind))) {
    limit_ = limit;
    heading_ = printable(describe(site_, limit->pool) + unit_of(site_, *limit));
    cap_ = limit->value;
  } else if (!measure_licenses(finding, victim)) {
    measure_partition();
  }
}

bool Gauge::measure_licenses(const Finding& finding, JobId victim) {
  if (victim == kNone || request_ == nullptr || request_->licenses.empty()) return false;
  const std::vector<Wait>& waits = finding.timeline.jobs[victim].waits;
  const std::string& name = request_->licenses.front().name;
  const int license = site_.find_license(name);
  if (license == kNone || std::ranges::count(waits, "Licenses", &Wait::reason) == 0) return false;
  for (const TraceJob& job : finding.trace.jobs) {
    for (const LicenseRequest& each : job.request.licenses) {
      if (each.name == name) licenses_[job.name] += each.count;
    }
  }
  unit_ = Unit::Licenses;
  heading_ = "licences in use";
  cap_ = site_.licenses[license].count;
  return true;
}

void Gauge::measure_partition() {
  if (victim_ != nullptr) {
    const Run& run = victim_->runs.front();
    if (run.shares.size() == 1 && !takes_whole_nodes(site_, run)) unit_ = Unit::Cpus;
    if (run.shares.size() == 1 && gpus_of(run.shares.front()) > 0) unit_ = Unit::Gpus;
  } else if (std::ranges::any_of(timeline_.jobs, [&](const JobRecord& job) {
               return !job.runs.empty() && !takes_whole_nodes(site_, job.runs.front());
             })) {
    unit_ = Unit::Cpus;
  }
  heading_ = unit_ == Unit::Nodes ? "busy nodes" : unit_ == Unit::Cpus ? "busy CPUs" : "busy GPUs";
  for (NodeClassId id = 0; id < static_cast<int>(site_.node_classes.size()); ++id) {
    const NodeClass& nodes = site_.node_classes[id];
    if (!*nodes.available || (partition_ != kNone && !site_.in_partition(id, partition_))) continue;
    const Room each = hardware(nodes);
    cap_ += nodes.size() * (unit_ == Unit::Nodes ? 1 : unit_ == Unit::Cpus ? each.cpus : each.gpus);
  }
}

bool Gauge::in_pool(const Pool& pool, const JobRecord& job, PartitionId partition) const {
  if (partition == kNone) return false;
  const std::vector<Pool> pools = charged_pools(site_, credentials_of(site_, job, partition));
  return std::ranges::find(pools, pool) != pools.end();
}

Count Gauge::charge(const JobRecord& job, const Run& run, Seconds elapsed) const {
  if (counts_jobs(limit_->kind)) return 1;
  const Count held =
      limit_->tres < static_cast<int>(run.charged.size()) ? run.charged[limit_->tres] : 0;
  if (counts_tres(limit_->kind)) return held;
  return held * std::max<Minutes>(0, std::min(job.time_limit, kYear / kMinute) - elapsed / kMinute);
}

Count Gauge::read_limit(const Running& running, Seconds at) const {
  Count usage = 0;
  std::set<NodeId> nodes;
  for (const auto& [job, run] : running) {
    if (!in_pool(limit_->pool, timeline_.jobs[job], run->partition)) continue;
    usage += charge(timeline_.jobs[job], *run, std::max<Seconds>(0, at - run->start));
    for (const NodeShare& share : run->shares) nodes.insert(share.node);
  }
  const bool distinct =
      counts_tres(limit_->kind) && limit_->tres == kNode && counts_distinct_nodes(site_);
  return distinct ? static_cast<Count>(nodes.size()) : usage;
}

Count Gauge::read_partition(const Running& running) const {
  Count usage = 0;
  std::set<NodeId> nodes;
  for (const auto& [job, run] : running) {
    for (const NodeShare& share : run->shares) {
      if (partition_ != kNone && !site_.in_partition(site_.nodes->class_of[share.node], partition_))
        continue;
      nodes.insert(share.node);
      usage += unit_ == Unit::Gpus ? gpus_of(share) : share.cpus;
    }
  }
  return unit_ == Unit::Nodes ? static_cast<Count>(nodes.size()) : usage;
}

Count Gauge::read(const Running& running, Seconds at) const {
  if (limit_) return read_limit(running, at);
  if (unit_ != Unit::Licenses) return read_partition(running);
  Count usage = 0;
  for (const auto& [job, run] : running) {
    const auto held = licenses_.find(timeline_.jobs[job].name);
    if (held != licenses_.end()) usage += held->second;
  }
  return usage;
}

std::string Gauge::amount(Count value) const {
  const bool memory = limit_ && counts_tres(limit_->kind) && limit_->tres == kMemory;
  return memory ? memory_text(value) : std::to_string(value);
}

std::string Gauge::reading(Count usage) const { return amount(usage) + "/" + amount(cap_); }

std::string Gauge::shortfall(const Running& running, Seconds at, bool or_room) const {
  if (!same_site_) return {};
  if (unit_ == Unit::Licenses) {
    const Count need = request_->licenses.front().count;
    const Count left = cap_ - read(running, at);
    return need <= left ? ""
                        : fmt::format("needs {}, {} free", need,
                                      left == 1 ? "1 is" : fmt::format("{} are", left));
  }
  if (victim_ == nullptr) return {};
  if (!limit_) return node_shortfall(running, or_room);
  const Count need = charge(*victim_, victim_->runs.front(), 0);
  const Count left = std::max<Count>(0, cap_ - read(running, at));
  if (need <= left) return {};
  return fmt::format("needs {}, the limit leaves {}", amount(need), amount(left));
}

std::string Gauge::node_shortfall(const Running& running, bool or_room) const {
  const Run& run = victim_->runs.front();
  const NodeShare& share = run.shares.front();
  const bool whole = takes_whole_nodes(site_, run) && gpus_of(share) == 0;
  const Room need{share.cpus, share.memory, gpus_of(share)};
  std::set<NodeClassId> used_classes;
  std::set<NodeId> used_nodes;
  for (const NodeShare& each : run.shares) {
    used_classes.insert(site_.nodes->class_of[each.node]);
    used_nodes.insert(each.node);
  }
  const bool by_feature = request_ != nullptr && !request_->constraint.empty();
  const bool by_name = request_ != nullptr && request_->nodelist.size() >= run.shares.size();

  std::map<NodeId, Room> free;
  for (const auto& [job, other] : running) {
    for (const NodeShare& held : other->shares) {
      Room& room = free.try_emplace(held.node, hardware(site_.class_of(held.node))).first->second;
      room = {room.cpus - held.cpus, room.memory - held.memory, room.gpus - gpus_of(held)};
    }
  }
  Count fitting = 0;
  std::string stranded;
  for (NodeClassId id : *site_.partitions[run.partition].classes) {
    const NodeClass& nodes = site_.node_classes[id];
    const bool suits = !by_feature && (whole || hardware(nodes).holds(need));
    if (!*nodes.available || !(suits || used_classes.contains(id))) continue;
    for (NodeId node : nodes.nodes) {
      if (by_name && !used_nodes.contains(node)) continue;
      const auto busy = free.find(node);
      if (busy == free.end() || (!whole && busy->second.holds(need))) {
        ++fitting;
      } else if (stranded.empty() && !whole) {
        stranded = stranded_on(site_.nodes->names[node], busy->second, need);
      }
    }
  }
  const auto wanted = static_cast<Count>(run.shares.size());
  if (fitting >= wanted) {
    return or_room ? plural(fitting, "node") + (fitting == 1 ? " has" : " have") + " room for it"
                   : "";
  }
  if (wanted == 1) return stranded;
  return fmt::format(
      "needs {} nodes, {} free", wanted,
      fitting == 0 ? "none is" : fmt::format("{} {}", fitting, fitting == 1 ? "is" : "are"));
}

}  // namespace sverify

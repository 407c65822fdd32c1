// The proof has named a holder whom nothing seems to stop. The reference scheduler is then offered
// that holder's jobs, large ones first, and those that it starts are kept.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "encoder/job_limits.h"
#include "policies/promises/passing.h"
#include "policies/promises/quota.h"
#include "policies/watch.h"
#include "scheduler/simulate.h"

namespace sverify::promises {
namespace {

using Kind = Resource::Kind;

constexpr std::size_t kMostSubmitters = 32;
constexpr std::size_t kMostClasses = 4;
constexpr Count kMostJobs = 2000;
constexpr int kMostRuns = 80;

struct Candidate {
  Request request;
  Count amount = 0;
};

// Those who can hold the most by themselves.
std::vector<Submitter> likeliest(const Inquiry& inquiry, const Quota& quota, const Holder& holder) {
  std::multimap<Count, Submitter, std::greater<>> best;
  holder.for_each(inquiry, quota, [&](Submitter who) {
    const Count most = std::min(*most_alone(quota, who), quota.most + 1);
    best.emplace(most, std::move(who));
    if (best.size() > kMostSubmitters) best.erase(std::prev(best.end()));
  });
  std::vector<Submitter> result;
  for (auto& entry : best) result.push_back(std::move(entry.second));
  return result;
}

std::vector<Shape> shapes_on(const Quota& quota, const Submitter& who, NodeClassId node_class) {
  const Resource& resource = quota.resource;
  const NodeClass& node = quota.site.node_classes[node_class];
  const Count all = resource.on(node);
  std::vector<std::function<void(Request&)>> extra;
  for (const Count amount : {all, Count{1}, std::min(all, quota.most + 1)}) {
    extra.emplace_back([&resource, amount](Request& request) {
      if (resource.kind == Kind::Gres) request.gres = {{resource.gres, "", amount}};
      if (resource.kind == Kind::Memory && amount > 1) request.mem = amount;
      if (resource.kind == Kind::Cpus && amount > 1) request.cpus_per_task = amount;
    });
  }
  // SEL-7: the cap counts the threads that a job uses, and it holds whole cores.
  const Count cap = *quota.site.partitions[who.credentials.partition].max_cpus_per_node;
  if (resource.kind == Kind::Cpus && cap < all && node.cpus_per_core() > 1) {
    extra.emplace_back([cores = std::min(cap, node.usable_cores())](Request& request) {
      request.cpus_per_task = cores;
      request.threads_per_core = 1;
    });
  }
  for (const Count gpus : edges(quota.promise.jobs, &Selector::gpus, {0, node.gres_count("gpu")})) {
    if (gpus > 0)
      extra.emplace_back([gpus](Request& request) { request.gres = {{"gpu", "", gpus}}; });
  }
  std::vector<Shape> shapes = shapes_for(quota.site, who, node_class, extra);
  // The menu tells requests apart by their GPUs and their charge, which these need not change.
  if (resource.kind != Kind::Gres || shapes.empty() ||
      (resource.gres == "gpu" && *quota.site.select.type != SelectType::Linear))
    return shapes;
  Request request = shapes.front().request;
  shapes.clear();
  for (const Count amount : {all, Count{1}, std::min(all, quota.most + 1)}) {
    request.gres = {{resource.gres, resource.type, amount}};
    const std::optional<Shape> shape = shape_of(quota.site, who, request);
    if (shape && share_of(quota.site, who, *shape, node_class)) shapes.push_back(*shape);
  }
  return shapes;
}

class Flood {
 public:
  Flood(const Inquiry& inquiry, const Quota& quota) : inquiry_(inquiry), quota_(quota) {
    trace_.until = after_fill(quota.site) + 4 * kMinute + scheduling_cycle(quota.site);
  }

  bool add_jobs_of(const Submitter& who) {
    std::vector<Candidate> menu = menu_of(who);
    while (!menu.empty() && ++runs_ <= kMostRuns) {
      // The smallest that is enough, or else the largest.
      const Count lacking = quota_.most + 1 - held_;
      const auto next =
          std::min_element(menu.begin(), menu.end(), [&](const auto& a, const auto& b) {
            return std::pair(a.amount < lacking, std::abs(a.amount - lacking)) <
                   std::pair(b.amount < lacking, std::abs(b.amount - lacking));
          });
      if (submit_copies(who, *next, ceil_div(lacking, next->amount))) return true;
      menu.erase(next);
    }
    return false;
  }

  const Trace& trace() const { return trace_; }

 private:
  // Gives the request a time limit with which it counts.
  bool fit_time(const Submitter& who, Request& request) const {
    const bool too_long = quota_.resource.kind == Kind::Time;
    std::vector<Minutes> times = edges(quota_.promise.jobs, &Selector::minutes, {1, *who.longest});
    std::reverse(times.begin(), times.end());
    times.insert(times.begin(), std::min(*who.longest, too_long ? 2 * quota_.most + 1 : 60));
    return std::any_of(times.begin(), times.end(), [&](Minutes time) {
      request.time = time;
      return selects(quota_.promise.jobs, quota_.site, who.user, request) != quota_.keeps_free;
    });
  }

  void add_widths(const Submitter& who, const Shape& shape, NodeClassId node_class,
                  std::vector<Candidate>& menu) const {
    const Site& site = quota_.site;
    const Resource& resource = quota_.resource;
    const Share share = share_of(site, who, shape, node_class).value_or(Share{});
    const NodeClass& node = site.node_classes[node_class];
    NodeShare taken{.cpus = share.cpus, .memory = share.memory, .gres = shape.request.gres};
    if (resource.gres == "gpu") taken.gres = {{"gpu", "", share.gpus}};
    for (GresRequest& gres : taken.gres) gres.type = resource.type;
    const Count each = std::min(resource.in(taken), resource.on(node));
    if (each == 0) return;
    const Count fewest = fewest_nodes(site, who);
    const Count widest =
        resource.is_physical() ? std::min(who.widest, std::max(node.size(), fewest)) : fewest;
    std::set<Count> counts = {fewest, widest, ceil_div(quota_.most + 1, each),
                              *most_alone(quota_, who) / each};
    for (const Count edge : edges(quota_.promise.jobs, &Selector::nodes, {fewest, who.widest})) {
      if (edge < who.widest) counts.insert(edge);
    }
    for (const Count width : counts) {
      Request request = shape.request;
      if (width > 1) request.min_nodes = request.max_nodes = width;
      if (width < fewest || width > who.widest || !fit_time(who, request)) continue;
      const Count amount = resource.is_physical()        ? each * width
                           : resource.kind == Kind::Time ? *request.time
                                                         : 1;
      if (amount > *most_alone(quota_, who)) continue;
      if (quota_.per == Promise::Per::Job && amount <= quota_.most) continue;
      keep_to_counted_nodes(who, request);
      const auto same = [&](const Candidate& other) { return other.request == request; };
      if (std::none_of(menu.begin(), menu.end(), same)) menu.push_back({request, amount});
    }
  }

  void keep_to_counted_nodes(const Submitter& who, Request& request) const {
    const Site& site = quota_.site;
    for (const NodeClassId id : *site.partitions[who.credentials.partition].classes) {
      const NodeClass& node = site.node_classes[id];
      const bool lacks_type = !quota_.resource.type.empty() && quota_.resource.on(node) == 0;
      if (!*node.available || (quota_.covers(id) && !lacks_type)) continue;
      for (const NodeId each : node.nodes) request.exclude.push_back(site.nodes->names[each]);
    }
  }

  std::vector<Candidate> menu_of(const Submitter& who) const {
    const Site& site = quota_.site;
    std::vector<NodeClassId> classes = *site.partitions[who.credentials.partition].classes;
    std::erase_if(classes, [&](NodeClassId id) { return !quota_.covers(id); });
    std::stable_sort(classes.begin(), classes.end(), [&](NodeClassId one, NodeClassId other) {
      return quota_.resource.total(site, {one}) > quota_.resource.total(site, {other});
    });
    classes.resize(std::min(classes.size(), kMostClasses));
    std::vector<Candidate> menu;
    for (const NodeClassId id : classes) {
      for (const Shape& shape : shapes_on(quota_, who, id)) add_widths(who, shape, id, menu);
    }
    return menu;
  }

  // Keeps the copies that start, unless they add nothing or displace others.
  bool submit_copies(const Submitter& who, const Candidate& candidate, Count copies) {
    Trace trace = trace_;
    const std::size_t known = trace.jobs.size();
    for (Count copy = 0; copy < copies && std::ssize(trace.jobs) < kMostJobs; ++copy)
      trace.jobs.push_back({.name = fmt::format("job-{}", trace.jobs.size() + 1),
                            .user = who.user,
                            .runtime = trace.until + kMinute,
                            .request = candidate.request});
    const std::unique_ptr<Monitor> monitor = quota_monitor(quota_, trace);
    const Timeline timeline =
        simulate(inquiry_.site, trace, {.explain = false, .observer = monitor.get()});
    const auto holds = [&](const JobRecord& job) {
      return quota_.resource.kind == Kind::Submitted ? job.accepted : job.state == "RUNNING";
    };
    const std::optional<Harm> harm = monitor->harm(timeline);
    const auto failed = std::find_if_not(timeline.jobs.begin(), timeline.jobs.end(), holds);
    const std::size_t kept = failed - timeline.jobs.begin();
    if (harm) {
      trace.victim = timeline.jobs[harm->victim].name;
      trace.jobs.resize(harm->victim + 1);
    } else {
      trace.jobs.resize(kept);
      const Count held = amount_held(timeline, kept);
      if (kept <= known || held <= held_ || quota_.per == Promise::Per::Job) return false;
      held_ = std::min(held, quota_.most);
    }
    trace_ = std::move(trace);
    return harm.has_value();
  }

  Count amount_held(const Timeline& timeline, std::size_t jobs) const {
    if (!quota_.resource.is_physical()) return static_cast<Count>(jobs);
    Count held = 0;
    std::set<NodeId> nodes;
    for (std::size_t job = 0; job < jobs; ++job) {
      for (const NodeShare& share : timeline.jobs[job].runs.back().shares) {
        if (nodes.insert(share.node).second || quota_.resource.kind != Kind::Nodes)
          held += quota_.resource.in(share);
      }
    }
    return held;
  }

  const Inquiry& inquiry_;
  const Quota& quota_;
  Trace trace_;
  Count held_ = 0;
  int runs_ = 0;
};

}  // namespace

std::optional<Trace> flood(const Inquiry& inquiry, const Quota& quota, const Holder& holder) {
  Flood jobs(inquiry, quota);
  for (const Submitter& who : likeliest(inquiry, quota, holder)) {
    if (jobs.add_jobs_of(who)) return jobs.trace();
  }
  return std::nullopt;
}

}  // namespace sverify::promises

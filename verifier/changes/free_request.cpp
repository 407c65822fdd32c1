#include "verifier/changes/free_request.h"

#include <algorithm>
#include <set>
#include <utility>

#include "encoder/job_limits.h"
#include "policies/venues.h"

namespace sverify::changes {
namespace {

constexpr Count kMostOfAnything = Count{1} << 40;

template <class T>
void sort_unique(std::vector<T>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

template <class T>
Count count_of(const std::vector<T>& values) {
  return static_cast<Count>(values.size());
}

// The least and the greatest over the sides on which the route is open.
template <class Get>
std::pair<Count, Count> range_of(const Route& route, const Get& get) {
  const Submitter* last = route.who[route.open_side()];
  const Submitter* first = route.who[kOld] != nullptr ? route.who[kOld] : last;
  return std::minmax({get(*first), get(*last)});
}

}  // namespace

std::string FreeRequest::Extra::tres() const {
  return (is_license ? "license/" : "gres/") + name + (type.empty() ? "" : ":" + type);
}

FreeRequest::FreeRequest(const Routes& routes, const Route& route, Width width, Solver& solver)
    : routes_(routes), route_(route), solver_(solver) {
  list_choices();
  add_flags(width);
  for (const Side side : {kOld, kNew}) {
    if (route.who[side] == nullptr) continue;
    const Site& site = routes.sites[side];
    Terms room;
    for (const NodeClassId id : *site.partitions[route.who[side]->credentials.partition].classes) {
      const NodeClass& node = site.node_classes[id];
      if (*node.available)
        room.push_back(ite(place(side, id).usable && has_feature(node), node.size(), 0));
    }
    runs[side] = solver.define("runs", sum(room) >= nodes_);
  }
  prefer_plain();
}

void FreeRequest::list_choices() {
  for (const Side side : {kOld, kNew}) {
    const Submitter* who = route_.who[side];
    if (who == nullptr) continue;
    const Site& site = routes_.sites[side];
    for (const NodeClassId id : *site.partitions[who->credentials.partition].classes) {
      const NodeClass& node = site.node_classes[id];
      features_.insert(features_.end(), node.features->begin(), node.features->end());
      cpu_edges_.push_back(node.usable_cpus());
      most_memory_ = std::max(most_memory_, node.usable_memory());
      for (const Gres& gres : node.gres) {
        if (!gres.no_consume) extras_.insert(extras_.end(), {{gres.name}, {gres.name, gres.type}});
      }
    }
    for (const License& license : site.licenses) extras_.push_back({license.name, "", true});
    for (const EffectiveLimit& limit : who->limits) {
      if (limit.tres == kCpu && bound_of(limit.kind) != Bound::TresMinutes)
        cpu_edges_.push_back(limit.value);
    }
  }
  sort_unique(features_);
  sort_unique(extras_);
  sort_unique(cpu_edges_);

  // A limit on TRES minutes needs a constant, so the time is one of a few: a short one, the longest
  // of each side, and one beyond.
  const auto [shorter, longer] = range_of(route_, [](const auto& who) { return *who.longest; });
  const Minutes edge = shorter < kUnlimited ? std::max<Minutes>(shorter, 1) : 7 * kDay / kMinute;
  const Minutes far = longer < kUnlimited ? std::max(longer, edge) : 2 * edge;
  times_ = {std::min<Minutes>(edge, 60), edge, far, 2 * far};
  sort_unique(times_);
}

void FreeRequest::add_flags(Width width) {
  const bool is_wide = width == Width::Wide;
  const Side side = route_.who[kOld] != nullptr ? kOld : kNew;
  const Count fewest = fewest_nodes(routes_.sites[side], *route_.who[side]);
  const Count widest = range_of(route_, [](const auto& who) { return who.widest; }).second;
  time_ = solver_.integer("time", 0, count_of(times_));
  extra_ = solver_.integer("extra", 0, count_of(extras_));
  feature_ = solver_.integer("feature", 0, is_wide ? 0 : count_of(features_));
  nodes_ = solver_.integer("nodes", is_wide ? 1 : fewest,
                           is_wide ? std::max(widest, fewest) + 1 : fewest);
  cpus_ = solver_.integer("cpus", 1, kMostOfAnything);
  memory_ = solver_.integer("memory", 0, is_wide ? 0 : kMostOfAnything);
  extra_count_ = solver_.integer("extra-count", 1, kMostOfAnything);
  as_tasks_ = solver_.define("as-tasks", nodes_ > 1 || cpus_ == 1);
  solver_.require(cpus_ >= nodes_ && extra_count_ >= nodes_ && (memory_ == 0 || memory_ >= nodes_));
  gives = {feature_ > 0, extra_ > 0, memory_ > 0, nodes_ != fewest, cpus_ > nodes_, time_ > 0};
}

Term FreeRequest::requested(const std::string& tres) const {
  if (tres == "node") return nodes_;
  if (tres == "cpu") return cpus_;
  if (tres == "mem") return memory_;
  std::vector<Count> counted;
  for (Count index = 0; index < count_of(extras_); ++index) {
    const Extra& extra = extras_[index];
    if (tres == extra.tres() || (!extra.is_license && tres == "gres/" + extra.name))
      counted.push_back(index + 1);
  }
  return ite(is_one_of(extra_, counted), extra_count_, 0);
}

// A FreeJob has only the flags that its node can meet. Gives whether these are such flags.
Term FreeRequest::link(const FreeJob& job) const {
  const NodeClass& node = job.node;
  Terms in_range = {cpus_ <= nodes_ * node.usable_cpus(), memory_ <= nodes_ * *node.real_memory};
  Terms same = {job.cpus_asked == cpus_, job.as_tasks == as_tasks_,
                ite(memory_ == 0, job.memory_by_default, job.has_memory_per_node(memory_))};
  for (const Extra& extra : extras_) {
    const int license = extra.is_license ? job.site.find_license(extra.name) : kNone;
    const Term most = !extra.is_license  ? nodes_ * node.gres_count(extra.name, extra.type)
                      : license == kNone ? Term(0)
                                         : Term(job.site.licenses[license].count);
    const Term asked = requested(extra.tres());
    in_range.push_back(asked <= most);
    same.push_back(job.amount(extra.tres(), Measure::Requested) == asked);
  }
  // One task on each node takes one core of each, which totals alone leave open (DEM-3).
  if (!job.usual.takes_all_cpus && job.usual.unit != AllocationUnit::Socket)
    same.push_back(
        implies(cpus_ == nodes_ && !job.raised_by_memory_cap && !job.raised_by_gpu_default,
                job.cores == nodes_));
  const Term has_room = all_of(in_range);
  solver_.require(implies(has_room, all_of(same)));
  return has_room;
}

Term FreeRequest::within_limits(const FreeJob& job, const Submitter& who) const {
  Terms options;
  for (Count index = 0; index <= count_of(times_); ++index) {
    const Minutes time =
        index == 0 ? *submit(job.site, who.user, route_.job.request).time_limit : times_[index - 1];
    if (time <= *who.longest || (index == 0 && time == kUnlimited))
      options.push_back(time_ == index && may_run(job, who, std::min(time, *who.longest)));
  }
  return any_of(options);
}

const FreeRequest::Placement& FreeRequest::place(Side side, NodeClassId node_class) {
  const Site& site = routes_.sites[side];
  const Submitter& who = *route_.who[side];
  const NodeClass& node = site.node_classes[node_class];
  const std::string profile = rules_profile(site, who.credentials.partition) + node_profile(node);
  const auto known = std::ranges::find(placements_[side], profile, &Placement::profile);
  if (known != placements_[side].end()) return *(placed_[side][node_class] = &*known);

  const FreeJob job(site, solver_, who.credentials.partition, node, nodes_);
  const Term has_room = link(job);
  const Term usable = solver_.define("usable", has_room && within_limits(job, who));
  // Where the encoding keeps only bounds, equal nodes must not pass for a difference.
  const auto twin = std::ranges::find(placements_[kOld], profile, &Placement::profile);
  if (twin != placements_[kOld].end()) {
    const FreeJob& old = twin->job;
    solver_.require(
        implies(has_room && twin->has_room, job.cores == old.cores && job.cpus == old.cpus &&
                                                job.memory == old.memory && job.gpus == old.gpus &&
                                                job.fits == old.fits));
  }
  placements_[side].push_back({job, profile, has_room, usable});
  return *(placed_[side][node_class] = &placements_[side].back());
}

Term FreeRequest::has_feature(const NodeClass& node) const {
  std::vector<Count> met{0};
  for (const std::string& name : *node.features)
    met.push_back(std::ranges::lower_bound(features_, name) - features_.begin() + 1);
  return is_one_of(feature_, met);
}

Term FreeRequest::gets_another_share() const {
  const auto& [before, after] = routes_.sites;
  std::set<Both<const Placement*>> seen;
  Terms differences;
  for (const auto& [id, now] : placed_[kNew]) {
    for (const NodeId node : after.node_classes[id].nodes) {
      const NodeId old_node = before.find_node(after.nodes->names[node]);
      if (old_node == kNone || !placed_[kOld].contains(before.nodes->class_of[old_node])) continue;
      const Placement* then = placed_[kOld].at(before.nodes->class_of[old_node]);
      if (then->profile == now->profile || !seen.insert({then, now}).second) continue;
      const auto memory = [](const FreeJob& job) { return job.amount("mem", Measure::Held); };
      differences.push_back(then->usable && now->usable &&
                            (then->job.cpus != now->job.cpus || then->job.gpus != now->job.gpus ||
                             memory(then->job) != memory(now->job)));
    }
  }
  return nodes_ == 1 && memory_ == 0 && runs[kOld] && runs[kNew] && any_of(differences);
}

void FreeRequest::prefer_plain() const {
  Terms exact;
  for (const std::deque<Placement>& side : placements_) {
    for (const Placement& each : side) exact.push_back(implies(each.has_room, each.job.exact));
  }
  solver_.prefer(all_of(exact));
  for (Count index = 1; index < count_of(times_); ++index) solver_.prefer(time_ <= index);
  const Count narrower = range_of(route_, [](const auto& who) { return who.widest; }).first;
  solver_.prefer(nodes_ <= 2 || nodes_ == narrower + 1);
  solver_.prefer(cpus_ == nodes_ || is_one_of(cpus_, cpu_edges_));
  solver_.prefer(extra_count_ == nodes_);
  std::vector<Count> untyped{0};
  for (Count index = 0; index < count_of(extras_); ++index) {
    if (extras_[index].type.empty()) untyped.push_back(index + 1);
  }
  solver_.prefer(is_one_of(extra_, untyped));
  solver_.prefer(memory_ <= nodes_ * (2 * most_memory_));
  solver_.prefer(memory_ == solver_.integer("gigabytes", 0, 1'000'000) * 1000);
}

TraceJob FreeRequest::job() const {
  TraceJob job = route_.job;
  Request& flags = job.request;
  const Count nodes = solver_.value(nodes_);
  const Count cpus = solver_.value(cpus_);
  const Count count = solver_.value(extra_count_);
  if (nodes > 1) flags.min_nodes = flags.max_nodes = nodes;
  if (cpus > nodes) (nodes > 1 ? flags.tasks : flags.cpus_per_task) = cpus;
  if (const Count memory = solver_.value(memory_); memory > 0) flags.mem = ceil_div(memory, nodes);
  if (flags.command == Command::Qsub) {  // it says ppn and pmem
    const Count each = ceil_div(cpus, nodes);
    flags.tasks = flags.cpus_per_task = std::nullopt;
    if (each > 1) {
      flags.min_nodes = flags.max_nodes = nodes;
      flags.tasks_per_node = each;
    }
    if (flags.mem) flags.mem_per_cpu = ceil_div(*std::exchange(flags.mem, std::nullopt), each);
  }
  if (const Count index = solver_.value(time_); index > 0) flags.time = times_[index - 1];
  if (const Count index = solver_.value(feature_); index > 0)
    flags.constraint = features_[index - 1];
  if (const Count index = solver_.value(extra_); index > 0) {
    const Extra& extra = extras_[index - 1];
    if (extra.is_license) {
      flags.licenses = {{extra.name, count}};
    } else if (extra.name == "gpu" && count % nodes != 0) {
      flags.gpus = {extra.name, extra.type, count};
    } else {
      flags.gres = {{extra.name, extra.type, ceil_div(count, nodes)}};
    }
  }
  return job;
}

std::optional<std::string> plainest(Solver& solver, const std::string& name, Terms goals,
                                    const Terms& flags) {
  const auto with_only = [&](std::size_t kept) {
    Terms narrowed = goals;
    for (std::size_t index = 0; index < flags.size(); ++index) {
      if (index != kept) narrowed.push_back(!flags[index]);
    }
    return solver.check(name, narrowed) == Answer::Possible;
  };
  // Most answers have one flag or none, and those questions are much easier.
  bool found = false;
  for (std::size_t kept = flags.size() + 1; kept > 0 && !found; --kept)
    found = (kept > flags.size() || !flags[kept - 1].is_false()) && with_only(kept - 1);
  if (!found && solver.check(name, goals) != Answer::Possible) return std::nullopt;

  std::string given;
  for (const Term& flag : flags) {
    goals.push_back(!flag);
    const bool is_needed = solver.holds(flag) && solver.check(name, goals) != Answer::Possible;
    if (is_needed) goals.back() = flag;
    given += is_needed ? '+' : '-';
  }
  solver.solve(name, goals);  // for round numbers; if it gives up, the last model stands
  return given;
}

}  // namespace sverify::changes

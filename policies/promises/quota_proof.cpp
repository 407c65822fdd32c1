// A limit is tested whenever a job that it binds starts, so all such jobs together keep to it
// (LIM-5). Jobs under the same limits form a lane, and the solver sums the lanes.
#include <algorithm>
#include <map>
#include <set>

#include "encoder/job_limits.h"
#include "policies/promises/quota.h"

namespace sverify::promises {
namespace {

using Kind = Resource::Kind;
using Per = Promise::Per;

constexpr std::size_t kMostHolders = 4;
constexpr Count kManyJobs = 1'000'000'000;

Count times(Count first, Count second) {
  return second > 0 && first > kUnlimited / second ? kUnlimited : first * second;
}

// Whether the jobs on a node can together hold more than it has (SEL-5, PRE-11).
bool is_overcommitted(const Quota& quota, const NodeClass& node) {
  const Site& site = quota.site;
  const Resource& resource = quota.resource;
  const bool shares_cores =
      *site.preempt.gang ||
      std::any_of(node.partitions.begin(), node.partitions.end(),
                  [&](auto id) { return site.partitions[id].over_subscribe->rows > 1; });
  if (resource.kind == Kind::Gres)
    return (shares_cores && *site.select.type == SelectType::Linear) ||
           std::any_of(node.gres.begin(), node.gres.end(), [&](const Gres& gres) {
             return gres.name == resource.gres && gres.no_consume;
           });
  if (resource.kind == Kind::Cpus || resource.kind == Kind::Jobs) return shares_cores;
  return resource.kind == Kind::Submitted || resource.kind == Kind::Time;
}

// SEL-7: of all the partition's jobs on one node.
Count most_on(const Quota& quota, PartitionId partition, const NodeClass& node) {
  const Site& site = quota.site;
  const Kind kind = quota.resource.kind;
  if (is_overcommitted(quota, node)) return kManyJobs;
  const bool by_cpus = kind == Kind::Cpus || kind == Kind::Jobs;
  if (kind == Kind::Jobs && demand_of(site, {.partition = partition}, {}).takes_all_cpus) return 1;
  // DEM-6: CPUs that MaxMemPerCPU adds to a job are not counted against it.
  const bool leaks = kind == Kind::Cpus && *job_defaults(site, partition).max_mem_per_cpu > 0;
  const Count cap = by_cpus && !leaks && *site.select.type != SelectType::Linear
                        ? *site.partitions[partition].max_cpus_per_node
                        : kUnlimited;
  // DEM-3: the cap is tested before the last job is rounded up to whole cores or sockets.
  const bool by_socket =
      demand_of(site, {.partition = partition}, {}).unit == AllocationUnit::Socket;
  const Count unit = node.cpus_per_core() * (by_socket ? node.cores_per_socket : 1);
  // And on the threads that the job uses: with one of each core, it holds that many cores.
  const Count held = kind == Kind::Cpus ? times(cap, node.cpus_per_core()) : cap;
  return std::min(quota.resource.on(node), ceil_div(held, unit) * unit);
}

struct Cap {
  Pool pool;
  LimitKind kind;
  TresId tres;
  bool on_jobs;  // it bounds their number, not what they hold
  Count value;

  auto operator<=>(const Cap&) const = default;
};

struct Lane {
  PartitionId partition = kNone;
  Count each = kUnlimited;  // of one job
  std::vector<std::pair<Cap, Origin>> caps;
  Origin each_origin;
};

// A limit on nodes bounds all that is on them, and one on CPUs the nodes and the jobs.
Count in_units(const Quota& quota, const EffectiveLimit& limit, Count per_node) {
  const Kind kind = quota.resource.kind;
  if (limit.tres == kNone || kind == Kind::Submitted) return kUnlimited;
  if (tres_name(quota.site, limit) == quota.resource.tres) return limit.value;
  if (limit.tres == kNode) return times(limit.value, per_node);
  const bool needs_a_cpu = kind == Kind::Nodes || kind == Kind::Jobs;
  return limit.tres == kCpu && needs_a_cpu ? limit.value : kUnlimited;
}

Lane lane_of(const Quota& quota, const Submitter& who) {
  const Site& site = quota.site;
  const Resource& resource = quota.resource;
  Lane lane{.partition = who.credentials.partition, .each = 1};
  if (resource.kind == Kind::Time) return {lane.partition, *who.longest, {}, who.longest.origin};
  // Lanes that share a limit on nodes must agree on what a node is worth.
  Count of_any_node = 0;
  Count of_own_node = 0;
  for (NodeClassId id = 0; id < static_cast<NodeClassId>(site.node_classes.size()); ++id) {
    const NodeClass& node = site.node_classes[id];
    of_any_node =
        std::max(of_any_node, is_overcommitted(quota, node) ? kManyJobs : resource.on(node));
    if (site.in_partition(id, lane.partition))
      of_own_node = std::max(of_own_node, resource.on(node));
  }
  if (resource.is_physical()) lane.each = times(of_own_node, who.widest);
  for (const EffectiveLimit& limit : who.limits) {
    const Bound bound = forgets_running_jobs(site, limit) ? Bound::JobSize : bound_of(limit.kind);
    const bool on_jobs = bound == Bound::SubmittedJobs ||
                         (bound == Bound::RunningJobs && resource.kind != Kind::Submitted);
    const Count value = on_jobs ? limit.value : in_units(quota, limit, of_any_node);
    if (value == kUnlimited) continue;
    if (on_jobs || bound == Bound::PoolSize)
      lane.caps.emplace_back(Cap{limit.pool, limit.kind, limit.tres, on_jobs, value}, limit.origin);
    // MaxTRESPerNode is tested on the total divided by the nodes, rounded down.
    const Count each = bound == Bound::NodeSize ? times(value + 1, who.widest) - 1 : value;
    if ((bound == Bound::JobSize || bound == Bound::NodeSize) && each < lane.each) {
      lane.each = each;
      lane.each_origin = limit.origin;
    }
  }
  return lane;
}

// New users may join an account, and with no list of accounts there may be any number of them.
bool binds_holder(const Inquiry& inquiry, const Quota& quota, const Cap& cap) {
  if (quota.per == Per::Job) return true;
  const std::vector<Selector>& selectors = quota.promise.jobs.any;
  const bool lists_users = !quota.keeps_free && std::none_of(selectors.begin(), selectors.end(),
                                                             [](const Selector& each) {
                                                               return each.users.names.empty();
                                                             });
  const bool of_user = cap.pool.scope == Pool::Scope::UserInQos ||
                       (cap.pool.scope == Pool::Scope::Association &&
                        !quota.site.accounting.associations[cap.pool.owner].user.empty());
  if (of_user) return quota.per == Per::User || lists_users;
  return cap.pool.scope != Pool::Scope::AccountInQos || quota.per == Per::Account ||
         inquiry.given.accounting.associations_known;
}

// One holder's lanes with the caps numbered, so that holders who are set up alike are equal.
struct Sums {
  std::set<std::tuple<PartitionId, Count, std::vector<std::size_t>>> lanes;
  std::vector<std::pair<bool, Count>> caps;

  bool operator<(const Sums& other) const {
    return std::tie(lanes, caps) < std::tie(other.lanes, other.caps);
  }
};

Sums sums_of(const Inquiry& inquiry, const Quota& quota, const Holder& holder) {
  Sums sums;
  std::map<Cap, std::size_t> numbers;
  holder.for_each(inquiry, quota, [&](const Submitter& who) {
    const Lane lane = lane_of(quota, who);
    std::vector<std::size_t> under;
    bool counts_jobs = quota.per == Per::Job;
    for (const auto& bound : lane.caps) {
      const Cap& cap = bound.first;
      if (!binds_holder(inquiry, quota, cap)) continue;
      const auto [entry, is_new] = numbers.try_emplace(cap, numbers.size());
      if (is_new) sums.caps.emplace_back(cap.on_jobs, cap.value);
      under.push_back(entry->second);
      counts_jobs |= cap.on_jobs;
    }
    // Where there may be any number of jobs their size is no bound, so such lanes are alike.
    sums.lanes.emplace(lane.partition, counts_jobs || lane.each == 0 ? lane.each : kManyJobs,
                       std::move(under));
  });
  return sums;
}

void require_room(const Quota& quota, const std::map<PartitionId, Terms>& held, Solver& solver) {
  const Site& site = quota.site;
  std::map<NodeClassId, Terms> on_class;
  for (const auto& [partition, amounts] : held) {
    Terms parts;
    for (const NodeClassId id : *site.partitions[partition].classes) {
      if (!quota.covers(id)) continue;
      const NodeClass& node = site.node_classes[id];
      parts.push_back(solver.integer("on", 0, times(most_on(quota, partition, node), node.size())));
      on_class[id].push_back(parts.back());
    }
    solver.require(sum(amounts) == sum(parts));
  }
  for (const auto& [id, parts] : on_class) {
    const NodeClass& node = site.node_classes[id];
    if (quota.keeps_free || !is_overcommitted(quota, node))
      solver.require(sum(parts) <= quota.resource.on(node) * node.size());
  }
}

bool first_lanes_exceed(const Quota& quota, const Sums& sums, std::size_t count, Solver& solver) {
  solver.reset();
  std::vector<Terms> under(sums.caps.size());
  std::map<PartitionId, Terms> in_partition;
  Terms all_jobs;
  Terms all_held;
  for (const auto& [partition, each, caps] : sums.lanes) {
    if (all_jobs.size() == count) break;
    const Term jobs = all_jobs.emplace_back(solver.integer("jobs", 0, kManyJobs));
    const Term held = all_held.emplace_back(solver.integer("held", 0, kUnlimited));
    solver.require(held <= jobs * each);
    in_partition[partition].push_back(held);
    for (const std::size_t cap : caps) under[cap].push_back(sums.caps[cap].first ? jobs : held);
  }
  for (std::size_t cap = 0; cap < under.size(); ++cap)
    solver.require(sum(under[cap]) <= sums.caps[cap].second);
  if (quota.per == Per::Job) solver.require(sum(all_jobs) <= 1);
  require_room(quota, in_partition, solver);
  return solver.check("holding", {sum(all_held) > quota.most}) != Answer::Impossible;
}

// A few lanes mostly hold too much already, and Z3 is slow, and slow to stop, on hundreds.
bool may_exceed(const Quota& quota, const Sums& sums, Solver& solver) {
  constexpr std::size_t kFewLanes = 32;
  for (std::size_t count = kFewLanes;; count *= 4) {
    if (first_lanes_exceed(quota, sums, count, solver)) return true;
    if (count >= sums.lanes.size()) return false;
  }
}

}  // namespace

Setting<Count> most_alone(const Quota& quota, const Submitter& who) {
  const Lane lane = lane_of(quota, who);
  Setting<Count> least{kUnlimited};
  if (quota.per == Per::Job) least = {lane.each, lane.each_origin};
  for (const auto& [cap, origin] : lane.caps) {
    const Count value = cap.on_jobs ? times(cap.value, lane.each) : cap.value;
    if (value < *least) least = {value, origin};
  }
  return least;
}

std::vector<int> unbounded_holders(const Inquiry& inquiry, const Quota& quota,
                                   const std::vector<Holder>& holders, Solver& solver) {
  std::vector<int> found;
  std::set<Sums> seen;
  for (std::size_t index = 0; index < holders.size() && found.size() < kMostHolders; ++index) {
    const auto [sums, is_new] = seen.insert(sums_of(inquiry, quota, holders[index]));
    if (is_new && !sums->lanes.empty() && may_exceed(quota, *sums, solver))
      found.push_back(static_cast<int>(index));
  }
  return found;
}

}  // namespace sverify::promises

#include "verifier/live/variants.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "formats/trace_file.h"
#include "model/submission.h"

namespace sverify {
namespace {

constexpr Minutes kRoundTimes[] = {5,   10,  15,  20,   30,   45,   60,   90,   120,  180,   240,
                                   360, 480, 720, 1080, 1440, 2160, 2880, 4320, 7200, 10080, 20160};
// With another change, only these.
constexpr Minutes kShortTimes[] = {15, 60, 240};
constexpr Count kSteps = 16;
constexpr Count kFewNodes = 1000;  // on which a try costs little
constexpr std::size_t kMostNames = 12;

// On the scale of the logarithm of a ratio: halving something costs 0.7.
constexpr double kOtherName = 0.3;
constexpr double kDroppedFlag = 0.6;
constexpr double kTwoChanges = 100;

double shrinking(Count from, Count to) {
  return std::log(static_cast<double>(from) / static_cast<double>(to));
}

// Every smaller number, or past `steps` of them some evenly spaced and each power of two.
std::set<Count> below(Count value, Count steps = kSteps) {
  std::set<Count> values;
  for (Count step = 1; step < steps; ++step) values.insert(value * step / steps);
  for (Count power = 1; power < value; power *= 2) values.insert(power);
  values.erase(0);
  return values;
}

class Variants {
 public:
  Variants(const Site& site, const LiveJob& job)
      : site_(site),
        job_(job),
        request_(job.request),
        taken_(submit(site, job.user, job.request)) {}

  std::vector<Variant> all() && {
    add_sizes();
    add_memory();
    add_gpus();
    add_flags();
    add_names();
    add_fewer_shared_nodes();
    add_times();
    std::stable_sort(
        variants_.begin(), variants_.end(),
        [](const Variant& one, const Variant& other) { return one.cost < other.cost; });
    return std::move(variants_);
  }

 private:
  // `change` is made to the job's request, and to an empty one for its spelling.
  template <class Change>
  Request& add(std::string aspect, double cost, Change change) {
    Request alone;
    change(alone);
    change(variants_.emplace_back(Variant{request_, {to_flags(alone)}, std::move(aspect), cost})
               .request);
    return variants_.back().request;
  }

  Request& add_without(const std::string& flag) {
    return variants_.emplace_back(Variant{request_, {"no " + flag}, flag, kDroppedFlag}).request;
  }

  // A queued job shows the CPUs that its tasks need on a node as if they had been asked for.
  void add_sizes() {
    const Count nodes = request_.min_nodes.value_or(1);
    const Count tasks = request_.tasks.value_or(1);
    const Count steps = site_.node_count() <= kFewNodes ? 4 * kSteps : kSteps;
    for (const Count fewer : request_.nodelist.empty() ? below(nodes, steps) : std::set<Count>()) {
      Request& changed = add("nodes", shrinking(nodes, fewer), [&](Request& request) {
        request.min_nodes = request.max_nodes = fewer;
        if (tasks > nodes && !request_.tasks_per_node) request.tasks = tasks * fewer / nodes;
      });
      if (changed.tasks == tasks) changed.tasks.reset();
    }
    const Count each = request_.tasks_per_node.value_or(tasks > nodes ? tasks : 1);
    for (const Count fewer : below(each)) {
      if (!request_.tasks_per_node && fewer < nodes) continue;
      Request& changed = add("tasks", shrinking(each, fewer), [&](Request& request) {
        (request_.tasks_per_node ? request.tasks_per_node : request.tasks) = fewer;
      });
      if (request_.tasks_per_node) changed.tasks.reset();
      changed.min_cpus.reset();
    }
    for (const auto field : {&Request::cpus_per_task, &Request::cpus_per_gpu}) {
      const Count cpus = (request_.*field).value_or(1);
      for (const Count fewer : below(cpus))
        add("cpus", shrinking(cpus, fewer), [&](Request& request) {
          request.*field = fewer;
        }).min_cpus.reset();
    }
  }

  void add_memory() {
    if (taken_.entries.empty() || !taken_.entries.front().demand.tracks_memory) return;
    using Per = MemoryDemand::Per;
    const Demand& demand = taken_.entries.front().demand;
    Megabytes amount = demand.memory.amount;
    for (const NodeClassId id : demand.classes) {
      if (demand.memory.per == Per::AllOfNode)
        amount = std::max(amount, site_.node_classes[id].usable_memory());
    }
    const auto field = demand.memory.per == Per::Cpu   ? &Request::mem_per_cpu
                       : demand.memory.per == Per::Gpu ? &Request::mem_per_gpu
                                                       : &Request::mem;
    const Megabytes unit = amount > 4096 ? 1024 : 250;
    for (const Count units : below(ceil_div(amount, unit))) {
      add("memory", shrinking(amount, units * unit),
          [&](Request& request) { request.*field = units * unit; });
    }
  }

  void add_gpus() {
    for (std::size_t index = 0; index < request_.gres.size(); ++index) {
      const GresRequest& asked = request_.gres[index];
      const auto with = [&](const GresRequest& other) {
        return [&, other](Request& request) { (request.gres = request_.gres)[index] = other; };
      };
      for (const Count fewer : below(asked.count))
        add(asked.name, shrinking(asked.count, fewer), with({asked.name, asked.type, fewer}));
      if (!asked.type.empty()) add("type", kDroppedFlag, with({asked.name, "", asked.count}));
    }
    if (!request_.gpus) return;
    const GresRequest& asked = *request_.gpus;
    for (const Count fewer : below(asked.count)) {
      add("gpu", shrinking(asked.count, fewer), [&](Request& request) {
        request.gpus = {asked.name, asked.type, fewer};
      });
    }
    if (!asked.type.empty())
      add("type", kDroppedFlag, [&](Request& request) {
        request.gpus = {asked.name, "", asked.count};
      });
  }

  void add_flags() {
    if (request_.exclusive != Exclusive::No) add_without("--exclusive").exclusive = Exclusive::No;
    if (!request_.constraint.empty()) add_without("--constraint").constraint.clear();
    if (!request_.nodelist.empty()) add_without("--nodelist").nodelist.clear();
    if (!request_.exclude.empty()) add_without("--exclude").exclude.clear();
    if (!request_.reservation.empty()) add_without("--reservation").reservation.clear();
  }

  // Other partitions, QOS and accounts that the user is known to have.
  void add_names() {
    const Accounting& accounting = site_.accounting;
    const Credentials own =
        taken_.entries.empty() ? Credentials{} : taken_.entries.front().credentials;
    NameList qos;
    if (own.association != kNone && accounting.qos_known)
      qos = *accounting.associations[own.association].qos;
    const std::size_t before = variants_.size();
    for (const Partition& partition : site_.partitions) {
      if (std::count(request_.partitions.begin(), request_.partitions.end(), partition.name) > 0 ||
          (request_.partitions.empty() && *partition.is_default) ||
          (site_.groups.empty() && !partition.allow_groups->empty()) ||
          !allows_user(site_, site_.find_partition(partition.name), job_.user) ||
          variants_.size() - before == kMostNames) {
        continue;
      }
      const NameList& allowed = *partition.allow_qos;
      const auto usable =
          std::find_first_of(allowed.begin(), allowed.end(), qos.begin(), qos.end());
      const bool needs_qos = usable != allowed.end() && own.qos != kNone &&
                             !allows_qos(site_, site_.find_partition(partition.name), own.qos);
      add("partition", needs_qos ? 2 * kOtherName : kOtherName, [&](Request& request) {
        request.partitions = {partition.name};
        if (needs_qos) request.qos = *usable;
      });
    }
    qos.resize(std::min(qos.size(), kMostNames));
    for (const std::string& name : qos) {
      if (accounting.find_qos(name) != own.qos)
        add("qos", kOtherName, [&](Request& request) { request.qos = name; });
    }
    std::set<std::string> accounts;
    for (const Association& row : accounting.associations) {
      if (row.user != job_.user || own.association == kNone || accounts.size() == kMostNames ||
          row.account == accounting.associations[own.association].account) {
        continue;
      }
      if (accounts.insert(row.account).second)
        add("account", kOtherName, [&](Request& request) { request.account = row.account; });
    }
  }

  void add_fewer_shared_nodes() {
    if (request_.exclusive == Exclusive::No) return;
    for (Variant both : std::vector(variants_)) {
      if (both.aspect != "nodes") continue;
      both.request.exclusive = Exclusive::No;
      both.changes.emplace_back("no --exclusive");
      both.aspect = "two";
      both.cost += kTwoChanges + kDroppedFlag;
      variants_.push_back(std::move(both));
    }
  }

  void add_times() {
    const Minutes limit = request_.time.value_or(*taken_.time_limit);
    const Minutes scale = std::min(limit, kYear / kMinute);
    const auto shorten = [](Request& request, Minutes time) {
      request.time = time;
      if (request.time_min > time) request.time_min.reset();
    };
    // Every fourth step of each aspect.
    const std::vector<Variant> others = variants_;
    for (const Variant& other : others) {
      const auto cheaper = std::count_if(others.begin(), others.end(), [&](const Variant& peer) {
        return peer.aspect == other.aspect && peer.cost < other.cost;
      });
      if (cheaper % 4 != 0 || other.changes.size() > 1) continue;
      for (const Minutes time : kShortTimes) {
        if (time >= limit) continue;
        Variant& both = variants_.emplace_back(other);
        shorten(both.request, time);
        both.changes.push_back(to_flags({.time = time}));
        both.aspect = "two";
        both.cost += kTwoChanges + shrinking(scale, time);
      }
    }
    for (const Minutes time : kRoundTimes) {
      if (time < limit)
        add("time", shrinking(scale, time), [&](Request& request) { shorten(request, time); });
    }
  }

  const Site& site_;
  const LiveJob& job_;
  const Request& request_;
  const Submission taken_;
  std::vector<Variant> variants_;
};

}  // namespace

std::vector<Variant> variants_of(const Site& site, const LiveJob& job) {
  return Variants(site, job).all();
}

}  // namespace sverify

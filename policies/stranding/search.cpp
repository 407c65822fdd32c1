// Equal jobs of one user fill a node beyond their share, and another user's job finds no room.
#include "policies/stranding/search.h"

#include <fmt/core.h>

#include <algorithm>

#include "encoder/job_limits.h"
#include "policies/stranding/monitor.h"
#include "policies/venues.h"

namespace sverify {
namespace {

constexpr Minutes kHolderTime = 60;
constexpr Minutes kWaiterTime = 10;
constexpr Count kMostJobs = 40;  // that fill a whole partition

// The partition's and the limits' lower bounds.
Count least_width(const Site& site, const Submitter& who) {
  Count width = fewest_nodes(site, who);
  for (const EffectiveLimit& limit : who.limits) {
    if (limit.kind == LimitKind::MinTresPerJob && limit.tres == kNode)
      width = std::max(width, limit.value);
  }
  return width;
}

class Search {
 public:
  Search(const Inquiry& inquiry, const Suspect& suspect, Solver& solver, const Offer& offer)
      : site_(inquiry.site),
        node_class_(suspect.node_class),
        node_(site_.node_classes[node_class_]),
        waiter_(*suspect.parties[0]),
        holder_(*suspect.parties[1]),
        excess_(static_cast<Excess>(suspect.variant)),
        plainly_(suspect.severity > Severity::Note),
        width_(std::max(least_width(site_, waiter_), least_width(site_, holder_))),
        solver_(solver),
        offer_(offer),
        most_copies_(kHoldersPerDepth * inquiry.depth),
        tries_(inquiry.depth) {}

  // The plainest story has one holder, and the smallest job waiting.
  void run() {
    if (width_ > node_.size() || solve(1, true)) return;
    const Count most = copies_that_fit();
    if (most == 0 || (most > 1 && solve(most, true))) return;
    for (const Count copies : widths(1, most)) {
      if (solve(copies, false)) return;
    }
  }

 private:
  // A limit on minutes leaves a short job more room.
  static Minutes time_of(const Submitter& who, Minutes wanted) {
    for (const EffectiveLimit& limit : who.limits) {
      if (bound_of(limit.kind) == Bound::TresMinutes) wanted = kWaiterTime;
    }
    return std::min(wanted, *who.longest);
  }

  // What the holder's partition may use of a node (SEL-7).
  Count holders_cpus() const {
    if (*site_.select.type == SelectType::Linear) return node_.usable_cpus();
    const Count cap = *site_.partitions[holder_.credentials.partition].max_cpus_per_node;
    return std::min(cap, node_.usable_cpus());
  }

  FreeJob job_of(const Submitter& who) const {
    return {site_, solver_, who.credentials.partition, node_, width_};
  }

  // SEL-5
  Count rows() const {
    const OverSubscribe& sharing = *site_.partitions[holder_.credentials.partition].over_subscribe;
    return sharing.mode == OverSubscribe::Mode::Force &&
                   holder_.credentials.partition == waiter_.credentials.partition
               ? sharing.rows
               : 1;
  }

  // Under select/cons_res, GPU jobs then compete for single cores, which no model here follows.
  bool binds_to_part_of_a_socket() const {
    return *site_.select.type == SelectType::ConsRes &&
           std::any_of(node_.gres.begin(), node_.gres.end(), [&](const Gres& gres) {
             return !gres.cores->empty() && std::ssize(*gres.cores) < node_.cores_per_socket;
           });
  }

  Term holds_too_much(const FreeJob& job, Count copies) const {
    const Holder holder(job);
    return job.exact && (copies == 1 || !binds_to_part_of_a_socket() || job.gpus == 0) &&
           (plainly_ ? holder.has_plainly(excess_) : holder.has(excess_)) &&
           may_run(job, holder_, time_of(holder_, kHolderTime), copies) &&
           job.cores * copies <= width_ * node_.usable_cores() * rows() &&
           job.cpus * copies <= width_ * holders_cpus() * rows() &&
           job.gpus * copies <= width_ * node_.gres_count("gpu") &&
           (!job.usual.tracks_memory || job.memory * copies <= width_ * node_.usable_memory());
  }

  // How many of the plainest holder a node takes.
  Count copies_that_fit() {
    solver_.reset();
    const FreeJob job = job_of(holder_);
    solver_.require(holds_too_much(job, 1));
    job.prefer_plain();
    if (solver_.solve("holder") != Answer::Possible) return 0;
    Count copies = 1;
    while (copies < most_copies_ && solver_.holds(holds_too_much(job, copies + 1))) ++copies;
    return copies;
  }

  // It asks for GPUs that nobody asked for, and for no more than their share of the rest.
  Term waits_for_gpus(const FreeJob& waiter, const Term& asked_by_holders) const {
    const Count gpus = node_.gres_count("gpu");
    return waiter.gpus_asked > 0 && asked_by_holders + waiter.gpus_asked <= width_ * gpus &&
           (waiter.cpus_asked == width_ ||
            waiter.cpus_asked * gpus <= waiter.gpus_asked * node_.usable_cpus()) &&
           (waiter.memory_by_default || !Holder(waiter).over_gpus_memory);
  }

  Term waits_for_cores(const FreeJob& waiter, const Term& held_cpus) const {
    const Count open = open_cpus(site_, node_);
    return waiter.gpus_asked == 0 && held_cpus + waiter.cpus <= width_ * open &&
           (waiter.memory_by_default ||
            waiter.memory * open <= waiter.cpus * node_.usable_memory());
  }

  // The waiting job lacks what the excess took, and nothing else.
  Term stranded(const FreeJob& waiter, const FreeJob& holder, Count copies) const {
    const Term for_gpus = waits_for_gpus(waiter, holder.gpus_asked * copies);
    const Term no_cores =
        holder.cores * copies + waiter.cores > width_ * node_.usable_cores() * rows() ||
        (holder_.credentials.partition == waiter_.credentials.partition &&
         holder.cpus * copies + waiter.cpus_asked > width_ * holders_cpus() * rows());
    const Term no_memory = holder.usual.tracks_memory && waiter.usual.tracks_memory &&
                           holder.memory * copies + waiter.memory > width_ * node_.usable_memory();
    const Term modest = !Holder(waiter).took_memory;
    switch (excess_) {
      case Excess::NoDefaultMemory:
      case Excess::DefaultMemory:
      case Excess::DefaultMemoryPerGpu:
        return no_memory && !no_cores &&

               (for_gpus || waits_for_cores(waiter, holder.cpus * copies));
      case Excess::DefaultCpusPerGpu:
      case Excess::MemoryCap:
        return for_gpus && no_cores && !no_memory;
      case Excess::WholeNode:
        return for_gpus && modest &&
               (holder.usual.memory.per == MemoryDemand::Per::Cpu || !no_memory);
      case Excess::CpuJobs:
        // Ordinary jobs lock out even the smallest job that wants a GPU.
        return for_gpus && modest && (no_cores || no_memory) &&
               (!plainly_ || (waiter.gpus_asked == width_ && waiter.cpus_asked == width_));
      case Excess::GpuShare:
        return for_gpus && modest && (no_cores || no_memory);
      case Excess::GpuBinding:
        return for_gpus && !no_cores && !no_memory &&
               holder.cores * copies == width_ * node_.cores_per_socket &&
               waiter.gpus_asked > width_ * (node_.gres_count("gpu") - gpus_on_a_socket(node_));
    }
    return false;
  }

  // True ends the search.
  bool solve(Count copies, bool smallest_waits) {
    solver_.reset();
    const FreeJob holder = job_of(holder_);
    const FreeJob waiter = job_of(waiter_);
    solver_.require(holds_too_much(holder, copies) && waiter.exact &&
                    may_run(waiter, waiter_, time_of(waiter_, kWaiterTime)) &&
                    stranded(waiter, holder, copies));
    if (smallest_waits) solver_.require(waiter.cpus_asked == width_ && waiter.gpus_asked <= width_);
    if (solver_.check("stranded") != Answer::Possible) return false;
    if (excess_ == Excess::GpuBinding) solver_.prefer(waiter.cpus_asked == waiter.gpus_asked);
    waiter.prefer_plain();
    holder.prefer_plain();
    solver_.prefer(holder.cpus_asked == width_ * holders_cpus());
    solver_.prefer(holder.cpus_asked == holder.cpus);
    solver_.prefer(waiter.memory == width_ * 1000);
    if (solver_.solve("stranded") != Answer::Possible) return false;

    Request holding = holder.request(holder_.request);
    Request waiting = waiter.request(waiter_.request);
    holding.time = time_of(holder_, kHolderTime);
    waiting.time = time_of(waiter_, kWaiterTime);
    if (excess_ == Excess::GpuBinding && !waiter.usual.binds_gres) waiting.enforce_binding = true;
    return on_every_node(holding, waiting, copies) || on_named_nodes(holding, waiting, copies) ||
           --tries_ == 0;
  }

  // Holders as wide as the partition leave Slurm no choice of nodes.
  bool on_every_node(const Request& holding, const Request& waiting, Count copies) const {
    Count nodes = 0;
    for (const NodeClassId id : demand_of(site_, holder_.credentials, holding).classes) {
      if (*site_.node_classes[id].available) nodes += site_.node_classes[id].size();
    }
    if (ceil_div(nodes, holder_.widest) * copies > std::max(kMostJobs, copies)) return false;
    std::vector<Request> holders;
    for (; nodes > 0; nodes -= holder_.widest) {
      Request wide = holding;
      if (const Count width = std::min(nodes, holder_.widest); width > 1)
        wide.min_nodes = wide.max_nodes = width;
      holders.insert(holders.end(), copies, wide);
    }
    return offer_(trace_of(holders, waiting));
  }

  bool on_named_nodes(Request holding, Request waiting, Count copies) const {
    holding.nodelist = waiting.nodelist = first_nodes(site_, node_class_, width_);
    return offer_(trace_of(std::vector<Request>(copies, holding), waiting));
  }

  Trace trace_of(const std::vector<Request>& holders, const Request& waiting) const {
    const Seconds pause = stranded_after(site_);
    const Seconds runtime = std::max(10 * kMinute, 3 * pause);
    Trace trace{.until = runtime + pause + 2 * kMinute, .victim = "waiting"};
    for (const Request& request : holders) {
      const std::string name =
          holders.size() == 1 ? "holder" : fmt::format("holder-{}", trace.jobs.size() + 1);
      trace.jobs.push_back({name, 0, holder_.user, runtime, std::nullopt, request});
      trace.culprits.push_back(name);
    }
    trace.jobs.push_back({trace.victim, pause, waiter_.user, kMinute, std::nullopt, waiting});
    return trace;
  }

  const Site& site_;
  NodeClassId node_class_;
  const NodeClass& node_;
  const Submitter& waiter_;
  const Submitter& holder_;
  Excess excess_;
  bool plainly_;
  Count width_;
  Solver& solver_;
  const Offer& offer_;
  Count most_copies_;
  int tries_;
};

}  // namespace

void search_stranding(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
                      const Offer& offer) {
  Search(inquiry, suspect, solver, offer).run();
}

}  // namespace sverify

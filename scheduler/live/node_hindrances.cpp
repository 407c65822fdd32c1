// Why a job does not fit the nodes, or does and is not started.
#include <algorithm>
#include <unordered_set>

#include "model/preemption.h"
#include "scheduler/live/hindrances.h"
#include "scheduler/live/lack.h"
#include "scheduler/reservations.h"
#include "scheduler/run_now.h"
#include "scheduler/will_run.h"

namespace sverify::scheduler {
namespace {

using Kind = Hindrance::Kind;

class NodeInquest {
 public:
  NodeInquest(const Loaded& loaded, const Entry& entry, const std::vector<Entry*>& order,
              const std::vector<Booking>& bookings, Standing& standing)
      : loaded_(loaded),
        state_(loaded.state),
        site_(state_.site),
        cluster_(state_.cluster),
        entry_(entry),
        record_(state_.timeline.jobs[entry.job->id]),
        standing_(standing),
        in_reach_(nodes_in_reach(state_, entry)),
        usable_(nodes_unreserved(state_, entry)),
        candidates_(preemption_candidates(cluster_, entry, 0)),
        lacks_(lacks_of(state_, entry)) {
    std::unordered_set<JobId> ids;
    for (const Entry* other : order) {
      if (other == &entry) break;
      if (other->job->role == Role::Probe) continue;
      ahead_.push_back(other);
      ids.insert(other->job->id);
    }
    for (const Booking& booking : bookings) {
      if (ids.contains(booking.job)) booked_.push_back(&booking);
    }
  }

  void run() {
    if (fits(usable_, candidates_)) {
      if (standing_.hindrances.empty()) explain_passing_over();
      return;
    }
    if (!claim_alone(cluster_, entry_, in_reach_)) return add_nodes_down();
    if (fits(in_reach_, candidates_)) return add_reservations_and_jobs();
    if (add_closed_cores()) return;
    if (cluster_.has_owners(entry_) && fits_among_owners()) add_owners();
    add_exempt_jobs();
    const std::size_t first = standing_.hindrances.size();
    add_busy(in_reach_);
    put_later_reservations_at(first);
    if (fits(*entry_.eligible, candidates_) && !entry_.eligible->within(cluster_.up()) &&
        entry_.job->reservation == nullptr) {
      add_nodes_down();
    }
  }

 private:
  bool starts(const std::optional<Selection>& found) const {
    return found && (!found->supposed || !found->victims.empty() || *site_.preempt.gang);
  }
  bool fits(const Bits& nodes, const Allocations& candidates) const {
    return starts(select_now(cluster_, entry_, nodes, candidates, nullptr));
  }
  bool fits_among_owners() const {
    return place(Scene{cluster_}, entry_, usable_ - cluster_.unshared(), first_try(entry_)) ||
           (!candidates_.empty() &&
            starts(select_victims(cluster_, entry_, usable_, first_try(entry_), candidates_)));
  }

  template <class Test>
  Bits nodes_where(Test test) const {
    Bits nodes(cluster_.size());
    for (NodeId node = 0; node < cluster_.size(); ++node) {
      if (test(lacks_[node])) nodes.set(node);
    }
    return nodes;
  }

  void blame_tenants(const Bits& nodes, Seconds ending_by, Hindrance& hindrance) const {
    for (const Allocation* other : cluster_.allocations()) {
      if (other->end <= ending_by && other->nodes_among(nodes) > 0)
        blame(loaded_, other->job(), hindrance);
    }
  }

  void add_nodes_down() {
    const Bits down = nodes_where([](Lack lack) { return lack == Lack::Down; });
    if (!down.any() || !claim_alone(cluster_, entry_)) {
      return standing_.add({.kind = Kind::Barred, .rule = "SUB-9", .name = "BadConstraints"});
    }
    if (standing_.hindrances.empty() || !standing_.hindrances.back().is_about_nodes())
      standing_.not_before = kNever;
    standing_.add({.kind = Kind::NodesDown, .rule = "SEL-3", .nodes = down.list()});
  }

  // The nodes outside the reservations may come free sooner. A reservation that has begun is then
  // no news, whereas one that has not explains idle nodes.
  void add_reservations_and_jobs() {
    const std::size_t first = standing_.hindrances.size();
    if (claim_alone(cluster_, entry_, usable_)) add_busy(usable_);
    const std::size_t middle = standing_.hindrances.size();
    const Bits taken = nodes_where([](Lack lack) { return lack == Lack::Reserved; });
    add_reservations(taken.any() ? taken : in_reach_, 0, {});
    const auto begin = standing_.hindrances.begin();
    const auto is_to_come = [](const Hindrance& one) { return one.until > 0; };
    if (std::any_of(begin + middle, standing_.hindrances.end(), is_to_come))
      std::rotate(begin + first, begin + middle, standing_.hindrances.end());
  }

  // Those that are still in the way when the running jobs have left it room matter more than they.
  void put_later_reservations_at(std::size_t place) {
    const Seconds from = standing_.not_before;
    if (site_.reservations.empty() || from >= kYear) return;
    Bits open = in_reach_;
    apply_reservations(site_, *entry_.job, from, from + span_of(*entry_.time_limit), open);
    if (claim_alone(cluster_, entry_, open)) return;
    std::vector<Hindrance>& all = standing_.hindrances;
    const std::size_t middle = all.size();
    add_reservations(in_reach_ - open, from, {Lack::Reserved});
    std::rotate(all.begin() + place, all.begin() + middle, all.end());
  }

  void add_reservations(const Bits& lost, Seconds from, const std::vector<Lack>& lacks) {
    for (const Reservation& other : site_.reservations) {
      if (&other == entry_.job->reservation || other.end <= from ||
          other.start >= from + span_of(*entry_.time_limit)) {
        continue;
      }
      const Bits nodes = Bits::of(cluster_.size(), other.nodes) & lost;
      if (!nodes.any()) continue;
      standing_.add({.kind = Kind::Reservation,
                     .rule = "SEL-3",
                     .nodes = nodes.list(),
                     .name = other.name,
                     .settings = {other.origin},
                     .until = other.start,
                     .lacks = lacks});
    }
  }

  // Says whether they are all that there is to tell.
  bool add_closed_cores() {
    const auto& closed = loaded_.closed_cores();
    if (closed.empty()) return false;
    const auto fits_beside = [&](bool reserved) {
      Scene scene{cluster_, std::vector<Stay>(cluster_.slots())};
      for (const Allocation* other : cluster_.allocations()) {
        if (closed.contains(other->job().id) != reserved) scene.stays[other->slot].to = -kNever;
      }
      return place(scene, entry_, in_reach_, first_try(entry_)).has_value();
    };
    const bool fits_once_jobs_end = fits_beside(true);
    const Reservation* const own = entry_.job->reservation;
    if (std::ranges::any_of(closed, [&](const auto& one) { return one.second == own; })) {
      if (fits_once_jobs_end) return false;
      standing_.add({.kind = Kind::Barred,
                     .rule = "SEL-3",
                     .name = "Resources",
                     .settings = {own->origin},
                     .reservations = {own->name}});
      return true;
    }
    if (fits_once_jobs_end && !fits_beside(false)) return false;
    if (fits_once_jobs_end) add_busy(in_reach_);
    for (const auto& [id, reservation] : closed) {
      const Bits nodes = state_.jobs[id].allocation->nodes & in_reach_;
      if (!nodes.any()) continue;
      standing_.add({.kind = Kind::Reservation,
                     .rule = "SEL-3",
                     .nodes = nodes.list(),
                     .name = reservation->name,
                     .settings = {reservation->origin},
                     .until = reservation->start,
                     .lacks = {Lack::Cpus}});
    }
    return true;
  }

  // SEL-8
  void add_owners() {
    const Bits owned = cluster_.foreign_to(entry_) & usable_;
    Hindrance found{.kind = Kind::Owner, .rule = "SEL-8", .nodes = owned.list()};
    if (*entry_.partition->exclusive_user)
      found.settings.push_back(entry_.partition->exclusive_user.origin);
    // `used` counts the jobs there that it may preempt.
    for (const Allocation* other : cluster_.allocations()) {
      if (other->job().user == entry_.job->user || other->nodes_among(owned) == 0) continue;
      blame(loaded_, other->job(), found);
      found.used += std::count(candidates_.begin(), candidates_.end(), other);
      if (found.settings.empty() && *other->entry->partition->exclusive_user)
        found.settings.push_back(other->entry->partition->exclusive_user.origin);
    }
    found.needed = entry_.demand.owns_node ? 1 : 0;
    standing_.add(std::move(found));
  }

  // PRE-6
  void add_exempt_jobs() {
    const Allocations later = preemption_candidates(cluster_, entry_, kYear);
    if (later.size() == candidates_.size()) return;
    const auto selection = select_now(cluster_, entry_, usable_, later, nullptr);
    if (!selection || selection->victims.empty()) return;
    Hindrance found{.kind = Kind::ExemptTime, .rule = "PRE-6"};
    for (const Allocation* victim : selection->victims) {
      if (victim->start + victim->entry->terms->exempt_time <= 0) continue;
      blame(loaded_, victim->job(), found);
      found.settings = {exempt_time(site_, victim->entry->credentials).origin};
    }
    standing_.add(std::move(found));
    preempts_later_ = true;
  }

  // Nodes that have the GPUs that it wants, or for a job without GPUs the CPUs, and little else.
  std::optional<Hindrance> stranded() const {
    const Demand& demand = entry_.demand;
    const bool wants_gres = !demand.gres.empty() || demand.gpus;
    const Bits nodes = nodes_where(
        [&](Lack lack) { return lack == Lack::Memory || (wants_gres && lack == Lack::Cpus); });
    const Count with_room = std::count(lacks_.begin(), lacks_.end(), Lack::None);
    if (!nodes.any() || nodes.count() + with_room < demand.min_nodes) return std::nullopt;
    Hindrance found{.kind = Kind::Stranded, .rule = "SEL-4", .nodes = nodes.list()};
    for (const Lack lack : {Lack::Cpus, Lack::Memory}) {
      const auto has_it = [&](NodeId node) { return lacks_[node] == lack; };
      if (std::any_of(found.nodes.begin(), found.nodes.end(), has_it)) found.lacks.push_back(lack);
    }
    if (wants_gres) found.name = demand.gpus ? demand.gpus->name : demand.gres.front().name;
    blame_tenants(nodes, kNever, found);
    return found;
  }

  void add_busy(const Bits& open) {
    const auto estimate = will_run(cluster_, entry_, open, {.exact = true});
    if (estimate && !preempts_later_ && open == in_reach_)
      standing_.not_before = std::max(standing_.not_before, estimate->start);
    if (!standing_.hindrances.empty() && standing_.hindrances.back().is_about_nodes()) return;

    const Plan* const plan = record_.plans.empty() ? nullptr : &record_.plans.back();
    const bool planned = plan != nullptr && !plan->nodes.empty();
    // BF-5: a plan rests on batches of job ends, and the main pass does not wait for it.
    const bool by_plan =
        planned && !(estimate && estimate->start < plan->start && is_unbooked(*estimate));
    const Bits nodes = by_plan    ? Bits::of(cluster_.size(), plan->nodes)
                       : estimate ? estimate->placement.nodes(cluster_.size())
                                  : open;
    const Seconds start = by_plan ? plan->start : estimate ? estimate->start : kNever;
    Hindrance busy{
        .kind = Kind::Busy,
        .rule = "SEL-4",
        .nodes = nodes.list(),
        .used = std::count(lacks_.begin(), lacks_.end(), Lack::None),
        .needed = entry_.demand.min_nodes,
        .total = std::ssize(lacks_) - std::count(lacks_.begin(), lacks_.end(), Lack::Unsuitable)};
    const auto nodes_with = [&](Lack lack) { return std::ranges::count(lacks_, lack); };
    const Lack commonest = std::ranges::max(
        {Lack::Other, Lack::Gres, Lack::Cpus, Lack::Memory, Lack::NotEmpty}, {}, nodes_with);
    if (commonest != Lack::Other) busy.lacks = {commonest};
    blame_tenants(nodes, start, busy);
    // A job that is suspended, or across the border of a reservation, has none of those CPUs.
    std::erase_if(busy.blockers, [&](JobId id) {
      const Allocation* const held = state_.jobs[id].allocation.get();
      return commonest == Lack::Cpus && held != nullptr &&
             std::ranges::all_of(held->holdings, [](const Holding& one) { return one.cpus == 0; });
    });
    if (busy.blockers.empty() && !busy.unseen_blockers) blame_tenants(open, kNever, busy);

    Hindrance behind{.kind = Kind::Behind, .rule = "BF-4"};
    for (const Booking* booking : booked_) {
      if (booking->from > 0 && (!planned || booking->from < start) && touches(*booking, nodes))
        behind.blockers.push_back(booking->job);
    }
    // Without a plan of its own it is also behind those that have none, and no other nodes.
    for (const Entry* other : ahead_) {
      const Job& job = *other->job;
      if (!planned && job.pending() && job.reason.kind != Reason::Limit &&
          job.reason.kind != Reason::Licenses && !other->barred &&
          other->eligible->within(*entry_.eligible) && other->eligible->overlaps(nodes)) {
        behind.blockers.push_back(job.id);
      }
    }
    if (behind.blockers.empty()) behind = main_pass_hindrance(&in_reach_);
    const bool is_next = entry_.job->reason.kind == Reason::Resources;
    std::optional<Hindrance> idle = stranded();
    if (idle) standing_.add(std::move(*idle));
    if (!behind.blockers.empty() && !is_next) standing_.add(behind);
    if (!idle) standing_.add(std::move(busy));
    if (!behind.blockers.empty() && is_next) standing_.add(std::move(behind));
  }

  bool is_unbooked(const Estimate& estimate) const {
    const Bits nodes = estimate.placement.nodes(cluster_.size());
    Bits unreserved = nodes;
    const Seconds end = estimate.start + span_of(*entry_.time_limit);
    return !apply_reservations(site_, *entry_.job, estimate.start, end, unreserved) &&
           std::ranges::none_of(booked_,
                                [&](const Booking* other) { return touches(*other, nodes); });
  }

  static bool touches(const Booking& booking, const Bits& nodes) {
    return std::any_of(booking.nodes.begin(), booking.nodes.end(),
                       [&](NodeId node) { return nodes.test(node); });
  }

  // MAIN-5, MAIN-6: the jobs at which the main pass stops, if they could use any of `wanted`.
  Hindrance main_pass_hindrance(const Bits* wanted) const {
    Hindrance found{.kind = Kind::Behind};
    for (const Wait& wait : record_.waits) {
      if (wait.rule != "MAIN-5" && wait.rule != "MAIN-6") continue;
      found.rule = wait.rule;
      for (const JobId id : wait.blockers) {
        const Job& other = state_.jobs[id];
        const auto competes = [&](const Entry& theirs) {
          return wanted == nullptr || theirs.eligible->overlaps(*wanted);
        };
        if (std::any_of(other.entries.begin(), other.entries.end(), competes))
          blame(loaded_, other, found);
      }
    }
    return found;
  }

  // It fits, so the main pass did not get to it, and backfill has the last word.
  void explain_passing_over() {
    const std::string rule = record_.plans.empty() ? "" : record_.plans.back().rule;
    Hindrance main = main_pass_hindrance(nullptr);
    if (rule == "BF-8" || rule == "BF-9") return add_unreached(rule, std::move(main.blockers));
    const Bits room =
        candidates_.empty() ? nodes_where([](Lack lack) { return lack == Lack::None; }) : usable_;
    Hindrance planned{.kind = Kind::Planned, .rule = "BF-4"};
    Bits taken(cluster_.size());
    const Seconds resolution = *site_.scheduler.bf_resolution;
    for (const Booking* booking : booked_) {
      if (booking->from <= 0 || booking->from - resolution >= span_of(*entry_.time_limit) ||
          !touches(*booking, room)) {
        continue;
      }
      planned.blockers.push_back(booking->job);
      planned.until = std::min(planned.until, booking->from);
      taken |= Bits::of(cluster_.size(), booking->nodes);
    }
    planned.nodes = (taken & room).list();
    if (!planned.blockers.empty()) return standing_.add(std::move(planned));
    const Wait* const last = record_.waits.empty() ? nullptr : &record_.waits.back();
    if (last == nullptr || last->rule == main.rule) {
      main.kind = main.blockers.empty() ? Kind::PassedOver : Kind::Behind;
      main.settings = {site_.scheduler.backfill.origin};
      return standing_.add(std::move(main));
    }
    Hindrance other{.kind = Kind::PassedOver, .rule = last->rule, .settings = {last->limit}};
    for (const JobId id : last->blockers) blame(loaded_, state_.jobs[id], other);
    standing_.add(std::move(other));
  }

  // BF-8, BF-9: the cap that the jobs ahead fill first.
  void add_unreached(const std::string& rule, std::vector<JobId> at_main_pass) {
    const SchedulerSettings& settings = site_.scheduler;
    struct Cap {
      const char* name;
      const Setting<Count>& value;
      bool same_user;
      bool same_partition;
    };
    const std::vector<Cap> caps =
        rule == "BF-9"
            ? std::vector<Cap>{{"bf_max_job_user_part", settings.bf_max_job_user_part, true, true},
                               {"bf_max_job_part", settings.bf_max_job_part, false, true},
                               {"bf_max_job_assoc", settings.bf_max_job_assoc, true, false},
                               {"bf_max_job_user", settings.bf_max_job_user, true, false}}
            : std::vector<Cap>{{"bf_max_job_test", settings.bf_max_job_test, false, false}};
    Hindrance found{.kind = Kind::Unreached, .rule = rule, .blockers = std::move(at_main_pass)};
    for (const Cap& cap : caps) {
      std::vector<JobId> counted;
      Count tries = 0;
      for (const Entry* other : ahead_) {
        const BoundLimit* const limit = other->job->reason.limit;
        if ((limit != nullptr && limit->tres == kNone) ||
            (cap.same_user && other->job->user != entry_.job->user) ||
            (cap.same_partition && other->partition != entry_.partition)) {
          continue;
        }
        if (tries < *cap.value) counted.push_back(other->job->id);
        tries += std::min(std::max<Count>(other->job->request().array.size(), 1),
                          *settings.bf_max_job_array_resv);
      }
      if (*cap.value == 0 || tries < *cap.value) continue;
      found.blockers.insert(found.blockers.end(), counted.begin(), counted.end());
      found.name = cap.name;
      found.total = *cap.value;
      found.used = tries;
      found.settings = {cap.value.origin};
      break;
    }
    if (found.name.empty() && rule == "BF-8" && *settings.bf_max_job_start == 0) {
      for (const Booking* booking : booked_) found.blockers.push_back(booking->job);
      found.name = "bf_node_space_size";
      found.total = *settings.bf_node_space_size;
      found.used = std::ssize(booked_);
      found.settings = {settings.bf_node_space_size.origin};
    }
    found.nodes = nodes_where([](Lack lack) { return lack == Lack::None; }).list();
    standing_.add(std::move(found));
  }

  const Loaded& loaded_;
  const State& state_;
  const Site& site_;
  const Cluster& cluster_;
  const Entry& entry_;
  const JobRecord& record_;
  Standing& standing_;
  const Bits in_reach_;
  const Bits usable_;
  const Allocations candidates_;
  const std::vector<Lack> lacks_;
  std::vector<const Entry*> ahead_;
  std::vector<const Booking*> booked_;  // by jobs ahead
  bool preempts_later_ = false;
};

}  // namespace

void add_nodes(const Loaded& loaded, const Entry& entry, const std::vector<Entry*>& order,
               const std::vector<Booking>& bookings, Standing& standing) {
  NodeInquest(loaded, entry, order, bookings, standing).run();
}

}  // namespace sverify::scheduler

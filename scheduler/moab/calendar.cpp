#include "scheduler/moab/calendar.h"

#include <algorithm>
#include <set>

#include "scheduler/layout.h"
#include "scheduler/record.h"

namespace sverify::scheduler {

Calendar::Calendar(const Cluster& cluster, Seconds now)
    : now_(now), cluster_(cluster), stays_(cluster.slots()) {
  for (const Allocation* held : cluster.allocations())
    stays_[held->slot] = {held->start, std::max(held->end, now + 1)};
}

std::unique_ptr<Allocation> Calendar::slot_at(const Entry& entry, Seconds start,
                                              const Bits& avoided) const {
  const Scene scene{.cluster = cluster_,
                    .stays = stays_,
                    .from = start,
                    .to = start + span_of(*entry.time_limit),
                    .staggered = staggered_,
                    .owners = true};
  // MOAB-14: nodes that are spoken for come first, which leaves the most to backfill.
  Try attempt = first_try(entry);
  attempt.favoured = &cluster_.busy();
  const std::optional<Placement> placement =
      place(scene, entry, (*entry.eligible & cluster_.up()) - avoided, attempt);
  if (!placement) return nullptr;
  std::unique_ptr<Allocation> slot = lay_out(scene, entry, *placement);
  slot->time_limit = *entry.time_limit;
  slot->start = scene.from;
  slot->end = scene.to;
  return slot;
}

std::unique_ptr<Allocation> Calendar::later_slot(const Entry& entry) const {
  std::set<Seconds> openings{now_ + 1};
  for (const Allocation* held : cluster_.allocations())
    openings.insert(std::max(stays_[held->slot].to, now_ + 1));
  const Bits none(cluster_.size());
  for (const Seconds start : openings) {
    if (std::unique_ptr<Allocation> slot = slot_at(entry, start, none)) return slot;
  }
  return nullptr;
}

void Calendar::book(const Allocation& allocation) {
  Allocation& own = *booked_.emplace_back(std::make_shared<Allocation>(allocation));
  cluster_.add(own);
  stays_.resize(cluster_.slots());
  stays_[own.slot] = {own.start, own.end};
  staggered_ |= own.start > now_;
}

void Calendar::vacate(const Allocation& allocation) {
  const auto& held = cluster_.allocations();
  cluster_.remove(**std::ranges::find(held, allocation.entry, &Allocation::entry));
}

std::vector<JobId> Calendar::jobs_in_the_way(const Entry& entry) const {
  return jobs_on(cluster_, *entry.eligible);
}

}  // namespace sverify::scheduler

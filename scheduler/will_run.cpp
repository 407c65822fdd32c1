#include "scheduler/will_run.h"

#include <algorithm>
#include <utility>

namespace sverify::scheduler {
namespace {

constexpr Seconds kFirstBatch = 30;

class Forecast {
 public:
  Forecast(const Cluster& cluster, const Entry& entry, const Bits& nodes, const WillRun& query,
           Sharing sharing)
      : cluster_(cluster),
        site_(cluster.site()),
        entry_(entry),
        nodes_(nodes),
        query_(query),
        linear_(*site_.select.type == SelectType::Linear),
        bounded_(!linear_ && has(site_.release, Behaviour::WillRunStaysInTrial)),
        shares_(may_share_cores(site_, entry)),
        unseen_(nodes_with_room(cluster, entry, nodes)),
        able_(nodes.size()),
        scene_{cluster},
        try_{.mates = linear_ && !entry.unshared ? 1 : 0, .sharing = sharing} {}

  std::optional<Estimate> run() {
    if (!bounded_ || query_.from <= query_.now) {
      if (auto placement = place_now()) return at_once(*placement);
    }
    const Allocations candidates = preemption_candidates(cluster_, entry_, query_.now);
    if (candidates.empty() && query_.now_only) return std::nullopt;
    if (set_stays(candidates)) {
      if (auto placement = place_now()) return at_once(*placement);
    }
    if (query_.now_only || !add_batch()) return std::nullopt;
    try_.busy_first = *site_.scheduler.bf_busy_nodes;
    return after_enough_ends();
  }

 private:
  Estimate at_once(const Placement& placement) const { return {query_.now, true, placement}; }

  void look_again_at(const Allocation& allocation) {
    if (allocation.holdings.size() == 1) {
      unseen_.assign(allocation.first_node, allocation.last_node + 1, true);
    } else {
      unseen_ |= allocation.nodes;
    }
  }

  // The scene's clock counts job ends. True if some job is gone before the first.
  bool set_stays(const Allocations& candidates) {
    scene_.stays.resize(cluster_.slots());
    bool changed = false;
    const auto drop = [&](const Allocation* allocation, bool cores_only) {
      scene_.stays[allocation->slot] = cores_only ? Stay{.yields_cores = true} : Stay{.to = 0};
      look_again_at(*allocation);
      changed = true;
    };
    for (const Allocation* candidate : candidates) {
      const PreemptMode mode = candidate->entry->terms->preempt_mode;
      if (mode == PreemptMode::Off && !linear_) {
        scene_.stays[candidate->slot].to = kNever - 1;
        continue;
      }
      drop(candidate, mode == PreemptMode::Suspend || mode == PreemptMode::Off);
      try_.suspends |= mode == PreemptMode::Suspend && *site_.preempt.type == PreemptType::Qos;
    }
    const bool later = bounded_ && query_.from > query_.now;
    if (later || (bounded_ && has(site_.release, Behaviour::OverdueJobsCountAsGone))) {
      for (; next_ != cluster_.allocations().end() && (*next_)->end <= query_.from; ++next_) {
        drop(*next_, false);
      }
    }
    return changed || later;
  }

  // The next job to end anywhere, leaving out candidates for preemption.
  const Allocation* next_to_end() {
    for (; next_ != cluster_.allocations().end(); ++next_) {
      const Stay& stay = scene_.stays[(*next_)->slot];
      if (stay.to == kNever && !stay.yields_cores) return *next_;
    }
    return nullptr;
  }

  // Lets the next job on the nodes end. False if there is none.
  bool add_leaver() {
    while (const Allocation* const allocation = next_to_end()) {
      const bool opens_batch = leavers_.size() == (batches_.empty() ? 0 : batches_.back());
      if ((bounded_ || opens_batch) && allocation->end > query_.to) return false;
      ++next_;
      const Count freed = allocation->nodes_among(nodes_);
      if (freed == 0) continue;
      freed_ += freed;
      leavers_.push_back(allocation);
      scene_.stays[allocation->slot].to = static_cast<Seconds>(leavers_.size());
      return true;
    }
    return false;
  }

  // Slurm closes a batch by the next job to end, even on nodes that are of no use.
  bool add_batch() {
    const std::size_t before = leavers_.size();
    while (add_leaver() && !linear_ && !query_.exact) {
      const Seconds first = leavers_.front()->end;
      const Seconds base = first - (first % kFirstBatch + kFirstBatch) % kFirstBatch + kFirstBatch;
      const Allocation* const next = next_to_end();
      if (next == nullptr || next->end - base <= width_) continue;
      widen_to(next->end - base);
      break;
    }
    if (leavers_.size() > before) batches_.push_back(leavers_.size());
    return leavers_.size() > before;
  }

  void widen_to(Seconds width) {
    const Seconds growth = *site_.scheduler.bf_window_linear;
    if (growth > 0) width_ += ceil_div(width - width_, growth) * growth;
    while (width_ < width) width_ *= 2;
  }

  // A node is looked at again only if a job has left it and it had nothing to offer before.
  std::optional<Placement> place_now() {
    unseen_ &= nodes_;
    unseen_ -= able_;
    if (!shares_ && entry_.demand.max_nodes == 1) {
      std::optional<Placement> placement = place(scene_, entry_, unseen_ |= able_, try_);
      if (placement) able_ = unseen_;
      unseen_.assign(0, unseen_.size(), false);
      return placement;
    }
    if (shares_) {
      able_ |= unseen_;
    } else {
      if (able_.count() + unseen_.count() < entry_.demand.min_nodes) return std::nullopt;
      for (const Offer& offer : offers(scene_, entry_, unseen_, try_)) {
        able_.assign(offer.begin, offer.end, true);
      }
    }
    unseen_.assign(0, unseen_.size(), false);
    return place(scene_, entry_, able_, try_);
  }

  std::optional<Placement> place_after(std::size_t count) {
    for (; seen_leavers_ < count; ++seen_leavers_) look_again_at(*leavers_[seen_leavers_]);
    scene_.from = static_cast<Seconds>(count);
    scene_.to = scene_.from + 1;
    return place_now();
  }

  // More ends only add room, so the first batch that is enough is found by doubling and halving.
  std::optional<Estimate> after_enough_ends() {
    const Count missing = entry_.demand.min_nodes - able_.count() - unseen_.count_common(nodes_);
    while (freed_ < missing) {
      if (!add_batch()) return std::nullopt;
    }
    const std::size_t first = batches_.size() - 1;
    std::size_t low = first;
    std::size_t high = first;
    std::optional<Placement> best;
    while (!(best = place_after(batches_[high]))) {
      low = high + 1;
      while (batches_.size() < 2 * low - first && add_batch()) continue;
      if (batches_.size() == low) return std::nullopt;
      high = batches_.size() - 1;
    }
    while (low < high) {
      const std::size_t middle = (low + high) / 2;
      if (auto placement = place_after(batches_[middle])) {
        best = std::move(placement);
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return after_end_of(*last_that_matters(batches_[high], *best), *best);
  }

  const Allocation* last_that_matters(std::size_t count, const Placement& placement) const {
    if (!linear_ && has(site_.release, Behaviour::PlanIgnoresOtherNodes)) {
      const Bits chosen = placement.nodes(cluster_.size());
      for (std::size_t i = count; i-- > 0;) {
        if (leavers_[i]->nodes.overlaps(chosen)) return leavers_[i];
      }
    }
    return leavers_[count - 1];
  }

  // BF-15
  Estimate after_end_of(const Allocation& last, const Placement& placement) const {
    const Seconds now = query_.now;
    if (last.end > now) return {last.end, false, placement};
    const Minutes over = last.entry->terms->over_time_limit;
    if (!linear_ && over >= kUnlimited) return {now + span_of(last.time_limit), true, placement};
    const Seconds killed = linear_ ? now : last.end + over * kMinute + *site_.kill_wait;
    return {std::max(killed, now + 1), killed <= now, placement};
  }

  const Cluster& cluster_;
  const Site& site_;
  const Entry& entry_;
  const Bits& nodes_;
  const WillRun& query_;
  const bool linear_;
  const bool bounded_;
  const bool shares_;
  Bits unseen_;  // nodes that may have come to offer something
  Bits able_;    // all that do in the latest scene so far, and perhaps more
  std::size_t seen_leavers_ = 0;
  Count freed_ = 0;  // by all leavers, counting a node once for each
  Scene scene_;
  Try try_;
  Allocations::const_iterator next_ = cluster_.allocations().begin();
  Allocations leavers_;
  std::vector<std::size_t> batches_;  // how many jobs have ended at each test
  Seconds width_ = kFirstBatch;
};

}  // namespace

std::optional<Estimate> will_run(const Cluster& cluster, const Entry& entry, const Bits& nodes,
                                 const WillRun& query) {
  // A job that only offers to share is first tried as if it did not.
  if (entry.sharing == Sharing::Shared && entry.job->request().constraint.empty() &&
      entry.partition->over_subscribe->mode == OverSubscribe::Mode::Yes) {
    auto alone = Forecast(cluster, entry, nodes, query, Sharing::OneRow).run();
    if (alone && alone->start <= query.now) return alone;
  }
  return Forecast(cluster, entry, nodes, query, entry.sharing).run();
}

}  // namespace sverify::scheduler

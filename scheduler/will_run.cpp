#include "scheduler/will_run.h"

#include <algorithm>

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
        roomy_(may_share_cores(site_, entry) ? nodes : nodes - cluster.full()),
        scene_{cluster},
        try_{.mates = linear_ && !entry.unshared ? 1 : 0, .sharing = sharing} {}

  std::optional<Estimate> run() {
    if (!bounded_ || query_.from <= query_.now) {
      if (auto placement = place(scene_, entry_, roomy_, try_)) return at_once(*placement);
    }
    const Allocations candidates = preemption_candidates(cluster_, entry_, query_.now);
    if (candidates.empty() && query_.now_only) return std::nullopt;
    if (set_stays(candidates)) {
      if (auto placement = place(scene_, entry_, roomy_, try_)) return at_once(*placement);
    }
    if (query_.now_only || leavers_.empty()) return std::nullopt;
    try_.busy_first = *site_.scheduler.bf_busy_nodes;
    return after_enough_ends();
  }

 private:
  Estimate at_once(const Placement& placement) const { return {query_.now, true, placement}; }

  // The scene's clock counts job ends. True if some job is gone before the first.
  bool set_stays(const Allocations& candidates) {
    scene_.stays.resize(cluster_.slots());
    bool changed = false;
    const auto drop = [&](const Allocation* allocation, bool cores_only) {
      scene_.stays[allocation->slot] = cores_only ? Stay{.yields_cores = true} : Stay{.to = 0};
      roomy_ |= allocation->nodes & nodes_;
      changed = true;
    };
    std::vector<bool> is_candidate(cluster_.slots());
    for (const Allocation* candidate : candidates) {
      is_candidate[candidate->slot] = true;
      const PreemptMode mode = candidate->entry->terms->preempt_mode;
      if (mode == PreemptMode::Off && !linear_) continue;
      drop(candidate, mode == PreemptMode::Suspend || mode == PreemptMode::Off);
      try_.suspends |= mode == PreemptMode::Suspend && *site_.preempt.type == PreemptType::Qos;
    }
    const bool drops_ended = bounded_ && (query_.from > query_.now ||
                                          has(site_.release, Behaviour::OverdueJobsCountAsGone));
    for (const Allocation* allocation : cluster_.allocations()) {
      if (drops_ended && allocation->end <= query_.from) {
        drop(allocation, false);
      } else if (bounded_ && allocation->end > query_.to) {
        break;
      } else if (!is_candidate[allocation->slot] && allocation->nodes.overlaps(nodes_)) {
        leavers_.push_back(allocation);
        scene_.stays[allocation->slot].to = static_cast<Seconds>(leavers_.size());
      }
    }
    return changed || (bounded_ && query_.from > query_.now);
  }

  // How many jobs have ended at each test.
  std::vector<std::size_t> batches() const {
    std::vector<std::size_t> counts;
    if (linear_ || query_.exact) {
      for (std::size_t count = 1; count <= leavers_.size(); ++count) counts.push_back(count);
      return counts;
    }
    const Seconds first = leavers_.front()->end;
    const Seconds base = first - (first % kFirstBatch + kFirstBatch) % kFirstBatch + kFirstBatch;
    const Seconds growth = *site_.scheduler.bf_window_linear;
    Seconds width = kFirstBatch;
    for (std::size_t count = 1; count <= leavers_.size(); ++count) {
      const Seconds next = end_after(leavers_[count - 1]);
      if (count < leavers_.size() && next <= base + width) continue;
      counts.push_back(count);
      if (count == leavers_.size()) break;
      if (growth > 0) width += std::max<Count>(ceil_div(next - base - width, growth), 1) * growth;
      while (growth == 0 && (width *= 2) < next - base) continue;
    }
    return counts;
  }

  // Slurm closes a batch by the next job to end anywhere, even on nodes that are of no use.
  Seconds end_after(const Allocation* allocation) const {
    const auto& all = cluster_.allocations();
    auto next = std::partition_point(all.begin(), all.end(), [&](const Allocation* other) {
      return other->end < allocation->end;
    });
    next = std::find(next, all.end(), allocation) + 1;
    const auto is_listed = [&](const Allocation* other) {
      return scene_.stays[other->slot].to > 0 && !scene_.stays[other->slot].yields_cores;
    };
    next = std::find_if(next, all.end(), is_listed);
    return next == all.end() ? kNever : (*next)->end;
  }

  std::optional<Placement> place_after(std::size_t count) {
    Bits freed = roomy_;
    for (std::size_t i = 0; i < count; ++i) freed |= leavers_[i]->nodes;
    scene_.from = static_cast<Seconds>(count);
    scene_.to = scene_.from + 1;
    return place(scene_, entry_, freed &= nodes_, try_);
  }

  // More ends only add room, so the first batch that is enough is found by doubling and halving.
  std::optional<Estimate> after_enough_ends() {
    const std::vector<std::size_t> counts = batches();
    std::size_t low = 0;
    std::size_t high = 0;
    std::optional<Placement> best;
    while (!(best = place_after(counts[high]))) {
      if (high + 1 == counts.size()) return std::nullopt;
      low = high + 1;
      high = std::min(2 * high + 1, counts.size() - 1);
    }
    while (low < high) {
      const std::size_t middle = (low + high) / 2;
      if (auto placement = place_after(counts[middle])) {
        best = std::move(placement);
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return after_end_of(*last_that_matters(counts[high], *best), *best);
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
  Bits roomy_;  // where the job could fit before any of the leavers ends
  Scene scene_;
  Try try_;
  Allocations leavers_;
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

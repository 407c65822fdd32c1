#include "scheduler/moab/ranking.h"

#include <algorithm>
#include <cmath>

#include "scheduler/record.h"

namespace sverify::scheduler {
namespace {

constexpr double kMostPriority = 1e15;

template <class Number>
double weighted(const PriorityTerm& term, Number factor) {
  const auto cap = static_cast<double>(*term.cap);
  const auto amount = static_cast<double>(factor);
  return static_cast<double>(*term.weight) * (cap > 0 ? std::min(amount, cap) : amount);
}

// Of the clock, so that all waiting jobs gain a minute at once.
Minutes minutes_between(Seconds from, Seconds to) {
  return (to + kYear) / kMinute - (from + kYear) / kMinute;
}

}  // namespace

Ranking::Ranking(State& state, Standings& standings)
    : state_(state),
      standings_(standings),
      weights_(state.site.moab->priority),
      uses_fairshare_(*weights_.tracks_usage && *weights_.fairshare.weight != 0 &&
                      std::ranges::any_of(weights_.of_fairshare.values,
                                          [](const auto& term) { return *term.weight != 0; })),
      ages_evenly_(!uses_fairshare_ && *weights_.expansion.weight == 0 &&
                   *weights_.queue_time.cap == 0 && *weights_.service.cap == 0 &&
                   *weights_.queue_time.weight * *weights_.service.weight >= 0) {}

void Ranking::assign(Job& job) {
  Entry& entry = job.entries.front();
  standings_[job] = {
      .queued_since = job.submit,
      .credential_priority = moab::credential_priority(state_.site, entry.credentials),
      .preempts = *moab::flag_of(state_.site, entry.credentials, &MoabCredential::preemptor)};
  entry.priority = priority(entry);
}

void Ranking::refresh() {
  const std::vector<Entry*>& queue = state_.queue.ranked();
  std::vector<Count> fresh;
  bool reordered = false;
  for (const Entry* entry : queue) {
    const std::size_t i = fresh.size();
    fresh.push_back(priority(*entry));
    // A priority also decides who may preempt, and who is eligible.
    reordered |= fresh[i] != entry->priority &&
                 (standings_[*entry->job].preempts || (fresh[i] < 0) != (entry->priority < 0));
    reordered |= i > 0 && ranks_above(*entry, fresh[i], *queue[i - 1], fresh[i - 1]);
  }
  if (reordered) state_.will_change();
  for (std::size_t i = 0; i < queue.size(); ++i) queue[i]->priority = fresh[i];
  if (reordered) state_.queue.sort();
  if (state_.changed_at + *state_.site.moab->poll_interval <= state_.now) return;
  for (const Entry* entry : queue) record_priority(state_, *entry->job, state_.now);
}

bool Ranking::drifts() const {
  const std::vector<Entry*>& queue = state_.queue.ranked();
  return std::ranges::any_of(queue, [&](const Entry* entry) {
    const bool stands_out = entry->job->set_aside || standings_[*entry->job].preempts;
    return stands_out || (queue.size() > 1 && (!ages_evenly_ || exact(*entry) < 1));
  });
}

void Ranking::charge_until(Seconds time) {
  if (!uses_fairshare_) return;
  const Seconds interval = std::max<Seconds>(*weights_.fairshare_interval, 1);
  const Count depth = std::max<Count>(*weights_.fairshare_depth, 1);
  for (Seconds from = std::max({state_.now, time - interval * depth, Seconds{0}}); from < time;) {
    const Count index = from / interval;
    if (windows_.empty() || windows_.front().index != index) windows_.push_front({index});
    if (std::ssize(windows_) > depth) windows_.pop_back();
    const Seconds to = std::min(time, (index + 1) * interval);
    for (const Allocation* held : state_.cluster.allocations()) {
      const auto used = static_cast<double>(held->charge[kCpu] * (to - from));
      windows_.front().total += used;
      for (std::size_t kind = 0; kind < kCredentialKinds.size(); ++kind)
        windows_.front().by_pool[held->entry->terms->pools[kind]] += used;
    }
    from = to;
  }
}

double Ranking::percent_used(int pool) const {
  double own = 0;
  double total = 0;
  double weight = 1;
  for (const Window& window : windows_) {
    const auto found = window.by_pool.find(pool);
    own += found == window.by_pool.end() ? 0 : weight * found->second;
    total += weight * window.total;
    weight *= *weights_.fairshare_decay;
  }
  return total > 0 ? 100 * own / total : 0;
}

double Ranking::fairshare_part(const Entry& entry) const {
  double part = 0;
  for (const CredentialKind kind : kCredentialKinds) {
    if (*weights_.of_fairshare[kind].weight == 0) continue;
    const MoabCredential& credential = moab::credential_of(state_.site, entry.credentials, kind);
    if (*credential.fairshare_target <= 0) continue;
    const double below =
        *credential.fairshare_target - percent_used(entry.terms->pools[static_cast<int>(kind)]);
    if (below * *credential.fairshare_side >= 0)
      part += weighted(weights_.of_fairshare[kind], below);
  }
  return part;
}

double Ranking::exact(const Entry& entry) const {
  const Standing& standing = standings_[*entry.job];
  const Seconds limit = span_of(*entry.time_limit);
  const Seconds waited = state_.now - standing.queued_since;
  const double expansion =
      static_cast<double>(waited + limit) /
      static_cast<double>(std::max({limit, *weights_.expansion_min_limit, Seconds{1}}));
  const double service =
      weighted(weights_.queue_time, minutes_between(standing.queued_since, state_.now)) +
      weighted(weights_.expansion, expansion) + weighted(weights_.bypass, standing.bypassed);
  const Count procs = entry.demand.min_cpus;
  const double resource =
      weighted(weights_.nodes, entry.demand.min_nodes) + weighted(weights_.procs, procs) +
      weighted(weights_.memory, entry.requested[kMemory]) + weighted(weights_.walltime, limit) +
      weighted(weights_.proc_seconds, procs * limit);
  return static_cast<double>(standing.credential_priority) + weighted(weights_.service, service) +
         weighted(weights_.resource, resource) +
         (uses_fairshare_ ? weighted(weights_.fairshare, fairshare_part(entry)) : 0);
}

Count Ranking::priority(const Entry& entry) const {
  const double least = *weights_.allows_negative ? -kMostPriority : 1;
  return static_cast<Count>(std::clamp(std::floor(exact(entry)), least, kMostPriority));
}

}  // namespace sverify::scheduler

#include "scheduler/queue.h"

#include <algorithm>
#include <tuple>

#include "scheduler/preemption.h"
#include "scheduler/priority.h"

namespace sverify::scheduler {
namespace {

bool by_rank(const Entry* one, const Entry* other) {
  return ranks_above(*one, one->priority, *other, other->priority);
}

auto place_in_line(const Entry& entry) {
  const Job& job = *entry.job;
  return std::tuple(job.submit, job.array != nullptr ? job.array->number : job.number,
                    job.next_task, &entry - job.entries.data());
}

}  // namespace

bool ranks_above(const Entry& one, Count priority, const Entry& other, Count other_priority) {
  const bool reserved = one.job->reservation != nullptr;
  if (reserved != (other.job->reservation != nullptr)) return reserved;
  if (one.tier() != other.tier()) return one.tier() > other.tier();
  if (priority != other_priority) return priority > other_priority;
  return place_in_line(one) < place_in_line(other);
}

Queue::Queue(const Site& site)
    : site_(&site),
      preemptors_first_(!walks_unsorted(site) &&
                        (*site.preempt.type == PreemptType::Qos ||
                         (*site.preempt.type != PreemptType::None && !site.reservations.empty()))) {
}

void Queue::add(Job& job) {
  job.queued = true;
  ordered_.clear();
  for (Entry& entry : job.entries) {
    if (!entry.queueable) continue;
    ranked_.insert(std::upper_bound(ranked_.begin(), ranked_.end(), &entry, by_rank), &entry);
  }
}

void Queue::remove(Job& job) {
  if (!job.queued) return;
  job.queued = false;
  ordered_.clear();
  for (Entry& entry : job.entries) std::erase(ranked_, &entry);
}

void Queue::sort() {
  ordered_.clear();
  std::sort(ranked_.begin(), ranked_.end(), by_rank);
}

const std::vector<Entry*>& Queue::in_order() const {
  if (!preemptors_first_) return ranked_;
  if (ordered_.empty()) {
    ordered_ = ranked_;
    std::stable_sort(ordered_.begin(), ordered_.end(), [](const Entry* one, const Entry* other) {
      return one->job->number < other->job->number;
    });
    merge_sort(0, ordered_.size());
  }
  return ordered_;
}

bool Queue::precedes(const Entry& one, const Entry& other) const {
  const auto preempts = [&](const Entry& first, const Entry& second) {
    if (*site_->preempt.type == PreemptType::Qos) return can_preempt(*site_, first, second);
    return first.tier() > second.tier() && first.partition_nodes->overlaps(*second.partition_nodes);
  };
  if (preemptors_first_ && preempts(one, other)) return true;
  if (preemptors_first_ && preempts(other, one)) return false;
  return by_rank(&one, &other);
}

// ORD-1 need not be transitive, so the outcome depends on the algorithm. This is the one of
// glibc's qsort, from the order of submission; the standard sorts demand a strict weak order.
void Queue::merge_sort(std::size_t first, std::size_t last) const {
  if (last - first < 2) return;
  const std::size_t middle = first + (last - first) / 2;
  merge_sort(first, middle);
  merge_sort(middle, last);
  const std::vector<Entry*> left(ordered_.begin() + first, ordered_.begin() + middle);
  std::size_t right = middle;
  for (Entry* const entry : left) {
    while (right < last && !precedes(*entry, *ordered_[right]))
      ordered_[first++] = ordered_[right++];
    ordered_[first++] = entry;
  }
}

}  // namespace sverify::scheduler

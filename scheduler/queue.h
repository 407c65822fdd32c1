#pragma once

#include <vector>

#include "scheduler/job.h"

namespace sverify::scheduler {

// The entries of the jobs that may be scheduled, kept in order (ORD-1 to ORD-5).
class Queue {
 public:
  explicit Queue(const Site& site);

  void add(Job& job);
  void remove(Job& job);
  // After priorities have changed.
  void sort();

  bool empty() const { return ranked_.empty(); }
  // By ORD-2 to ORD-5 alone.
  const std::vector<Entry*>& ranked() const { return ranked_; }
  const std::vector<Entry*>& in_order() const;

  bool precedes(const Entry& one, const Entry& other) const;

 private:
  void merge_sort(std::size_t first, std::size_t last) const;

  const Site* site_;
  bool preemptors_first_;  // else ORD-1 adds nothing to the other rules
  std::vector<Entry*> ranked_;
  mutable std::vector<Entry*> ordered_;
};

// ORD-2 to ORD-5, at the given priorities.
bool ranks_above(const Entry& one, Count priority, const Entry& other, Count other_priority);

}  // namespace sverify::scheduler

#pragma once

#include <vector>

#include "scheduler/job.h"

namespace sverify::scheduler {

// Backfill's plan for one cycle: time slices, each with the whole nodes not reserved in it (BF-2).
class NodePlan {
 public:
  NodePlan(const Site& site, const Bits& up, Seconds begin, Seconds end);

  struct Opening {
    Bits nodes;
    Seconds later = kNever;  // the next boundary at which more may be free
    bool has_licenses = true;
  };
  // BF-4: which of `nodes` are unreserved in the closed interval [start, end].
  Opening opening(const Entry& entry, const Bits& nodes, Seconds start, Seconds end) const;
  // BF-6, on [start, end)
  bool collides(const Entry& entry, const Bits& nodes, Seconds start, Seconds end) const;
  void reserve(const Entry& entry, const Bits& nodes, Seconds start, Seconds end);

  // The jobs that have reserved any of `nodes` within [start, end].
  std::vector<JobId> reservers(const Bits& nodes, Seconds start, Seconds end) const;
  Seconds end() const { return slices_.back().end; }
  // BF-8
  Count records() const { return records_; }

 private:
  struct Slice {
    Seconds begin = 0;
    Seconds end = 0;
    Bits free;
    std::vector<Count> licenses;  // under bf_licenses
  };
  struct Booking {
    JobId job = kNone;
    Bits nodes;
    Seconds start = 0;
    Seconds end = 0;
  };

  bool has_licenses(const Slice& slice, const Entry& entry) const;
  std::size_t split(Seconds time);
  void merge_one_pair(std::size_t first, std::size_t last);

  const Site& site_;
  std::vector<Slice> slices_;
  std::vector<Booking> bookings_;
  Count records_ = 1;
  bool reserved_from_begin_ = false;
};

}  // namespace sverify::scheduler

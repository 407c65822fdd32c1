#pragma once

#include <algorithm>
#include <vector>

#include "scheduler/cluster.h"

// The cluster as a selection sees it: now, empty, or with some jobs supposed gone.
namespace sverify::scheduler {

struct Stay {
  Seconds from = -kNever;
  Seconds to = kNever;
  bool yields_cores = false;  // as if suspended (PRE-11)
};

struct Scene {
  const Cluster& cluster;
  std::vector<Stay> stays{};  // by slot; empty if all stay
  // The stays that meet [from, to) count. The unit is the caller's.
  Seconds from = 0;
  Seconds to = 1;
  bool empty = false;
  bool staggered = false;  // some stays begin after `from`
  bool blind = false;      // to sharing classes and GPU affinity
  bool owners = false;     // SEL-8 is applied here, not by the caller

  bool is_actual() const { return stays.empty() && !empty; }
  bool present(const Allocation& allocation) const {
    if (stays.empty()) return !empty;
    const Stay& stay = stays[allocation.slot];
    return stay.to > from && stay.from < to;
  }
  bool on_cores(const Allocation& allocation) const {
    return present(allocation) && (stays.empty() || !stays[allocation.slot].yields_cores);
  }

  // The most that the segment's tenants hold at one time, by `amount(tenant)`.
  template <class Amount>
  Count peak(const Segment& segment, Amount amount) const {
    const auto held_at = [&](Seconds time) {
      Count total = 0;
      for (const Tenant& tenant : segment.tenants) {
        if (!present(*tenant.allocation)) continue;
        if (staggered && (stay(tenant).from > time || stay(tenant).to <= time)) continue;
        total += amount(tenant);
      }
      return total;
    };
    Count most = held_at(from);
    if (!staggered) return most;
    for (const Tenant& tenant : segment.tenants) {
      if (stay(tenant).from > from && stay(tenant).from < to) {
        most = std::max(most, held_at(stay(tenant).from));
      }
    }
    return most;
  }

 private:
  const Stay& stay(const Tenant& tenant) const { return stays[tenant.allocation->slot]; }
};

}  // namespace sverify::scheduler

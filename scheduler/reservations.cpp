#include "scheduler/reservations.h"

#include <algorithm>

namespace sverify::scheduler {
namespace {

bool has_flag(const Reservation& reservation, const char* flag) {
  return std::find(reservation.flags.begin(), reservation.flags.end(), flag) !=
         reservation.flags.end();
}

bool overrides(const Reservation& own, const Reservation& other) {
  return &own == &other || has_flag(own, "MAINT") ||
         (has_flag(own, "OVERLAP") && !has_flag(other, "MAINT"));
}

}  // namespace

bool apply_reservations(const Site& site, const Job& job, Seconds start, Seconds end, Bits& nodes) {
  const Reservation* const own = job.reservation;
  if (own != nullptr && !has_flag(*own, "FLEX") && !has_flag(*own, "ANY_NODES")) {
    nodes &= Bits::of(nodes.size(), own->nodes);
  }
  bool took = false;
  for (const Reservation& other : site.reservations) {
    if (other.start >= end || other.end <= start || (own != nullptr && overrides(*own, other))) {
      continue;
    }
    for (const NodeId node : other.nodes) {
      took |= nodes.test(node);
      nodes.reset(node);
    }
  }
  return took;
}

Seconds next_reservation_end(const Site& site, Seconds time) {
  Seconds first = kNever;
  for (const Reservation& reservation : site.reservations) {
    if (reservation.end >= time) first = std::min(first, reservation.end);
  }
  return first;
}

}  // namespace sverify::scheduler

#include "encoder/priority_factor.h"

#include <algorithm>

#include "encoder/priority.h"

namespace sverify {
namespace {

constexpr Count kMostPoints = 0xffffffff;

// PRI-8
Count divisor(const Site& site, Factor factor) {
  Count top = 1;
  if (factor == Factor::Qos && !*site.priority.no_normal_qos) {
    for (const Qos& qos : site.accounting.qos) top = std::max(top, *qos.priority);
  }
  if (factor == Factor::Partition && !*site.priority.no_normal_partition) {
    for (const Partition& partition : site.partitions)
      top = std::max(top, *partition.priority_job_factor);
  }
  return top;
}

Count scaled_part(const Site& site, Factor factor, Count value) {
  const Count weight =
      factor == Factor::Qos ? *site.priority.weight_qos : *site.priority.weight_partition;
  const double points = static_cast<double>(weight) * static_cast<double>(value) /
                        static_cast<double>(divisor(site, factor));
  return static_cast<Count>(std::min<double>(points, kMostPoints) * kPriorityScale);
}

// The sum is cut to whole points, and is at least 1.
Term in_points(const Site& site, Solver& solver, const Term& scaled) {
  if (!*site.priority.multifactor) return kFirstBasicPriority;
  const Term points = solver.integer("points", 0, 2 * kMostPoints);
  solver.require(points * kPriorityScale <= scaled && scaled < (points + 1) * kPriorityScale);
  return most(points, 1);
}

}  // namespace

bool may_add_nothing(const Site& site, Solver& solver, Factor factor, Count higher, Count lower) {
  solver.reset();
  const Term rest = solver.integer("other.factors", 0, kMostPoints * kPriorityScale);
  const Term with = in_points(site, solver, rest + scaled_part(site, factor, higher));
  const Term without = in_points(site, solver, rest + scaled_part(site, factor, lower));
  return solver.check("factor", {with == without}) != Answer::Impossible;
}

}  // namespace sverify

#include "scheduler/moab/throttles.h"

#include "scheduler/selection.h"

namespace sverify::scheduler {
namespace {

Count amount_for(const BoundLimit& limit, const TresVector& charge) {
  return limit.tres == kNone ? 1 : charge[limit.tres];
}

}  // namespace

const BoundLimit* exceeded_limit(const State& state, const Entry& entry, const TresVector& charge,
                                 Level level) {
  for (const BoundLimit& limit : entry.terms->limits) {
    Count total = amount_for(limit, charge);
    if (moab::is_idle_limit(limit) || total == 0) continue;
    for (const Allocation* member : state.ledger.members(limit.pool_id))
      total += amount_for(limit, member->charge);
    if (total > (level == Level::Soft ? limit.soft : limit.value)) return &limit;
  }
  return nullptr;
}

const BoundLimit* exceeded_limit(const State& state, const Entry& entry, Level level) {
  if (entry.terms->limits.empty()) return nullptr;
  const std::optional<Claim>& alone = claim_alone(state.cluster, entry);
  return exceeded_limit(state, entry, alone ? alone->charge : entry.requested, level);
}

const BoundLimit* IdleCount::admit(const Entry& entry) {
  for (const bool counting : {false, true}) {
    for (const BoundLimit& limit : entry.terms->limits) {
      if (!moab::is_idle_limit(limit)) continue;
      Count& counted = counted_[{limit.pool_id, limit.tres}];
      const Count total = counted + amount_for(limit, entry.requested);
      if (total > limit.value) return &limit;
      if (counting) counted = total;
    }
  }
  return nullptr;
}

}  // namespace sverify::scheduler

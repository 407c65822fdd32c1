#include "scheduler/ledger.h"

#include <algorithm>
#include <cmath>

namespace sverify::scheduler {
namespace {

using enum LimitKind;

bool counts_tres(LimitKind kind) {
  return kind == GrpTres || kind == MaxTresPerUser || kind == MaxTresPerAccount;
}

double whole_minutes(double seconds) { return std::floor(seconds / kMinute); }

template <class Stops>
const BoundLimit* first_limit(const Terms& terms, Stops stops) {
  const auto found = std::find_if(terms.limits.begin(), terms.limits.end(), stops);
  return found == terms.limits.end() ? nullptr : &*found;
}

}  // namespace

bool holds_license(const Entry& entry, const License& license) {
  const std::vector<LicenseRequest>& held = entry.demand.licenses;
  return std::any_of(held.begin(), held.end(),
                     [&](const LicenseRequest& request) { return request.name == license.name; });
}

bool is_accrue_limit(const BoundLimit& limit) {
  return limit.kind == GrpJobsAccrue || limit.kind == MaxJobsAccruePerUser ||
         limit.kind == MaxJobsAccruePerAccount;
}

Ledger::Ledger(const Site& site, const std::vector<bool>& limited)
    : site_(&site), pools_(limited.size()), licenses_(site.licenses.size()) {
  for (std::size_t pool = 0; pool < limited.size(); ++pool) {
    pools_[pool].limited = limited[pool];
    if (limited[pool]) pools_[pool].tres.resize(site.tres->size());
  }
}

void Ledger::add(const Allocation& allocation) {
  for (const int pool : allocation.entry->terms->pools) {
    PoolUse& use = pools_[pool];
    if (!use.limited) continue;
    use.members.push_back(&allocation);
    use.nodes.reset();
    for (std::size_t i = 0; i < use.tres.size(); ++i) use.tres[i] += allocation.charge[i];
  }
}

void Ledger::remove(const Allocation& allocation) {
  for (const int pool : allocation.entry->terms->pools) {
    PoolUse& use = pools_[pool];
    if (!use.limited) continue;
    std::erase(use.members, &allocation);
    use.nodes.reset();
    for (std::size_t i = 0; i < use.tres.size(); ++i) use.tres[i] -= allocation.charge[i];
  }
}

// A job counts once in the QOS of each of its partitions.
void Ledger::count_submitted(const Job& job, Count change) {
  std::vector<int> pools;
  for (const Entry& entry : job.entries) {
    pools.insert(pools.end(), entry.terms->pools.begin(), entry.terms->pools.end());
  }
  std::sort(pools.begin(), pools.end());
  pools.erase(std::unique(pools.begin(), pools.end()), pools.end());
  for (const int pool : pools) pools_[pool].submitted += change;
}

void Ledger::count_accruing(const Terms& terms, Count change) {
  for (const int pool : terms.accrue_pools) pools_[pool].accruing += change;
}

void Ledger::count_licenses(const Entry& entry, Count sign) {
  for (const LicenseRequest& request : entry.demand.licenses) {
    const int id = site_->find_license(request.name);
    if (id != kNone) licenses_[id] += sign * request.count;
  }
}

const BoundLimit* Ledger::stops_submission(const Job& job, Count tasks) const {
  for (const Entry& entry : job.entries) {
    const BoundLimit* const found = first_limit(*entry.terms, [&](const BoundLimit& limit) {
      const bool applies = limit.kind == GrpSubmitJobs || limit.kind == MaxSubmitJobsPerUser ||
                           limit.kind == MaxSubmitJobsPerAccount;
      return applies && pools_[limit.pool_id].submitted + tasks > limit.value;
    });
    if (found != nullptr) return found;
  }
  return nullptr;
}

const BoundLimit* Ledger::stops_accrual(const Terms& terms) const {
  return first_limit(terms, [&](const BoundLimit& limit) {
    return is_accrue_limit(limit) && pools_[limit.pool_id].accruing >= limit.value;
  });
}

const BoundLimit* Ledger::stops_before_selection(const Entry& entry, Minutes time_limit,
                                                 const PastUse& past) const {
  return first_limit(*entry.terms,
                     [&](const BoundLimit& limit) { return stops_early(limit, time_limit, past); });
}

bool Ledger::stops_early(const BoundLimit& limit, Minutes time_limit, const PastUse& past) const {
  switch (limit.kind) {
    case GrpJobs:
    case MaxJobsPerUser:
    case MaxJobsPerAccount:
      return static_cast<Count>(members(limit.pool_id).size()) >= limit.value;
    case MaxWall:
      return time_limit > limit.value;
    case GrpWall: {
      const auto used = static_cast<Count>(whole_minutes(past.wall_seconds(limit.pool_id)));
      return used >= limit.value || (*site_->enforce.safe && used + time_limit > limit.value);
    }
    default:
      return false;
  }
}

bool Ledger::stops(const BoundLimit& limit, const Proposal& proposal, const PastUse& past) const {
  return limit.tres == kNone ? stops_early(limit, proposal.time_limit, past)
                             : exceeds(limit, proposal, past);
}

Count Ledger::use_of(const BoundLimit& limit, const PastUse& past) const {
  if (limit.pool_id == kNone) return 0;
  const PoolUse& use = pools_[limit.pool_id];
  if (counts_tres(limit.kind)) {
    const bool distinct = limit.tres == kNode && has(site_->release, Behaviour::DistinctNodeLimits);
    return distinct ? nodes_of(limit.pool_id).count() : use.tres[limit.tres];
  }
  switch (limit.kind) {
    case GrpSubmitJobs:
    case MaxSubmitJobsPerUser:
    case MaxSubmitJobsPerAccount:
      return use.submitted;
    case GrpWall:
      return static_cast<Count>(whole_minutes(past.wall_seconds(limit.pool_id)));
    case GrpTresMins:
      return static_cast<Count>(whole_minutes(past.seconds(limit.pool_id, limit.tres)));
    default:
      return limit.tres == kNone ? std::ssize(use.members)
                                 : static_cast<Count>(run_minutes(limit, past));
  }
}

const BoundLimit* Ledger::stops_after_selection(const Proposal& proposal,
                                                const PastUse& past) const {
  return first_limit(*proposal.entry.terms, [&](const BoundLimit& limit) {
    return limit.tres != kNone && exceeds(limit, proposal, past);
  });
}

bool Ledger::is_overdrawn(const Terms& terms, const PastUse& past) const {
  if (!terms.limits_decay || *site_->enforce.safe) return false;
  return nullptr != first_limit(terms, [&](const BoundLimit& limit) {
           if (limit.kind != GrpTresMins && limit.kind != GrpWall) return false;
           const double used = limit.kind == GrpWall ? past.wall_seconds(limit.pool_id)
                                                     : past.seconds(limit.pool_id, limit.tres);
           return whole_minutes(used) >= static_cast<double>(limit.value);
         });
}

int Ledger::short_license(const Entry& entry) const {
  for (const LicenseRequest& request : entry.demand.licenses) {
    const int id = site_->find_license(request.name);
    if (id != kNone && licenses_[id] + request.count > site_->licenses[id].count) return id;
  }
  return kNone;
}

std::optional<Bits> Ledger::group_nodes(const Terms& terms) const {
  std::optional<Bits> nodes;
  if (terms.node_cap == nullptr) return nodes;
  for (const BoundLimit& limit : terms.limits) {
    if (limit.tres != kNode || !counts_tres(limit.kind) || members(limit.pool_id).empty()) continue;
    nodes = nodes ? * nodes |= nodes_of(limit.pool_id) : nodes_of(limit.pool_id);
  }
  return nodes;
}

const Bits& Ledger::nodes_of(int pool) const {
  const PoolUse& use = pools_[pool];
  if (!use.nodes) {
    use.nodes = Bits(static_cast<int>(site_->node_count()));
    for (const Allocation* member : use.members) *use.nodes |= member->nodes;
  }
  return *use.nodes;
}

double Ledger::run_minutes(const BoundLimit& limit, const PastUse& past) const {
  double seconds = 0;
  for (const Allocation* member : members(limit.pool_id)) {
    seconds += static_cast<double>(member->charge[limit.tres]) *
               static_cast<double>(past.remaining(*member)) * member->entry->terms->usage_factor;
  }
  return whole_minutes(seconds);
}

bool Ledger::exceeds_count(const BoundLimit& limit, const Proposal& proposal) const {
  Count wanted = proposal.charge[limit.tres];
  Count used = pools_[limit.pool_id].tres[limit.tres];
  if (limit.tres == kNode && counts_distinct_nodes(*site_)) {
    const Bits& held = nodes_of(limit.pool_id);
    used = held.count();
    if (proposal.nodes != nullptr) wanted -= held.count_common(*proposal.nodes);
  }
  return wanted > 0 && used + wanted > limit.value;
}

bool Ledger::exceeds(const BoundLimit& limit, const Proposal& proposal, const PastUse& past) const {
  if (counts_tres(limit.kind)) return exceeds_count(limit, proposal);
  const Count amount = proposal.charge[limit.tres];
  const auto value = static_cast<double>(limit.value);
  // LIM-10: UsageFactor scales what a job is charged once it runs, not what it is tested with.
  const double minutes = static_cast<double>(amount) * static_cast<double>(proposal.time_limit);
  switch (limit.kind) {
    case GrpTresMins: {
      const double used = whole_minutes(past.seconds(limit.pool_id, limit.tres));
      return used >= value ||
             (*site_->enforce.safe && used + run_minutes(limit, past) + minutes > value);
    }
    case GrpTresRunMins:
    case MaxTresRunMinsPerUser:
    case MaxTresRunMinsPerAccount:
      return amount > 0 && run_minutes(limit, past) + minutes > value;
    case MaxTresMinsPerJob:
      return minutes > value;
    case MaxTresPerJob:
      return amount > limit.value;
    case MaxTresPerNode:
      return amount / std::max<Count>(proposal.charge[kNode], 1) > limit.value;
    case MinTresPerJob:
      return amount < limit.value;
    default:
      return false;
  }
}

}  // namespace sverify::scheduler

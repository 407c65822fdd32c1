#include "scheduler/backfill_quota.h"

namespace sverify::scheduler {

const Setting<Count>* BackfillQuota::take(const Entry& entry) {
  std::vector<std::pair<const Setting<Count>*, Count*>> counters;
  const auto count = [&](const Setting<Count>& cap, auto& counts, auto key) {
    if (*cap > 0) counters.emplace_back(&cap, &counts[key]);
  };
  const int user = entry.job->user;
  count(settings_.bf_max_job_user_part, by_user_and_partition_,
        std::pair(user, entry.partition_id()));
  count(settings_.bf_max_job_part, by_partition_, entry.partition_id());
  if (*settings_.bf_max_job_assoc == 0) {
    count(settings_.bf_max_job_user, by_user_, user);
  } else {
    // Where associations are not known, each user is taken to have one.
    const AssociationId association = entry.credentials.association;
    count(settings_.bf_max_job_assoc, by_association_, association != kNone ? association : ~user);
  }
  for (const auto& [cap, counter] : counters) {
    if (*counter >= **cap) return cap;
  }
  for (const auto& [cap, counter] : counters) ++*counter;
  return nullptr;
}

}  // namespace sverify::scheduler

#include "policies/queue_cycles.h"

#include <algorithm>

#include "encoder/priority.h"
#include "model/preemption.h"

namespace sverify {

QueueCycles::QueueCycles(const Site& site, const std::vector<const Submitter*>& kinds)
    : site_(site) {
  if (*site.preempt.type != PreemptType::Qos) return;
  const Count gain = *site.priority.weight_age + priority_leeway(site);
  for (const Submitter* who : kinds) {
    const auto [at, is_new] = index_.try_emplace(key_of(*who), groups_.size());
    if (is_new) groups_.push_back({who->credentials});
    Group& group = groups_[at->second];
    group.lowest = std::min(group.lowest, who->fixed_priority);
    group.highest = std::max({group.highest, who->fixed_priority + gain, Count{1}});  // PRI-2
  }
  for (const Group& preemptor : groups_) {
    for (const Group& holder : groups_) {
      if (&preemptor != &holder && may_lead(holder, preemptor) &&
          may_preempt(site, preemptor.credentials, holder.credentials) != MayPreempt::No)
        is_transitive_ = false;
    }
  }
}

bool QueueCycles::may_be_carried_before(const Submitter& rival, const Submitter& who) {
  return !is_transitive_ && before(index_.at(key_of(who)))[index_.at(key_of(rival))];
}

std::pair<Count, QosId> QueueCycles::key_of(const Submitter& who) const {
  return {*site_.partitions[who.credentials.partition].priority_tier, who.credentials.qos};
}

// ORD-3 to ORD-5
bool QueueCycles::may_lead(const Group& first, const Group& second) const {
  const Count lead = *site_.partitions[first.credentials.partition].priority_tier -
                     *site_.partitions[second.credentials.partition].priority_tier;
  return lead != 0 ? lead > 0 : first.highest >= second.lowest;
}

// ORD-1
bool QueueCycles::may_beat(const Group& first, const Group& second) const {
  return may_preempt(site_, first.credentials, second.credentials) != MayPreempt::No ||
         (may_lead(first, second) &&
          may_preempt(site_, second.credentials, first.credentials) != MayPreempt::Yes);
}

// The groups from which a chain of wins leads to this one.
const std::vector<bool>& QueueCycles::before(std::size_t group) {
  const auto [at, is_new] = before_.try_emplace(group, groups_.size(), false);
  std::vector<bool>& found = at->second;
  std::vector<std::size_t> open;
  if (is_new) open.push_back(group);
  while (!open.empty()) {
    const std::size_t next = open.back();
    open.pop_back();
    for (std::size_t other = 0; other < groups_.size(); ++other) {
      if (other == group || found[other] || !may_beat(groups_[other], groups_[next])) continue;
      found[other] = true;
      open.push_back(other);
    }
  }
  return found;
}

}  // namespace sverify

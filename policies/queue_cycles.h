#pragma once

#include <map>
#include <vector>

#include "model/population.h"

namespace sverify {

// ORD-1 need not be transitive. A job that beats a third job, which beats the job's own preemptor,
// can so be sorted before that preemptor. Sorting only ensures that each job beats the next.
class QueueCycles {
 public:
  QueueCycles(const Site& site, const std::vector<const Submitter*>& kinds);

  // Whether a job of `rival` can stand before one of `who` by way of jobs of other kinds.
  bool may_be_carried_before(const Submitter& rival, const Submitter& who);

 private:
  struct Group {
    Credentials credentials;
    Count lowest = kUnlimited;  // of the priorities
    Count highest = 0;
  };

  std::pair<Count, QosId> key_of(const Submitter& who) const;
  bool may_lead(const Group& first, const Group& second) const;
  bool may_beat(const Group& first, const Group& second) const;
  const std::vector<bool>& before(std::size_t group);

  const Site& site_;
  std::map<std::pair<Count, QosId>, std::size_t> index_;  // by tier and QOS
  std::vector<Group> groups_;
  bool is_transitive_ = true;
  std::map<std::size_t, std::vector<bool>> before_;
};

inline constexpr const char* kCarriedPast =
    "Preempt lists disagree with tiers or priorities, so a job of a third QOS can put a "
    "preemptable job before its preemptor in the queue (ORD-1)";

}  // namespace sverify

#pragma once

#include <vector>

#include "scheduler/fair_share.h"

namespace sverify::scheduler {

// PRI-1 to PRI-8, PRI-10
class PriorityFormula {
 public:
  PriorityFormula() = default;
  PriorityFormula(const Cluster& cluster, const std::map<Pool, int>& pools);

  const FairShare& fair_share() const { return fair_share_; }
  // Sets the priority of a job that has just been submitted.
  void assign(Job& job, Seconds now, const std::vector<double>& fair_factors);
  // Under priority/multifactor, before it is truncated.
  double exact(const Entry& entry, Seconds time, const std::vector<double>& fair_factors) const;
  // What a refresh at that time would make it.
  Count refreshed(const Entry& entry, Seconds time, const std::vector<double>& fair_factors) const;
  bool still_ages(const Job& job, Seconds time) const;

 private:
  double fixed_part(const Entry& entry);
  double tres_part(const Entry& entry);
  double size_factor(const Entry& entry) const;

  const Cluster* cluster_ = nullptr;
  const Site* site_ = nullptr;
  FairShare fair_share_;
  Count next_basic_ = 0xffff0000;
  Count top_partition_ = 0;
  Count top_qos_ = 0;
  Count top_association_ = 0;
  std::map<PartitionId, TresVector> totals_;
};

// MAIN-12: jobs are taken in order of submission, whatever their nice.
bool walks_unsorted(const Site& site);

}  // namespace sverify::scheduler

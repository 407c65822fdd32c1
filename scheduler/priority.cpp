#include "scheduler/priority.h"

#include <algorithm>

#include "scheduler/selection.h"

namespace sverify::scheduler {
namespace {

constexpr double kTopPriority = 0xffffffff;

double real(Count value) { return static_cast<double>(value); }

// PRI-6, PRI-8
double weighted(Count weight, Count value, Count top, bool as_it_is) {
  if (weight == 0 || value == 0) return 0;
  return (as_it_is ? real(value) : real(value) / real(top)) * real(weight);
}

Count truncated(double priority) {
  return static_cast<Count>(std::clamp(priority, 1.0, kTopPriority));
}

}  // namespace

bool walks_unsorted(const Site& site) {
  if (*site.scheduler.backfill || *site.priority.multifactor) return false;
  return !has(site.release, Behaviour::BuiltinAlwaysSorts) &&
         std::all_of(site.partitions.begin(), site.partitions.end(), [&](const Partition& other) {
           return *other.priority_tier == *site.partitions.front().priority_tier;
         });
}

PriorityFormula::PriorityFormula(const Cluster& cluster, const std::map<Pool, int>& pools)
    : cluster_(&cluster), site_(&cluster.site()) {
  const PrioritySettings& settings = site_->priority;
  if (!*settings.multifactor) return;
  if (*settings.weight_fairshare > 0) fair_share_ = FairShare(*site_, pools);
  for (const Partition& partition : site_->partitions) {
    top_partition_ = std::max(top_partition_, *partition.priority_job_factor);
  }
  for (const Qos& qos : site_->accounting.qos) top_qos_ = std::max(top_qos_, *qos.priority);
  if (*settings.weight_assoc > 0) {
    for (const Association& row : site_->accounting.associations) {
      top_association_ = std::max(top_association_, row.priority->value_or(0));
    }
  }
  if (*settings.weight_job_size > 0) totals_[kNone] = total_tres(*site_, kNone);
}

void PriorityFormula::assign(Job& job, Seconds now, const std::vector<double>& fair_factors) {
  if (!*site_->priority.multifactor) {
    const Count nice = walks_unsorted(*site_) ? 0 : job.request().nice;
    if (!job.held) --next_basic_;
    for (Entry& entry : job.entries) {
      entry.priority = job.held ? 0 : std::max<Count>(next_basic_ - nice, 1);
    }
    return;
  }
  for (Entry& entry : job.entries) {
    entry.fixed_priority = fixed_part(entry);
    entry.priority = job.held ? 0 : truncated(exact(entry, now, fair_factors));
  }
}

double PriorityFormula::exact(const Entry& entry, Seconds time,
                              const std::vector<double>& fair_factors) const {
  const PrioritySettings& settings = site_->priority;
  double priority = 0;
  if (const Seconds age = time - entry.job->accrue; age > 0) {
    const double factor = age < *settings.max_age ? real(age) / real(*settings.max_age) : 1;
    priority += factor * real(*settings.weight_age);
  }
  if (fair_share_.in_use()) {
    const int index = fair_share_.index_of(entry.credentials.association);
    if (index != kNone) priority += fair_factors[index] * real(*settings.weight_fairshare);
  }
  if (*settings.weight_job_size > 0)
    priority += size_factor(entry) * real(*settings.weight_job_size);
  return priority + entry.fixed_priority;
}

Count PriorityFormula::refreshed(const Entry& entry, Seconds time,
                                 const std::vector<double>& fair_factors) const {
  const Count priority = truncated(exact(entry, time, fair_factors));
  return *site_->priority.increase_only ? std::max(priority, entry.priority) : priority;
}

bool PriorityFormula::still_ages(const Job& job, Seconds time) const {
  return *site_->priority.weight_age > 0 && job.accrue != kNever &&
         time - job.accrue < *site_->priority.max_age;
}

double PriorityFormula::fixed_part(const Entry& entry) {
  const PrioritySettings& settings = site_->priority;
  const Credentials& credentials = entry.credentials;
  double priority = weighted(*settings.weight_partition, *entry.partition->priority_job_factor,
                             top_partition_, *settings.no_normal_partition);
  if (credentials.association != kNone && *settings.weight_assoc > 0) {
    priority +=
        weighted(*settings.weight_assoc, *association_priority(*site_, credentials.association),
                 top_association_, *settings.no_normal_assoc);
  }
  if (credentials.qos != kNone) {
    priority += weighted(*settings.weight_qos, *site_->accounting.qos[credentials.qos].priority,
                         top_qos_, *settings.no_normal_qos);
  }
  return priority + tres_part(entry) - real(entry.job->request().nice);
}

// PRI-7
double PriorityFormula::tres_part(const Entry& entry) {
  double priority = 0;
  for (const TresWeight& weight : *site_->priority.weight_tres) {
    const TresId tres = site_->find_tres(weight.tres);
    if (tres == kNone) continue;
    TresVector& totals = totals_[entry.partition_id()];
    if (totals.empty()) totals = total_tres(*site_, entry.partition_id());
    const Count total = *site_->priority.no_normal_tres ? 1 : totals[tres];
    if (total > 0) priority += real(entry.requested[tres]) / real(total) * weight.weight;
  }
  return priority;
}

// PRI-5. Once a selection has found the job some nodes, its size is what it would get there.
double PriorityFormula::size_factor(const Entry& entry) const {
  const TresVector& all = totals_.at(kNone);
  const bool sized = entry.job->sized && claim_alone(*cluster_, entry);
  const double cpus = real(sized ? entry.alone->charge[kCpu] : entry.requested[kCpu]);
  const double by_cpus = cpus / real(all[kCpu]);
  const double by_nodes = real(entry.requested[kNode]) / real(all[kNode]);
  const double size = *site_->priority.small_relative_to_time
                          ? std::max(by_cpus, by_nodes) / real(*entry.time_limit)
                          : (by_nodes + by_cpus) / 2;
  return std::clamp(*site_->priority.favor_small ? 1 - size : size, 0.0, 1.0);
}

}  // namespace sverify::scheduler

#include "encoder/rules.h"

#include <algorithm>

#include "model/preemption.h"
#include "model/stop.h"

namespace sverify {
namespace {

// BF-13
constexpr Seconds kLimitRetry = 500;
// BF-5
constexpr Seconds kFirstBatch = 30;

Term reaches(const Term& count, const Setting<Count>& cap) {
  return *cap > 0 ? count >= *cap : Term(false);
}

bool plans_licenses(const Site& site) {
  const bool never = *site.select.type == SelectType::Linear &&
                     has(site.release, Behaviour::LinearNeverPlansLicenses);
  return *site.scheduler.bf_licenses && !never;
}

void add_backfill_gaps(const Site& site, const Submitter& who, const Standing& standing,
                       Gaps& gaps) {
  const SchedulerSettings& settings = site.scheduler;
  const Ahead& ahead = standing.ahead;
  gaps[Gap::NoReserve] = has_no_reserve(site, who);
  gaps[Gap::Owner] = standing.hidden_by_owner;
  gaps[Gap::Window] = standing.planned_start > *settings.bf_window * kMinute;
  gaps[Gap::AssociationCap] = reaches(ahead.of_association, settings.bf_max_job_assoc);
  gaps[Gap::UserCap] =
      *settings.bf_max_job_assoc == 0 && reaches(ahead.of_user, settings.bf_max_job_user);
  gaps[Gap::UserPartitionCap] = reaches(ahead.of_user_in_partition, settings.bf_max_job_user_part);
  gaps[Gap::PartitionCap] = reaches(ahead.in_partition, settings.bf_max_job_part);
  gaps[Gap::FewReservations] =
      reaches(ahead.reserved_in_partition, settings.bf_job_part_count_reserve);
}

}  // namespace

Term Gaps::any_but(Gap gap) const {
  Terms others(open.begin(), open.end());
  others[static_cast<int>(gap)] = false;
  return any_of(others);
}

bool licenses_end_pass(const Site& site) {
  return *site.scheduler.bf_licenses && *site.scheduler.backfill;
}

Treatment treat(const Site& site, const Submitter& who, const Standing& standing) {
  const SchedulerSettings& settings = site.scheduler;
  Treatment result;
  Gaps& gaps = result.gaps;
  gaps[Gap::Limit] = standing.over_limit;
  gaps[Gap::License] = standing.short_of_licenses &&
                       !(settings.backfills() ? plans_licenses(site) : licenses_end_pass(site));
  gaps[Gap::AgeThreshold] =
      *settings.bf_min_age_reserve > 0 && standing.age < *settings.bf_min_age_reserve;
  gaps[Gap::PriorityThreshold] =
      *who.reserve_threshold > 0 && standing.priority < *who.reserve_threshold;
  gaps[Gap::PartitionDepth] = reaches(standing.ahead.in_partition, settings.partition_job_depth);
  if (settings.backfills()) add_backfill_gaps(site, who, standing, gaps);
  const Term below_threshold = gaps[Gap::AgeThreshold] || gaps[Gap::PriorityThreshold];

  // MAIN-7, MAIN-8, MAIN-11: a limit failure outranks "busy", and is skipped.
  const Term skipped_for_limit =
      *settings.assoc_limit_stop ? standing.over_job_count : standing.over_limit;
  const Term skipped_for_license = standing.short_of_licenses && !licenses_end_pass(site);
  result.main_tries = *settings.sched_interval >= 0 && !gaps[Gap::PartitionDepth];
  result.blocks =
      all_of({result.main_tries, !skipped_for_limit, !skipped_for_license, !below_threshold});

  const Term capped =
      any_of({gaps[Gap::UserCap], gaps[Gap::AssociationCap], gaps[Gap::UserPartitionCap],
              gaps[Gap::PartitionCap], reaches(standing.ahead.all, settings.bf_max_job_test)});
  result.backfill_tries = settings.backfills() && !capped;
  result.reserves =
      all_of({result.backfill_tries, *settings.assoc_limit_stop || !standing.over_limit,
              !gaps[Gap::License], !below_threshold, !gaps[Gap::NoReserve], !gaps[Gap::Owner],
              !gaps[Gap::Window], !gaps[Gap::FewReservations]});
  result.reserved_from =
      ite(standing.fits_now && standing.over_limit, kLimitRetry, standing.planned_start);
  return result;
}

Term passes_at_submission(const Site& site, const Standing& waiting, const Term& priority,
                          bool shares_nodes) {
  const SchedulerSettings& settings = site.scheduler;
  if (*settings.defer) return false;
  const Term not_counted = waiting.over_limit || waiting.age < *settings.bf_min_age_reserve;
  if (has(site.release, Behaviour::TopPriorityRespectsOrder)) return not_counted || !shares_nodes;
  // Under priority/basic the later job always has the smaller number.
  return not_counted || (*site.priority.multifactor && priority >= waiting.priority);
}

Term planned_duration(const Site& site, const Submitter& who, const Term& time_limit) {
  const bool has_mode = *site.preempt.mode != PreemptMode::Off || *site.preempt.gang;
  if (has_no_reserve(site, who) && has_mode) return kMinute;
  const Minutes max_time = *site.partitions[who.credentials.partition].max_time;
  return (*who.longest > max_time ? least(time_limit, max_time) : time_limit) * kMinute;
}

Term expected_end(const Site& site, const Submitter& holder, const Term& remaining) {
  const bool waits_for_kill = *site.select.type != SelectType::Linear &&
                              !has(site.release, Behaviour::OverdueJobsCountAsGone);
  const Term overdue =
      waits_for_kill ? most(remaining + overrun(site, holder) + *site.kill_wait, 1) : Term(1);
  return ite(remaining > 0, remaining, overdue);
}

Term batch_end(const Site& site, const Term& first, const Term& end) {
  const Seconds step = *site.scheduler.bf_window_linear;
  if (step > 0) return end + step;
  Term result = first + 2 * kYear;
  Seconds width = kFirstBatch;
  while (width < kYear) width *= 2;
  for (; width >= kFirstBatch; width /= 2)
    result = ite(end <= first + width, first + width, result);
  return result;
}

bool batches_estimates(const Site& site, const Workload& workload) {
  return !workload.exact_estimates && *site.select.type != SelectType::Linear;
}

Seconds overrun(const Site& site, const Submitter& who) {
  return std::min(*over_time_limit(site, who.credentials.partition) * kMinute, kYear);
}

bool has_no_reserve(const Site& site, const Submitter& who) {
  return who.credentials.qos != kNone && *site.accounting.qos[who.credentials.qos].no_reserve;
}

bool preempts(const Site& site, const Submitter& preemptor, const Submitter& victim) {
  return may_preempt(site, preemptor.credentials, victim.credentials) == MayPreempt::Yes &&
         *preempt_mode(site, victim.credentials) != PreemptMode::Off;
}

int fixed_rank(const Site& site, const Submitter& first, const Submitter& second) {
  stop_point();
  if (may_preempt(site, first.credentials, second.credentials) == MayPreempt::Yes) return 1;
  if (may_preempt(site, second.credentials, first.credentials) == MayPreempt::Yes) return -1;
  const Count own = *site.partitions[first.credentials.partition].priority_tier;
  const Count other = *site.partitions[second.credentials.partition].priority_tier;
  return own > other ? 1 : own < other ? -1 : 0;
}

}  // namespace sverify

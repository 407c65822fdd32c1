#include <fmt/core.h>

#include "model/duration.h"
#include "policies/gap_causes.h"
#include "policies/overtakers.h"

namespace sverify {
namespace {

std::string limit_mechanism(const Site& site, const EffectiveLimit& limit) {
  const std::string group = describe(site, limit.pool);
  if (*site.scheduler.assoc_limit_stop)
    return fmt::format(
        "assoc_limit_stop stops the main pass, but backfill still gives the headroom of {} to "
        "later jobs.",
        group);
  return fmt::format(
      "a job held by a group limit gets no reservation, so nothing drains {} for it.", group);
}

std::string window_mechanism(const Site& site, const Submitter& holder) {
  const std::string& partition = site.partitions[holder.credentials.partition].name;
  const std::string length = *holder.longest == kUnlimited
                                 ? "have no time limit"
                                 : "may run for " + spoken_time(*holder.longest * kMinute);
  return fmt::format(
      "jobs in {} {}, but backfill plans only {} ahead; a job whose start lies beyond that gets no "
      "reservation.",
      partition, length, spoken_time(*site.scheduler.bf_window * kMinute));
}

}  // namespace

std::string mechanism_of(const Evidence& evidence) {
  const Site& site = evidence.site;
  const Suspect& suspect = evidence.suspect;
  const auto gap = static_cast<Gap>(suspect.variant);
  switch (gap) {
    case Gap::Limit:
      return limit_mechanism(site, *suspect.cause.limit);
    case Gap::Window:
      return window_mechanism(site, *suspect.parties[kHolder]);
    case Gap::License:
      return "a job that is short of licences gets no reservation, so later jobs take each one "
             "that is returned.";
    case Gap::LicenseTaken:
      return "only backfill plans licences: while a job waits for nodes, the main scheduler gives "
             "its licences to jobs on other nodes.";
    case Gap::NoReserve:
      return fmt::format(
          "jobs of QOS {} never get a reservation, so backfill gives away each node that frees.",
          suspect.cause.subject);
    case Gap::RivalNoReserve:
      return fmt::format(
          "with preemption on, backfill plans a job of QOS {} as one minute long, and the waiting "
          "job may not preempt it.",
          suspect.cause.subject);
    case Gap::PriorityThreshold:
      return fmt::format(
          "a job with a priority below {} gets no reservation and holds back no later job.",
          *suspect.parties[kVictim]->reserve_threshold);
    case Gap::AgeThreshold:
      return fmt::format("for its first {} a job gets no reservation and holds back no later job.",
                         spoken_time(*site.scheduler.bf_min_age_reserve));
    case Gap::Owner:
      return "backfill does not plan on a node that another user owns, so the job gets no "
             "reservation.";
    case Gap::Overrun:
      return "backfill plans with time limits, but jobs may run past them.";
    case Gap::KillWait:
      return "backfill expects an overdue job to take all of KillWait to end, and fits other jobs "
             "into that time.";
    case Gap::LongerThanPlanned:
      return fmt::format(
          "QOS {} may exceed the partition's MaxTime, but backfill plans its jobs as if they ended "
          "by it.",
          suspect.cause.subject);
    case Gap::ExemptTime:
      return "backfill expects an exempt job to run to its time limit, and starts others, each "
             "with a new exempt time.";
    case Gap::Interactive:
      return "srun and salloc start at once, without a look at backfill's plan, unless a waiting "
             "job has a strictly higher priority.";
    case Gap::BatchedEstimate:
      return "backfill estimates a start from batches of job ends, and fits jobs in before that "
             "later time.";
    default:
      return fmt::format(
          "once the jobs ahead have used up {}={}, a job is passed over with no nodes reserved for "
          "it.",
          cap_name(gap), **cap_of(site, gap));
  }
}

}  // namespace sverify

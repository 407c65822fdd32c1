#include "encoder/job_limits.h"

#include <algorithm>

namespace sverify {
namespace {

bool lifts(const Site& site, const Submitter& who, Setting<bool> Qos::*flag) {
  return who.credentials.qos != kNone && *(site.accounting.qos[who.credentials.qos].*flag);
}

// The limit neither refuses the job nor keeps it pending.
Term passes(const FreeJob& job, const Submitter& who, const EffectiveLimit& limit,
            Minutes time_limit) {
  const Term refused = denies_on_limit(job.site, who.credentials)
                           ? breaks(job, limit, Measure::Requested, time_limit)
                           : Term(false);
  if (!stops_start(job.site, limit)) return !refused;
  return !refused && !breaks(job, limit, Measure::Tested, time_limit);
}

}  // namespace

Bound bound_of(LimitKind kind) {
  switch (kind) {
    using enum LimitKind;
    case GrpJobs:
    case MaxJobsPerUser:
    case MaxJobsPerAccount:
      return Bound::RunningJobs;
    case GrpSubmitJobs:
    case MaxSubmitJobsPerUser:
    case MaxSubmitJobsPerAccount:
      return Bound::SubmittedJobs;
    case GrpTres:
    case MaxTresPerUser:
    case MaxTresPerAccount:
      return Bound::PoolSize;
    case MaxTresPerJob:
      return Bound::JobSize;
    case MaxTresPerNode:
      return Bound::NodeSize;
    case MinTresPerJob:
      return Bound::LeastSize;
    case MaxWall:
    case GrpWall:
      return Bound::Wall;
    case GrpTresMins:
    case GrpTresRunMins:
    case MaxTresRunMinsPerUser:
    case MaxTresRunMinsPerAccount:
    case MaxTresMinsPerJob:
      return Bound::TresMinutes;
    default:
      return Bound::Nothing;
  }
}

std::string tres_name(const Site& site, const EffectiveLimit& limit) {
  return limit.tres == kNone ? "" : (*site.tres)[limit.tres];
}

Term breaks(LimitKind kind, Count value, const Term& amount, const Term& nodes,
            const Term& minutes) {
  switch (bound_of(kind)) {
    case Bound::RunningJobs:
    case Bound::SubmittedJobs:
      return value == 0;
    case Bound::PoolSize:
    case Bound::JobSize:
      return amount > value;
    case Bound::NodeSize:
      return amount >= nodes * (value + 1);
    case Bound::LeastSize:
      return amount < value;
    case Bound::Wall:
      return minutes > value;
    case Bound::TresMinutes:
      return amount > value / std::max<Minutes>(minutes.constant(), 1);
    case Bound::Nothing:
      break;
  }
  return false;
}

Term breaks(const FreeJob& job, const EffectiveLimit& limit, Measure measure, const Term& minutes) {
  const Term amount = limit.tres == kNone ? 0 : job.amount(tres_name(job.site, limit), measure);
  return breaks(limit.kind, limit.value, amount, job.nodes, minutes);
}

bool stops_start(const Site& site, const EffectiveLimit& limit) {
  const bool is_budget = limit.kind == LimitKind::GrpTresMins || limit.kind == LimitKind::GrpWall;
  return !is_budget || *site.enforce.safe;
}

bool forgets_running_jobs(const Site& site, const EffectiveLimit& limit) {
  return *site.select.type == SelectType::Linear && bound_of(limit.kind) == Bound::PoolSize &&
         tres_name(site, limit).starts_with("gres/");
}

Count fewest_nodes(const Site& site, const Submitter& who) {
  if (lifts(site, who, &Qos::partition_min_nodes)) return 1;
  return std::max<Count>(*site.partitions[who.credentials.partition].min_nodes, 1);
}

Count most_nodes(const Site& site, const Submitter& who) {
  const Count all = site.node_count(who.credentials.partition);
  if (lifts(site, who, &Qos::partition_max_nodes)) return all;
  return std::min(all, *site.partitions[who.credentials.partition].max_nodes);
}

Term may_run(const FreeJob& job, const Submitter& who, Minutes time_limit, Count copies) {
  Terms conditions = {job.fits, job.nodes >= fewest_nodes(job.site, who), job.nodes <= who.widest};
  for (const EffectiveLimit& limit : who.limits) {
    conditions.push_back(passes(job, who, limit, time_limit));
    const Bound bound = bound_of(limit.kind);
    if (bound == Bound::RunningJobs || bound == Bound::SubmittedJobs)
      conditions.emplace_back(copies <= limit.value);
    // Copies may share their nodes, which then count once (LIM-8).
    if (bound == Bound::PoolSize && limit.tres != kNode && copies > 1)
      conditions.push_back(job.amount(tres_name(job.site, limit), Measure::Tested) * copies <=
                           limit.value);
  }
  return all_of(conditions);
}

Term may_be_part_of_a_job(const FreeJob& part, const Submitter& who) {
  Terms conditions = {part.fits};
  for (EffectiveLimit limit : who.limits) {
    // The other nodes may make up a minimum, but a GRES is asked for on every node (DEM-10).
    if (limit.kind == LimitKind::MinTresPerJob && who.widest > 1)
      limit.value = std::min<Count>(limit.value, 1);
    conditions.push_back(passes(part, who, limit, 1));
  }
  return all_of(conditions);
}

}  // namespace sverify

// The solver says which rules could let later jobs pass this one. Only a run of the reference
// scheduler from today's state says that they can.
#include <algorithm>
#include <numeric>

#include "model/population.h"
#include "policies/later_jobs.h"
#include "verifier/live/answer.h"
#include "verifier/live/reservations.h"

namespace sverify {
namespace {

using Verdict = Passing::Verdict;

constexpr int kMostQueries = 150;
constexpr std::size_t kMostStreams = 4;
constexpr Count kTurns = 4;
constexpr Count kMostTasks = 200;

// The running jobs in its way, one for each user and size.
std::vector<JobId> models_for_streams(const LiveState& state, const Prospects& prospects) {
  std::vector<JobId> models;
  for (const Hindrance& hindrance : prospects.hindrances) {
    for (const JobId id : hindrance.blockers) {
      const LiveJob& job = state.jobs[id];
      const auto same = [&](JobId other) {
        return state.jobs[other].user == job.user && state.jobs[other].request == job.request;
      };
      if (job.phase == JobPhase::Running && job.demand_known &&
          job.request.time.value_or(kUnlimited) < kYear / kMinute && models.size() < kMostStreams &&
          std::none_of(models.begin(), models.end(), same)) {
        models.push_back(id);
      }
    }
    if (!models.empty()) break;
  }
  return models;
}

// Queues more of those jobs now, and sees whether the job still pends some turns after its start.
void try_streams(const Cluster& cluster, const JobAnswer& answer, Passing& passing) {
  if (answer.outlook != JobAnswer::Outlook::Forecast) return;
  const std::vector<LiveJob>& jobs = cluster.state.jobs;
  const std::vector<JobId> models = models_for_streams(cluster.state, answer.prospects);
  Seconds turn = 0;
  for (const JobId id : models) turn = std::max(turn, *jobs[id].request.time * kMinute);
  const Seconds until = answer.start.at + kTurns * turn;
  std::vector<LiveJob> streams;
  for (const JobId id : models) {
    LiveJob& stream =
        streams.emplace_back(LiveJob{.user = jobs[id].user, .request = jobs[id].request});
    const Count at_once = std::count_if(jobs.begin(), jobs.end(), [&](const LiveJob& job) {
      return job.holds_nodes() && job.user == stream.user;
    });
    const Count turns = until / std::max<Seconds>(*stream.request.time * kMinute, 1) + 2;
    stream.request.array.resize(std::min(turns * (at_once + 1), kMostTasks));
    std::iota(stream.request.array.begin(), stream.request.array.end(), 0);
    stream.request.array_throttle = 0;
  }
  if (streams.empty()) return;
  const Forecast run = forecast(cluster, answer.job, streams, until);
  if (run.start || run.cut_short || run.outranked || run.passers < kTurns) return;
  passing.verdict = Verdict::Yes;
  passing.like = models;
  passing.still_pending = until;
}

// The proof is about a site with its nodes up, whose jobs end within their partitions' limits.
std::string beyond_the_proof(const Cluster& cluster, const JobAnswer& answer) {
  using enum Unseen::Topic;
  const LiveJob& job = cluster.state.jobs[answer.job];
  if (cluster.state.lacks(Configuration) || cluster.state.lacks(Partitions))
    return "the scheduler's or the partitions' settings were not saved";
  if (!job.unmodelled.empty() || job.het_id != 0) return "the proof does not cover such a job";
  for (const Reservation& other : cluster.site.reservations) {
    if (other.end <= 0) continue;
    // ORD-2: a reservation's jobs go first, whatever their priority.
    if (has_flag(other, "FLEX") || has_flag(other, "ANY_NODES") || has_flag(other, "LICENSE_ONLY"))
      return "jobs of reservation " + other.name + " go first, and may use nodes outside it";
    if (has_flag(other, "REPLACE") || has_flag(other, "REPLACE_DOWN"))
      return "reservation " + other.name + " takes further nodes as they fall idle";
  }
  if (answer.misses_deadline) return "it would be cancelled at its deadline first";
  if (answer.outlook == JobAnswer::Outlook::Unknown)
    return "no start is in sight, so backfill may keep no nodes for it";
  return {};
}

// Whether the jobs of the job's user alone can use it up.
bool is_own(const Site& site, const EffectiveLimit& limit) {
  using enum LimitKind;
  constexpr LimitKind kOfQueued[] = {GrpSubmitJobs, MaxSubmitJobsPerUser, MaxSubmitJobsPerAccount,
                                     GrpJobsAccrue, MaxJobsAccruePerUser, MaxJobsAccruePerAccount};
  const bool holds_jobs = std::ranges::count(kOfQueued, limit.kind) == 0;
  return holds_jobs && limit.pool.scope != Pool::Scope::Job && !is_shared(site, limit);
}

}  // namespace

std::optional<Passing> judge_passing(const Cluster& cluster, const JobAnswer& answer) {
  const Prospects& prospects = answer.prospects;
  const std::vector<Hindrance>& hindrances = prospects.hindrances;
  if (answer.outlook == JobAnswer::Outlook::Now || hindrances.empty() ||
      hindrances.front().kind < Hindrance::Kind::Limit) {
    return std::nullopt;
  }
  const LiveJob& job = cluster.state.jobs[answer.job];
  Request request = job.request;
  request.partitions = {cluster.site.partitions[prospects.partition].name};
  request.nice = 0;
  const Submission taken = submit(cluster.site, job.user, request);
  Passing passing;
  if (taken.entries.empty() || !job.demand_known || !request.reservation.empty()) {
    passing.doubt =
        job.demand_known ? "the proof does not cover such a job" : "its request is not known";
    return passing;
  }

  int queries = 0;
  Solver solver({.stopped = [&] { return ++queries > kMostQueries; }});
  const bool reserved = prospects.position == 1 && prospects.plan && !prospects.plan->nodes.empty();
  const Proof proof =
      prove_not_passed(cluster.site, job.user, taken.entries.front(),
                       reserved ? std::optional(prospects.plan->start) : std::nullopt, solver);
  const auto note = [&](const std::string& id) {
    const bool is_new = std::count(passing.causes.begin(), passing.causes.end(), id) == 0;
    if (is_new) passing.causes.push_back(id);
    return is_new;
  };
  for (const Suspect& suspect : proof.suspects) {
    const std::vector<Location>& locations = suspect.cause.locations;
    if (note(suspect.cause.id))
      passing.locations.insert(passing.locations.end(), locations.begin(), locations.end());
  }
  // The proof assumes away two things that the snapshot may show.
  for (const Hindrance& hindrance : hindrances) {
    if (hindrance.kind == Hindrance::Kind::Owner && passing.causes.empty()) note("owner-flags");
    if (hindrance.limit && is_own(cluster.site, *hindrance.limit)) note("own-jobs");
  }
  // BF-12: a job loses its reservation whenever its user's later jobs fill such a limit.
  for (const EffectiveLimit& limit :
       effective_limits(cluster.site, taken.entries.front().credentials)) {
    if (!passing.own_limit && is_own(cluster.site, limit)) passing.own_limit = limit;
  }
  const auto is_sibling = [&](const LiveJob& other) {
    return other.user == job.user && other.phase == JobPhase::Pending && &other != &job;
  };
  if (passing.own_limit && std::ranges::any_of(cluster.state.jobs, is_sibling)) note("own-jobs");
  passing.assumptions = proof.assumptions;
  passing.doubt = solver.gave_up()     ? "the solver ran out of its budget"
                  : !proof.gap.empty() ? proof.gap
                                       : proof.missing;
  if (passing.doubt.empty()) passing.doubt = beyond_the_proof(cluster, answer);
  if (passing.doubt.empty()) passing.verdict = Verdict::No;
  if (!passing.causes.empty()) passing.verdict = Verdict::Possible;
  // Also after a proof, since the state can hold what the proof assumes away.
  try_streams(cluster, answer, passing);
  return passing;
}

}  // namespace sverify

#include "policies/crowd_search.h"

#include <fmt/core.h>

#include <algorithm>

#include "encoder/job_limits.h"
#include "encoder/priority.h"
#include "policies/casting.h"
#include "policies/loop_monitor.h"
#include "policies/sharers.h"

namespace sverify {
namespace {

constexpr Count kStreamsPerDepth = 60;
// The main pass starts each replacement, since it skips a job that a limit holds (MAIN-7).
constexpr Seconds kStagger = 20;
constexpr Seconds kPause = 5;

using Users = std::vector<Submitter>;

bool binds_one_user(const Site& site, const EffectiveLimit& limit) {
  const Bound bound = bound_of(limit.kind);
  return (bound == Bound::RunningJobs || bound == Bound::SubmittedJobs ||
          bound == Bound::PoolSize) &&
         !is_shared(site, limit);
}

// How many one-node jobs of the shape a user's own limits let run together.
Count most_of_one_user(const Site& site, const Submitter& who, const Shape& shape,
                       NodeClassId node_class) {
  const std::optional<Share> share = share_of(site, who, shape, node_class);
  Count most = share ? kUnlimited : 0;
  for (const EffectiveLimit& limit : who.limits) {
    if (!share || !binds_one_user(site, limit)) continue;
    const Count each = limit.tres == kNone ? 1 : share->charge[limit.tres];
    if (each > 0) most = std::min(most, limit.value / each);
  }
  return most;
}

// The streams go to the users in turn.
Trace script(const Scene& scene, Count streams, const Users& users) {
  const Seconds period = streams * kStagger;
  Trace trace{.until = (2 + kLoopTurns) * period, .victim = "wide"};
  trace.loop = {.start = 2 * period, .period = period};
  for (Count serial = 0; serial * kStagger < trace.until; ++serial) {
    const std::string name = fmt::format("rival-{}", serial + 1);
    std::vector<TraceJob> jobs = jobs_of(scene, scene.waves[1], name, serial * kStagger,
                                         period - kPause, Placement::AsSolved);
    const Submitter& owner = users[serial % streams % std::ssize(users)];
    for (TraceJob& job : jobs) {
      job.user = owner.user;
      job.request.account = owner.request.account;
      job.request.qos = owner.request.qos;
    }
    add_jobs(trace, jobs, serial >= streams);
    if (serial / streams == 2) trace.loop->jobs.push_back(name);
  }
  add_jobs(trace, jobs_of(scene, scene.waves[0], trace.victim, period - kStagger / 2, kMinute,
                          Placement::AsSolved));
  return trace;
}

bool search(const Inquiry& inquiry, const Suspect& suspect, const Users& users, Solver& solver,
            const Offer& offer) {
  const Site& site = inquiry.site;
  const Submitter& rival = users.front();
  // Several users act as one without a user's limits, which bound the number of streams instead.
  Submitter all = rival;
  std::vector<Shape> menu;
  if (users.size() > 1) {
    std::erase_if(all.limits, [&](const auto& limit) { return binds_one_user(site, limit); });
    menu = shapes_for(site, rival, suspect.node_class);
  }
  Scene scene(site, inquiry.workload, solver,
              {.roles = {{"victim", suspect.parties[kVictim]},
                         {"stream", &all, menu},
                         {"crowd", &all, menu, kStreamsPerDepth * inquiry.depth}},
               .focus = suspect.node_class,
               .parts = 4});
  const Wave& victim = scene.waves[0];
  const Wave& stream = scene.waves[1];
  const Wave& crowd = scene.waves[2];
  for (std::size_t i = 0; i < stream.shape.size(); ++i)
    solver.require(stream.shape[i] == crowd.shape[i]);
  for (std::size_t i = 0; i < crowd.shape.size() && users.size() > 1; ++i) {
    const Count each = most_of_one_user(site, rival, crowd.role.menu[i], suspect.node_class);
    if (each < crowd.role.most_jobs)
      solver.require(implies(crowd.shape[i], crowd.jobs < each * std::ssize(users)));
  }
  solver.require(stream.width == 1 && crowd.width == 1 && stream.time_limit == crowd.time_limit);
  solver.require(!victim.pinned && !stream.pinned &&
                 stream.duration() >= (crowd.jobs + 1) * kStagger);
  solver.require(can_join(scene, victim, {}) && can_join(scene, crowd, {}) &&
                 outranks(scene, victim, 0, stream, 0));

  const std::vector<Decision> round =
      decide(scene, {{.wave = &crowd}}, {{&victim, kYear}, {&stream, 0}});
  solver.require(gap_is_open(suspect, victim, round[0], round[0].treatment.gaps) &&
                 round[1].starts_here);

  // Jobs that fill a node make the smallest crowd, and Slurm cannot pack them.
  solver.prefer(stream.footprints[0].cores * 2 > scene.node(0).usable_cores());
  solver.prefer(crowd.jobs < kStreamsPerDepth / 2);
  scene.prefer_ordinary_jobs();
  return solver.solve("crowd") == Answer::Possible &&
         offer(script(scene, solver.value(crowd.jobs) + 1, users));
}

}  // namespace

void search_crowd(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
                  const Offer& offer) {
  const Submitter& victim = *suspect.parties[kVictim];
  const Submitter& rival = *suspect.parties[kRival];
  const auto is_own = [&](const auto& limit) { return binds_one_user(inquiry.site, limit); };
  if (search(inquiry, suspect, {rival}, solver, offer) ||
      std::ranges::none_of(rival.limits, is_own))
    return;
  Users users = sharers(inquiry, rival, *suspect.cause.limit);
  std::erase_if(users, [&](const Submitter& who) {
    return who.invented || who.user == victim.user || who.fixed_priority > victim.fixed_priority;
  });
  solver.reset();
  if (users.size() > 1) search(inquiry, suspect, users, solver, offer);
}

}  // namespace sverify

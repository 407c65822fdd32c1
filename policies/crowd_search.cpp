#include "policies/crowd_search.h"

#include <fmt/core.h>

#include "encoder/priority.h"
#include "policies/casting.h"
#include "policies/loop_monitor.h"

namespace sverify {
namespace {

constexpr Count kStreamsPerDepth = 60;
// The main pass starts each replacement, since it skips a job that a limit holds (MAIN-7).
constexpr Seconds kStagger = 20;
constexpr Seconds kPause = 5;

Trace script(const Scene& scene, Count streams) {
  const Seconds period = streams * kStagger;
  Trace trace{.until = (2 + kLoopTurns) * period, .victim = "wide"};
  trace.loop = {.start = 2 * period, .period = period};
  for (Count serial = 0; serial * kStagger < trace.until; ++serial) {
    const std::string name = fmt::format("rival-{}", serial + 1);
    add_jobs(trace,
             jobs_of(scene, scene.waves[1], name, serial * kStagger, period - kPause,
                     Placement::AsSolved),
             serial >= streams);
    if (serial / streams == 2) trace.loop->jobs.push_back(name);
  }
  add_jobs(trace, jobs_of(scene, scene.waves[0], trace.victim, period - kStagger / 2, kMinute,
                          Placement::AsSolved));
  return trace;
}

}  // namespace

void search_crowd(const Inquiry& inquiry, const Suspect& suspect, Solver& solver,
                  const Offer& offer) {
  const Submitter* rival = suspect.parties[kRival];
  Scene scene(
      inquiry.site, inquiry.workload, solver,
      {.roles = {{"victim", suspect.parties[kVictim]},
                 {"stream", rival},
                 {.name = "crowd", .who = rival, .most_jobs = kStreamsPerDepth * inquiry.depth}},
       .focus = suspect.node_class,
       .parts = 4});
  const Wave& victim = scene.waves[0];
  const Wave& stream = scene.waves[1];
  const Wave& crowd = scene.waves[2];
  for (std::size_t i = 0; i < stream.shape.size(); ++i)
    solver.require(stream.shape[i] == crowd.shape[i]);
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
  if (solver.solve("crowd") == Answer::Possible) offer(script(scene, solver.value(crowd.jobs) + 1));
}

}  // namespace sverify

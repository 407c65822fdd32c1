#pragma once

#include <string>
#include <vector>

#include "encoder/moab/rules.h"

// The part of a site that one search works on: like units that a few jobs compete for.
namespace sverify::moab {

// The units are the nodes of at least one size, smallest first, or the processors of one node.
struct Arena {
  std::vector<NodeId> nodes;
  Count cpus = 0;  // that a job asks of each
  bool by_processor = false;

  Count units() const { return by_processor ? cpus : std::ssize(nodes); }
};

// Where all of them can run; the arena with the most processors first.
std::vector<Arena> arenas_for(const Site& site, const std::vector<const Submitter*>& parties);

// Identical jobs that are submitted together.
struct Actor {
  const Submitter* who = nullptr;
  Term size;        // units of one job
  Term time_limit;  // minutes
  Count copies = 1;

  Term duration() const { return time_limit * kMinute; }
};

class Stage {
 public:
  Stage(const Site& site, Arena arena, Solver& solver);

  const Site& site;
  const Arena arena;
  Solver& solver;
  const Term capacity;  // below the arena's units, the jobs must name their nodes

  // A job that its class accepts.
  Actor accepted_job(const std::string& name, const Submitter& who) const;
  // Jobs that are accepted, eligible, and each able to start on an empty cluster.
  Actor add(const std::string& name, const Submitter& who, Count copies = 1) const;

  // Of one job.
  Term charge(const Actor& actor, const EffectiveLimit& limit) const;
  Term priority_of(const Actor& actor, const Term& minutes_queued = 0) const;

  // From the solver's last model. With `first_unit`, the jobs name their nodes, from that one on.
  std::vector<TraceJob> jobs_of(const Actor& actor, const std::string& name, Seconds at,
                                Seconds runtime, std::optional<Count> first_unit) const;

 private:
  Term nodes_of(const Actor& actor) const { return arena.by_processor ? Term(1) : actor.size; }
  Term procs_of(const Actor& actor) const {
    return actor.size * (arena.by_processor ? 1 : arena.cpus);
  }
};

}  // namespace sverify::moab

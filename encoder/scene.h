#pragma once

#include <string>
#include <vector>

#include "encoder/shapes.h"
#include "encoder/solver.h"

// The slice of a site that one search works on: a few waves of identical jobs, and the nodes of
// their partitions in a few cells. No variable is per node.
namespace sverify {

struct Role {
  std::string name;
  const Submitter* who = nullptr;
  std::vector<Shape> menu;  // empty for shapes_for()
  Count most_jobs = 1;      // above 1, the wave may be that many one-node jobs
  bool may_be_interactive = false;
};

// Nodes that every wave treats alike and that hold the same jobs.
struct Cell {
  std::vector<NodeClassId> classes;  // the first stands for all
  Term size;
  bool in_focus = false;  // one of the parts into which the suspect's node class is split
};

// What a wave holds on each node of a cell, under the shape that it has.
struct Footprint {
  Term usable;  // an empty node could hold it
  Term cores;
  Term cpus;
  Term memory;
  Term gpus;
  std::vector<std::optional<Share>> shares;  // by shape
};

struct Wave {
  Role role;
  Terms shape;  // exactly one holds
  Term width;   // nodes of one job
  Term spread;  // nodes of all its jobs
  Term jobs;
  Term time_limit;  // minutes
  Term licenses;    // of the scene's licence, for each job
  Term interactive;
  Term pinned;  // it names its nodes with -w
  Terms on;     // by cell: where it runs or, while it pends, is planned
  std::vector<Footprint> footprints;

  const Submitter& who() const { return *role.who; }
  const Credentials& credentials() const { return role.who->credentials; }
  Term duration() const { return time_limit * kMinute; }

  template <class Test>
  Term shape_is(Test test) const {
    Terms matches;
    for (std::size_t i = 0; i < shape.size(); ++i) {
      if (test(role.menu[i])) matches.push_back(shape[i]);
    }
    return matches.size() == shape.size() ? Term(true) : any_of(matches);
  }
};

struct Slice {
  std::vector<Role> roles;
  NodeClassId focus = kNone;
  int license = kNone;            // the one that jobs may ask for
  bool with_unavailable = false;  // jobs may wait for nodes that are down or drained (MAIN-6)
  int parts = 3;                  // cells that the focus is split into
};

class Scene {
 public:
  Scene(const Site& site, const Workload& workload, Solver& solver, Slice slice);

  const Site& site;
  const Workload workload;
  Solver& solver;
  int license = kNone;
  std::vector<Cell> cells;
  std::vector<Wave> waves;  // in the order of the roles

  const NodeClass& node(int cell) const { return site.node_classes[cells[cell].classes.front()]; }
  int cell_count() const { return static_cast<int>(cells.size()); }
  // The nodes in the cells for which `where` holds.
  Term nodes_in(const Terms& where) const;
  // What limits are charged for all jobs of the wave (LIM-5).
  Term charge(const Wave& wave, TresId tres) const;

  // Wishes for flags that people type every day. Call it after the property's own wishes.
  void prefer_ordinary_jobs();

 private:
  void add_cells(const Slice& slice);
  void add_wave(Role role);
  void place(Wave& wave);
};

}  // namespace sverify

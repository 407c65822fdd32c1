#pragma once

#include <deque>
#include <functional>
#include <map>
#include <queue>
#include <vector>

#include "scheduler/admission.h"
#include "scheduler/ledger.h"
#include "scheduler/priority.h"
#include "scheduler/queue.h"
#include "scheduler/simulate.h"

namespace sverify::scheduler {

template <class T>
using MinHeap = std::priority_queue<T, std::vector<T>, std::greater<>>;

// A job in its partition's turns under GANG (PRE-11).
struct GangMember {
  enum class Turn { Active, Filler, Out };
  Job* job = nullptr;
  Turn turn = Turn::Out;
};

class Daemon;

// All that slurmctld knows, and the record of the run so far.
struct State {
  State(const Site& site, const Trace& trace, const SimulateOptions& options);
  State(const State&) = delete;

  const Site& site;
  const SimulateOptions& options;
  const std::vector<LoadSpike>& spikes;
  const Seconds boot;  // when the daemon started; its timers count from here
  Seconds now = 0;
  Seconds epoch = 0;    // the wall clock at time zero, by which backfill rounds (BF-6)
  JobId focus = kNone;  // if set, the one job whose waits are explained
  Timeline timeline;
  Daemon* daemon = nullptr;

  std::deque<Job> jobs;  // by JobId
  std::vector<Job*> by_number{nullptr};
  Count live_jobs = 0;
  bool has_limits = false;
  bool has_interactive_jobs = false;
  Cluster cluster;
  Admission admission;
  Ledger ledger;
  PastUse past;
  PriorityFormula formula;
  std::vector<double> fair_factors;

  Queue queue;
  std::vector<Job*> waiting;     // pending, but not in the queue (ORD-6)
  std::vector<Job*> unaccrued;   // pending, with no age yet (PRI-4)
  std::vector<Job*> completing;  // stopped, but still on their nodes
  Bits completing_nodes;
  std::map<PartitionId, std::vector<GangMember>> gangs;
  Count gang_version = 0;  // changes when a job joins or leaves
  bool time_slicing = false;
  bool overdrawn = false;  // some running job's budget is spent (LIM-7)

  MinHeap<std::pair<Seconds, JobId>> script_ends;  // outdated entries are left in
  MinHeap<Seconds> alarms;                         // when time alone changes what a pass may do
  MinHeap<Seconds> finishes;                       // of the jobs whose records are not yet purged
  bool pass_requested = false;                     // MAIN-1
  Count passes = 0;
  const Allocation* starting = nullptr;  // while the observer is told of a start

  // A pass need not be repeated while `version` stays the same.
  Count version = 0;
  Seconds changed_at = 0;
  Count reason_changes = 0;  // since then
  // Slurm's own note of the last update, which wakes backfill (BF-1).
  Seconds updated_at = 0;
  bool reason_unlogged = false;
  bool idle_nodes_planned = false;

  std::vector<Job*> reconsidered;  // in this pass
  std::map<JobId, Wait> causes;

  JobRecord& record(const Job& job) { return timeline.jobs[job.id]; }
  bool explains(const Job& job) const {
    return options.explain && (focus == kNone || focus == job.id);
  }
  // Once all jobs are admitted, which fixes the pools that they count in.
  void open_books();
  // Call before any change to the jobs or their order: the observer sees the stretch that ends.
  void will_change();
  void close_stretch(Seconds next);
};

// Runs from time zero to Timeline::until, or until the observer is done.
void play(State& state);

}  // namespace sverify::scheduler

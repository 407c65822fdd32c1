#include "scheduler/simulate.h"

#include <algorithm>

#include "model/stop.h"
#include "scheduler/arrival.h"
#include "scheduler/daemon.h"
#include "scheduler/lifecycle.h"
#include "scheduler/observer.h"

namespace sverify {
namespace scheduler {
namespace {

// Plays a trace. Within one second: scripts end, then come cancellations, submissions and timers.
class Player {
 public:
  explicit Player(State& state)
      : state_(state), daemon_(daemon_for(state)), until_(state.timeline.until) {
    state_.daemon = daemon_.get();
    for (const Job& job : state_.jobs) {
      arrivals_.emplace(std::max<Seconds>(job.trace->at, 0), job.id);
      if (job.trace->cancel)
        cancellations_.emplace(std::max(*job.trace->cancel, job.trace->at), job.id);
    }
  }

  void play() {
    daemon_->advance_to(0);
    // At time zero the nodes register. Draining or reserving some also wakes backfill (BF-1).
    const auto is_out = [](const NodeClass& node) { return !*node.available; };
    if (!state_.site.reservations.empty() || std::ranges::any_of(state_.site.node_classes, is_out))
      state_.updated_at = 0;
    state_.pass_requested = true;
    for (const RunningAtStart& running : state_.options.running) {
      adopt_job(state_, state_.jobs[running.job], running);
    }
    const Observer* const observer = state_.options.observer;
    for (;;) {
      stop_point();
      play_second();
      if (observer != nullptr && observer->done()) break;
      const Seconds next =
          state_.options.every_pass ? state_.now + 1 : daemon_->next_due(next_event());
      if (next > until_) break;
      daemon_->advance_to(next);
    }
    state_.close_stretch(std::max(until_, state_.now));
  }

 private:
  using Agenda = MinHeap<std::pair<Seconds, JobId>>;

  Job* pop_due(Agenda& agenda) {
    if (agenda.empty() || agenda.top().first > state_.now) return nullptr;
    Job& job = state_.jobs[agenda.top().second];
    agenda.pop();
    return &job;
  }

  void play_second() {
    for (; !state_.alarms.empty() && state_.alarms.top() <= state_.now; state_.alarms.pop()) {
      state_.will_change();
      end_exemptions(state_);
    }
    end_scripts();
    std::vector<Job*> too_early;
    while (Job* const job = pop_due(cancellations_)) {
      if (job->phase == Phase::Unsubmitted) too_early.push_back(job);
      cancel_job(state_, *job);
    }
    daemon_->run_epilogs();
    while (Job* const job = pop_due(arrivals_)) {
      stop_point();
      if (job->phase == Phase::Unsubmitted) submit_job(state_, *job);
      daemon_->run_epilogs();
    }
    for (Job* job : too_early) cancel_job(state_, *job);
    daemon_->run_epilogs();
    daemon_->fire();
    while (end_scripts()) continue;
  }

  bool end_scripts() {
    bool ended = false;
    while (Job* const job = pop_due(state_.script_ends)) {
      if (job->script_end > state_.now) continue;
      ended = true;
      end_script(state_, *job);
    }
    daemon_->run_epilogs();
    return ended;
  }

  Seconds next_event() {
    while (!state_.alarms.empty() && state_.alarms.top() <= state_.now) state_.alarms.pop();
    Agenda& ends = state_.script_ends;
    while (!ends.empty() && state_.jobs[ends.top().second].script_end != ends.top().first)
      ends.pop();
    Seconds next = state_.alarms.empty() ? kNever : state_.alarms.top();
    for (const Agenda* agenda : {&arrivals_, &cancellations_, &ends}) {
      if (!agenda->empty()) next = std::min(next, agenda->top().first);
    }
    return std::clamp(next, state_.now + 1, std::max(until_, state_.now) + 1);
  }

  State& state_;
  const std::unique_ptr<Daemon> daemon_;
  const Seconds until_;
  Agenda arrivals_;
  Agenda cancellations_;
};

}  // namespace

void play(State& state) { Player(state).play(); }

}  // namespace scheduler

Timeline simulate(const Site& site, const Trace& trace, const SimulateOptions& options) {
  scheduler::State state(site, trace, options);
  scheduler::play(state);
  return std::move(state.timeline);
}

}  // namespace sverify

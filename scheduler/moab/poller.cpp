#include "scheduler/moab/poller.h"

#include <algorithm>

#include "scheduler/eligibility.h"
#include "scheduler/lifecycle.h"
#include "scheduler/moab/iteration.h"
#include "scheduler/moab/ranking.h"

namespace sverify::scheduler {
namespace {

// An iteration that would only repeat the last one is not carried out.
class Poller final : public Daemon {
 public:
  Poller(State& state)
      : state_(state),
        interval_(std::max<Seconds>(*state.site.moab->poll_interval, 1)),
        ranking_(state, standings_) {}

  void assign_priority(Job& job) override { ranking_.assign(job); }
  void consider(Job&) override { ranking_.refresh(); }

  void advance_to(Seconds time) override {
    ranking_.charge_until(time);
    state_.now = time;
  }

  void run_epilogs() override {
    while (!state_.completing.empty()) run_epilog(state_);
  }

  // Torque ends a job at its time limit, without waiting for an iteration.
  void fire() override {
    enforce_time_limits(state_);
    run_epilogs();
    if (poll_from(state_.now) != state_.now) return;
    refresh_queue(state_, Pass::Main);
    ranking_.refresh();
    if (version_ == state_.version && state_.now < wake_ && !state_.options.every_pass) return;
    version_ = state_.version;
    const Bits loaded = loaded_nodes();
    wake_ = std::min(run_iteration(state_, standings_, loaded), next_change_of_load());
  }

  Seconds next_due(Seconds limit) override {
    const Seconds soon = state_.now + 1;
    const bool stale = version_ != state_.version || ranking_.drifts();
    limit = std::min(limit, std::max(soon, next_overrun(state_)));
    if (!stale && wake_ == kNever) return limit;
    return std::min(limit, poll_from(stale ? soon : std::max(soon, wake_)));
  }

 private:
  Seconds poll_from(Seconds time) const { return next_beat(state_.boot, interval_, time); }

  // MOAB-12
  Bits loaded_nodes() const {
    Bits nodes(state_.cluster.size());
    if (*state_.site.moab->availability == NodeAvailability::Dedicated) return nodes;
    for (const LoadSpike& spike : state_.spikes) {
      if (state_.now < spike.at || state_.now >= spike.at + spike.duration) continue;
      if (const NodeId node = state_.site.find_node(spike.node); node != kNone) nodes.set(node);
    }
    return nodes;
  }

  Seconds next_change_of_load() const {
    Seconds next = kNever;
    for (const LoadSpike& spike : state_.spikes) {
      for (const Seconds edge : {spike.at, spike.at + spike.duration}) {
        if (edge > state_.now) next = std::min(next, edge);
      }
    }
    return next;
  }

  State& state_;
  const Seconds interval_;
  Standings standings_;
  Ranking ranking_;
  Count version_ = -1;
  Seconds wake_ = kNever;
};

}  // namespace

std::unique_ptr<Daemon> moab_daemon(State& state) { return std::make_unique<Poller>(state); }

}  // namespace sverify::scheduler

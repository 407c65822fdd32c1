#include "scheduler/gang.h"

#include <algorithm>

#include "scheduler/lifecycle.h"
#include "scheduler/preemption.h"
#include "scheduler/view.h"

namespace sverify::scheduler {
namespace {

using Turn = GangMember::Turn;

// The jobs that have the cores, as they are handed out from the highest tier down.
class ActiveRow {
 public:
  explicit ActiveRow(State& state) : state_(state) {}

  // `rotate` moves those whose turn it was to the back, and hands out all turns afresh.
  void settle(bool rotate) {
    std::vector<PartitionId> order;
    for (const auto& [partition, members] : state_.gangs) order.push_back(partition);
    std::stable_sort(order.begin(), order.end(),
                     [&](PartitionId one, PartitionId other) { return tier(one) > tier(other); });
    state_.time_slicing = false;
    for (const PartitionId partition : order) {
      std::vector<GangMember>& members = state_.gangs[partition];
      if (rotate) pass_turns_on(members);
      settle_partition(members, rotate ? Turn::Active : Turn::Filler);
    }
  }

 private:
  Count tier(PartitionId id) const { return *state_.site.partitions[id].priority_tier; }

  static void pass_turns_on(std::vector<GangMember>& members) {
    std::stable_partition(members.begin(), members.end(),
                          [](const GangMember& member) { return member.turn != Turn::Active; });
    for (GangMember& member : members) member.turn = Turn::Out;
  }

  void settle_partition(std::vector<GangMember>& members, Turn newcomers) {
    std::vector<GangMember*> order;
    for (const Turn turn : {Turn::Active, Turn::Filler, Turn::Out}) {
      for (GangMember& member : members) {
        if (member.turn == turn && member.job->running()) order.push_back(&member);
      }
    }
    for (GangMember* member : order) {
      Job& job = *member->job;
      if (const Allocation* const rival = rival_of(*job.allocation)) {
        member->turn = Turn::Out;
        displace(job, *rival);
        continue;
      }
      if (member->turn == Turn::Out) member->turn = newcomers;
      active_.push_back(job.allocation.get());
      if (job.allocation->suspended) resume_job(state_, job);
    }
  }

  // Partitions of one tier do not see each other.
  const Allocation* rival_of(const Allocation& own) const {
    for (const Allocation* other : active_) {
      const bool counts = other->entry->partition == own.entry->partition ||
                          other->entry->tier() > own.entry->tier();
      if (counts && share_cores(*other, own)) return other;
    }
    return nullptr;
  }

  // A job that cannot be suspended is killed if any job of a higher tier runs, wherever.
  void displace(Job& job, const Allocation& rival) {
    const Entry& entry = *job.allocation->entry;
    const PreemptMode mode = entry.terms->preempt_mode;
    const bool shadowed = active_.front()->entry->tier() > entry.tier();
    if (job.allocation->suspended) {
      // It stays as it is.
    } else if (shadowed && (mode == PreemptMode::Cancel || mode == PreemptMode::Requeue)) {
      evict_job(state_, job, rival.job().id);
    } else {
      suspend_job(state_, job, rival.job().id);
    }
    state_.time_slicing |= job.running() && rival.entry->partition == entry.partition;
  }

  State& state_;
  Allocations active_;
};

}  // namespace

void announce_gang_victims(State& state, const Allocation& allocation) {
  if (!*state.site.preempt.gang || state.options.observer == nullptr) return;
  std::vector<JobId> victims;
  for (const Allocation* other : state.cluster.allocations()) {
    const bool yields = other->entry->tier() < allocation.entry->tier() ||
                        (other->entry->partition == allocation.entry->partition &&
                         can_preempt(state.site, *allocation.entry, *other->entry));
    if (yields && !other->suspended && share_cores(*other, allocation)) {
      victims.push_back(other->job().id);
    }
  }
  if (victims.empty()) return;
  state.options.observer->before_preemption(View(state, state.now), allocation.job().id, victims);
}

void join_gang(State& state, Job& job) {
  if (!*state.site.preempt.gang) return;
  state.gangs[job.allocation->entry->partition_id()].push_back({&job});
  ++state.gang_version;
  ActiveRow(state).settle(false);
}

void leave_gang(State& state, Job& job) {
  if (!*state.site.preempt.gang) return;
  std::erase_if(state.gangs[job.allocation->entry->partition_id()],
                [&](const GangMember& member) { return member.job == &job; });
  ++state.gang_version;
  ActiveRow(state).settle(false);
}

void rotate_gangs(State& state) { ActiveRow(state).settle(true); }

}  // namespace sverify::scheduler

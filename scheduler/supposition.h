#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "scheduler/observer.h"
#include "scheduler/selection.h"
#include "scheduler/state.h"

namespace sverify::scheduler {

// The state with a monitor's supposed changes, and without the job that is asked about. It is
// copied only if there are any.
class Supposition {
 public:
  Supposition(const State& state, Seconds now, JobId subject, const WhatIf& what_if);

  std::optional<Placement> selection(const Entry& entry) const;
  bool resources_free(const Entry& entry) const;
  bool within_limits(const Entry& entry) const;

  // Places a pending job at its earliest start, ahead of those that are asked about later.
  void book(const Job& job);
  Seconds earliest_start(const Job& job) const;

 private:
  struct Slot {
    Seconds start = kNever;
    std::unique_ptr<Allocation> allocation;
  };

  const Cluster& cluster() const { return cluster_ ? *cluster_ : state_.cluster; }
  const Ledger& ledger() const { return ledger_ ? *ledger_ : state_.ledger; }
  void make_own();
  void remove(const Job& job);
  void start(const Job& job);
  Allocation& add(std::unique_ptr<Allocation> allocation, Seconds start);

  Bits usable(const Entry& entry, Seconds start) const;
  Scene scene_for(const Entry& entry) const;
  std::vector<Seconds> openings(const Scene& scene, const Entry& entry) const;
  bool limits_allow(const Scene& scene, const Entry& entry, const Claim& claim) const;
  Slot first_slot(const Entry& entry, Seconds before) const;
  Slot first_slot(const Job& job) const;

  const State& state_;
  const Seconds now_;
  std::optional<Cluster> cluster_;
  std::optional<Ledger> ledger_;
  std::vector<std::unique_ptr<Allocation>> added_;
  std::vector<const Allocation*> booked_;
};

}  // namespace sverify::scheduler

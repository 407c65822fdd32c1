#pragma once

#include <vector>

#include "model/preemption.h"

// What a site means preemption to do, which may be more than Slurm does.
namespace sverify::preemption {

// Why one job is meant to preempt another.
enum class Meant {
  No,
  Allowed,         // Slurm agrees (PRE-2)
  ByList,          // its QOS lists the other's, but the plugin reads no lists
  ByChain,         // through the list of a QOS that it lists
  ByPartitionQos,  // through the QOS of either job's partition
  ByTier,
};

class Intent {
 public:
  explicit Intent(const Site& site);

  // The partitions must overlap.
  Meant meant(const Credentials& preemptor, const Credentials& holder) const;
  // Waiting behind `other` is ordinary queueing: it is of the same QOS or tier, or a better one.
  bool is_peer(const Credentials& other, const Credentials& preemptor) const;
  bool has_lists() const { return !reach_.empty(); }
  bool reaches(QosId preemptor, QosId holder) const;

 private:
  Meant by_lists(const Credentials& preemptor, const Credentials& holder) const;

  const Site& site_;
  std::vector<std::vector<bool>> reach_;  // the Preempt lists, transitively; empty without any
  std::vector<QosId> partition_qos_;
};

bool lists(const Site& site, QosId preemptor, QosId holder);
// Slurm lets it, whatever the priorities.
bool always_preempts(const Site& site, const Credentials& preemptor, const Credentials& holder);
bool kills(PreemptMode mode);

// The PreemptMode=OFF that is written for the job's partition or QOS, if any.
std::optional<Origin> promised_off(const Site& site, const Credentials& holder);
// The grace time that Slurm reads (PRE-8) or, without one, the longest that it does not.
Setting<Seconds> promised_grace(const Site& site, const Credentials& holder);

// What a preemption takes beyond exempt and grace time: a cycle to signal, one to start, the pause
// between attempts (PRE-10) and the sweep that ends a grace time (PRE-8).
Seconds latency(const Site& site);
// The longest that a preemptor should wait for this job.
Seconds fair_wait(const Site& site, const Credentials& holder);

}  // namespace sverify::preemption

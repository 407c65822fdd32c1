#pragma once

#include <map>

#include "policies/property.h"

namespace sverify {

// LIM-5: a job is tested against its limits on the nodes that Slurm chose, and on no others. Where
// nodes differ, or their number is open, it can so fail a limit that it would pass elsewhere, and
// then gets no reservation.
class UnevenCharges {
 public:
  explicit UnevenCharges(const Site& site) : site_(site) {}

  void examine(const Submitter& victim);
  // A gap if jobs without flags are charged unevenly, and else an assumption if any can be.
  void add_to(Proof& proof) const;

 private:
  struct Spread {
    TresVector total;
    std::vector<bool> of_plain_jobs;  // by TRES
    std::vector<bool> of_whole_nodes;
  };

  const Spread& spread_in(PartitionId partition);

  const Site& site_;
  std::map<PartitionId, Spread> spreads_;
  bool by_default_ = false;
  bool by_flags_ = false;
};

}  // namespace sverify

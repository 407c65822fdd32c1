#pragma once

#include <map>
#include <vector>

#include "encoder/rules.h"
#include "encoder/solver.h"

// The proof behind `starvation` and `inversion`: one scheduling decision, from any state, seen
// through one node of those planned for the victim. Neither cluster size nor job count appears.
namespace sverify {

enum class Horizon {
  Once,     // any one decision that moves the victim's start
  ForEver,  // only those that can recur when the victim has aged and nothing waits above it
};

struct Rivalry {
  const Submitter* victim = nullptr;
  const Submitter* rival = nullptr;   // ranks below it, and wants to start
  const Submitter* holder = nullptr;  // of the running job that it waits for
  NodeClassId node_class = kNone;
};

struct Openings {
  std::vector<Gap> gaps;
  bool unexplained = false;  // the obligation fails on no known branch of the rules
};

class OvertakingProof {
 public:
  OvertakingProof(const Site& site, const Workload& workload, Solver& solver, Horizon horizon)
      : site_(site), workload_(workload), solver_(solver), horizon_(horizon) {}

  // The branches on which the rival can start on the victim's node and end after the victim's
  // earliest start. None: the rival preserves the invariant.
  const Openings& on_nodes(const Rivalry& rivalry);
  // A lower job can take headroom of this limit, or of a licence if null, that the victim needs.
  bool on_headroom(const Submitter& victim, const EffectiveLimit* limit, Count size);
  // While the victim waits for nodes, a lower job on other nodes can take licences that it needs.
  bool on_free_licenses(const Submitter& victim, Count size);

 private:
  struct Facts;

  Facts facts_of(const Rivalry& rivalry) const;
  Openings solve(const Rivalry& rivalry, const Facts& facts);
  Standing free_standing(const Rivalry& rivalry, const Facts& facts);
  Openings enumerate(const Gaps& gaps);

  const Site& site_;
  const Workload workload_;
  Solver& solver_;
  const Horizon horizon_;
  std::map<std::vector<Count>, Openings> known_;
  std::map<std::vector<Count>, bool> known_headroom_;
};

}  // namespace sverify

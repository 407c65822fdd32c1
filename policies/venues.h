#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "policies/property.h"

// Proofs about a single job go through every place where it could run. Places and submitters with
// the same numbers are asked about once.
namespace sverify {

struct Seat {
  const Submitter* who = nullptr;
  NodeClassId node_class = kNone;

  PartitionId partition() const { return who->credentials.partition; }
};

// Seats at which the same flags take the same resources, so that one FreeJob serves them all.
using Venue = std::vector<Seat>;

// Equal for submitters that a proof need not tell apart; empty for one that it can leave out.
using Profile = std::function<std::string(const Submitter&)>;
// The same for nodes, beyond their resources.
using NodeProfile = std::function<std::string(const Seat&)>;

// Those of the default partition first.
std::vector<Venue> venues(const Inquiry& inquiry, const Profile& profile,
                          const NodeProfile& beyond_resources = nullptr);
// Equal for nodes, and for partitions, on which the same flags take the same resources.
std::string node_profile(const NodeClass& node);
std::string rules_profile(const Site& site, PartitionId id);
// All that decides whether one job of the submitter is accepted and may start.
std::string limits_profile(const Site& site, const Submitter& who);

struct Obligation {
  int kind = 0;  // those of one kind lead to the same finding
  Term fails;
  Seat seat;
  int detail = 0;
};

// The obligations that can fail: of each kind one for each venue, up to as many as a search tries.
class Failures {
 public:
  bool has_enough(int kind) const;
  // A failure that is also `plain` is taken if there is one: a search is surer to confirm it.
  void find(Solver& solver, const std::string& name, std::vector<Obligation> obligations,
            const Term& plain = true);

  std::vector<Obligation> found;

 private:
  std::map<int, int> counts_;
};

// The node counts that a search tries, fewest first: each double the last, `edge` and `most`.
std::vector<Count> widths(Count fewest, Count most, Count edge = 0);
// The flag that keeps a job on `count` nodes of this class.
NameList first_nodes(const Site& site, NodeClassId node_class, Count count);

// False if limits or users may exist that the supplied data does not show.
bool accounting_is_complete(const Site& given);

}  // namespace sverify

#pragma once

#include <map>
#include <vector>

#include "encoder/preemption.h"
#include "policies/preemption/intent.h"
#include "policies/property.h"

// Who is meant to preempt whom on which nodes, with thousands of submitters reduced to the few
// groups that the preemption rules tell apart.
namespace sverify::preemption {

// The kinds of submitter under one partition and job QOS.
struct Group {
  std::vector<const Submitter*> kinds;  // the best for a trace first
  Habits habits;
  const Submitter* weakest = nullptr;  // by fixed priority
  const Submitter* strongest = nullptr;
  Minutes longest = 0;
  Count widest = 0;

  const Submitter& who() const { return *kinds.front(); }
  const Credentials& credentials() const { return who().credentials; }
};

struct Contest {
  const Group* preemptor = nullptr;
  const Group* holder = nullptr;
  Meant meant = Meant::No;
  Pairing rules;
  const std::vector<NodeClassId>* classes = nullptr;  // that both can use, the largest first

  bool allowed() const { return meant == Meant::Allowed; }
};

class Contests {
 public:
  explicit Contests(const Inquiry& inquiry);
  Contests(const Contests&) = delete;
  Contests& operator=(const Contests&) = delete;

  const std::vector<NodeClassId>& common_classes(const Group& first, const Group& second) const;
  // One query for each distinct meeting: the answer for the contest on a node of this class.
  struct Outcome {
    std::array<bool, kHindranceCount> hindered{};
    std::array<bool, kHindranceCount> hindered_without_flags{};
    bool overlaps = false;
  };
  const Outcome& meet(Solver& solver, const Contest& contest, NodeClassId node_class) const;
  // The submitters as different users, real ones where the site has enough.
  std::vector<const Submitter*> cast(const std::vector<const Submitter*>& kinds) const;
  // Whether a job of `rival` can stand before one of `preemptor` in the queue (ORD-1 to ORD-5).
  bool may_outrank(Solver& solver, const Group& rival, const Group& preemptor) const;
  // Sets what the vacuity check and the accounting data decide. True if a proof has work to do.
  bool open(Proof& proof) const;

  const Inquiry& inquiry;
  const Site& site;
  const Intent intent;
  std::vector<Group> groups;
  std::vector<Contest> all;  // meant, or brought about by the gang scheduler

 private:
  void add_groups();
  void add_contests();
  const Submitter* member_like(const Submitter& kind, const NameList& users) const;

  mutable std::map<std::pair<PartitionId, PartitionId>, std::vector<NodeClassId>> common_;
  mutable std::map<Meeting, Outcome> outcomes_;
  mutable std::map<std::pair<Count, Count>, bool> outranks_;
};

inline constexpr int kSuspectsOfAKind = 3;

// Keeps the first few suspects of each cause and severity: more would never be tried.
class Suspects {
 public:
  explicit Suspects(Proof& proof) : proof_(proof) {}

  bool wanted(const std::string& cause, Severity severity, int variant) const;
  void add(Suspect suspect);

 private:
  Proof& proof_;
};

// Undecided counts as possible.
bool possible(Solver& solver, const std::string& name, const Terms& terms);
// Nothing is known of its Preempt list.
bool is_unknown(const Site& site, QosId qos);
// "QOS low" or "partition low", whichever the plugin reads.
std::string label(const Site& site, const Credentials& who);

}  // namespace sverify::preemption

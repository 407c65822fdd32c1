#pragma once

#include <array>

#include "encoder/occupancy.h"

// What preempting one job frees for another on one node (PRE-1 to PRE-12, SEL-6, SEL-8). Proofs
// leave the demands free; searches take them from a scene. Both go through these same rules.
namespace sverify {

// All that the rules read of a preemptor and of the holder that is in its way.
struct Pairing {
  bool allowed = false;  // PRE-2
  PreemptMode mode = PreemptMode::Off;
  bool gang = false;
  bool by_qos = false;
  bool linear = false;
  bool main_pass = true;
  bool same_partition = false;
  bool lower_tier = false;       // the holder's
  bool holder_has_rows = false;  // SEL-5
  bool overlapped = false;       // the preemptor may be put on the holder's cores (PRE-11)
  bool overlap_waits = false;    // but only after the exempt time (PRE-6)

  auto operator<=>(const Pairing&) const = default;
};

Pairing pairing(const Site& site, const Credentials& preemptor, const Credentials& holder);

// What a job holds on a node, or what a node has left.
struct Load {
  Term cores = 0;
  Term memory = 0;
  Term gres = 0;
  Term whole = false;   // SEL-5
  Term shared = false;  // SEL-5
  Term owns = false;    // SEL-8
};

// The branches of the rules on which the holder stays in the way.
enum class Hindrance {
  Denied,   // PRE-2
  NoGang,   // PRE-11
  Owner,    // SEL-8, PRE-3
  Memory,   // PRE-11
  Gres,     // PRE-11
  Sharing,  // SEL-6, PRE-12
};
inline constexpr int kHindranceCount = static_cast<int>(Hindrance::Sharing) + 1;

struct Encounter {
  Term in_the_way;
  Term by_overlap;  // the gang scheduler, not node selection, removes the holder (PRE-11)
  std::array<Term, kHindranceCount> hindrances;

  const Term& operator[](Hindrance which) const { return hindrances[static_cast<int>(which)]; }
  Term hindered() const { return any_of(Terms(hindrances.begin(), hindrances.end())); }
};

// The jobs are of different users. `left` is what all other jobs leave of the node.
Encounter encounter(const Pairing& rules, const Load& left, const Load& own, const Load& held);
// On each node of a cell that holds nothing else.
Encounter encounter(const Scene& scene, const Wave& preemptor, const Wave& holder, int cell);

// How the jobs of one partition can sit on a node, with and without flags.
struct Habits {
  Sharing plain = Sharing::OneRow;
  Sharing exclusive = Sharing::WholeNode;
  Sharing oversubscribed = Sharing::OneRow;
  bool owns = false;
  bool may_own = false;  // by --exclusive=user
  bool tracks_memory = false;

  auto operator<=>(const Habits&) const = default;
};

Habits habits(const Site& site, const Workload& workload, const Credentials& credentials);

// All that a proof reads of two jobs and a node, so that equal meetings need one query.
struct Meeting {
  Pairing rules;
  Habits preemptor;
  Habits holder;
  Count cores = 1;
  Megabytes memory = 0;
  Megabytes most_memory_asked = kUnlimited;  // by all jobs that the node can hold (DEM-6)
  Count gres = 0;

  auto operator<=>(const Meeting&) const = default;
  void put_on(const Site& site, NodeClassId node_class);
};

struct FreeEncounter {
  Encounter encounter;
  Term plain;  // neither job says how it shares
};

// Any two demands, beside any other jobs, such that the preemptor fits once the holder is gone.
FreeEncounter any_encounter(Solver& solver, const Meeting& meeting);

// MAIN-12: jobs are tried in order of submission, whoever may preempt whom.
bool tries_oldest_first(const Site& site);
// PRE-7, step 2: whether `first` can head the candidates when `second` is among them.
bool may_head_candidates(const Site& site, const Credentials& first, const Credentials& second);
// PRE-7, step 4: the rounds that the choice of victims may take.
Count reorder_rounds(const Site& site);
// PRE-7: a job that is not needed is still among the victims after the last round, when `needed`
// others are. `uneven`: they hold different numbers of the chosen nodes.
Term keeps_bystander(const Site& site, const Term& needed, const Term& uneven);

}  // namespace sverify

#pragma once

#include "encoder/overtaking.h"
#include "policies/promises/selection.h"

// Lower jobs that pass a promised one: what `starts_within` and `not_passed_after` share.
namespace sverify::promises {

// Those of `all` that can use a node of the victim's.
Submitters neighbours(const Site& site, const Submitter& victim, const Submitters& all);

// Calls `found` for each branch of the rules on which one of `rivals` delays the victim while it
// waits for one of `holders`. False if some branch has no name.
bool find_passings(const Site& site, OvertakingProof& obligations, const Submitter& victim,
                   const Submitters& rivals, const Submitters& holders,
                   const std::function<void(Gap, const Rivalry&)>& found);
// With the parties and the variant that policies/overtakers.h describes.
Suspect passing_suspect(const Inquiry& inquiry, const Promise& promise, Gap gap,
                        const Rivalry& rivalry, const EffectiveLimit* limit = nullptr);

struct Passing {
  Seconds age = 0;   // of the victim, when the rival starts
  Seconds wait = 0;  // that it must then exceed in all
};

// One round after the victim has aged, and failing that a loop.
void search_passing(const Inquiry& inquiry, const Promise& promise, const Suspect& suspect,
                    const Passing& passing, Solver& solver, const Offer& offer);

// A delay up to this is rounding (BF-6).
Seconds passing_tolerance(const Site& site);
// By then the jobs submitted at time zero have started.
Seconds after_fill(const Site& site);
// A wave that fills nodes, as several one-node jobs if one job may not be that wide.
Role filling_role(const Inquiry& inquiry, const Submitter& who, NodeClassId node_class);
// "running", or "running-b" among several.
std::string fill_name(std::size_t index, std::size_t count);

}  // namespace sverify::promises

#pragma once

#include <optional>
#include <vector>

#include "scheduler/offer.h"

// The select plugin: where a job fits in a scene (SEL-4 to SEL-13).
namespace sverify::scheduler {

// Valid until the cluster changes.
struct Placement {
  std::vector<Offer> picks;
  Try found_by;

  Bits nodes(int cluster_size) const;
};

// How a job is first tried when it is to start.
inline Try first_try(const Entry& entry) { return {.sharing = entry.sharing}; }
// Idle cores first, then those that the job may share.
std::optional<Placement> place(const Scene& scene, const Entry& entry, const Bits& nodes,
                               Try attempt);
// False if the job can only ever use idle cores.
bool may_share_cores(const Site& site, const Entry& entry);
// Leaves out nodes that are plainly too full for the job as things stand.
Bits nodes_with_room(const Cluster& cluster, const Entry& entry, Bits nodes);
// What the job would get of `nodes` if no job ran.
std::optional<Claim> claim_alone(const Cluster& cluster, const Entry& entry, const Bits& nodes);
// The same on all its eligible nodes, kept in the entry.
const std::optional<Claim>& claim_alone(const Cluster& cluster, const Entry& entry);

}  // namespace sverify::scheduler

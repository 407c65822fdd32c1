#pragma once

#include "policies/preemption/contests.h"

// The settings of preemption: where they are written, and how to take them away.
namespace sverify::preemption {

bool has_preempt_parameters(const Site& site);
Location type_location(const Site& site);
// The Preempt list or the tier that lets one job preempt the other.
Origin permission(const Site& site, const Credentials& preemptor);

void lift_suspension(Site& site);
void lift_grace_times(Site& site);
void lift_exempt_times(Site& site);

// REQUEUE wherever SUSPEND stands, and no GANG.
Remedy requeue_instead(const Site& site);
Remedy drop_grace_times(const Site& site);
// Sets each of these QOS's whole Preempt list.
std::vector<Edit> list_edits(const Site& site, const std::map<QosId, NameList>& lists);
// Adds it unless it is there.
void add_edit(std::vector<Edit>& edits, const Edit& edit);

}  // namespace sverify::preemption

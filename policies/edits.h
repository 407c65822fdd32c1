#pragma once

#include <string>
#include <vector>

#include "policies/property.h"

// Edits that the remedies of several causes share.
namespace sverify {

std::string hostlist_of(const Site& site, const std::vector<NodeId>& nodes);
// Sets an option of SchedulerParameters, or with no value removes it.
Edit scheduler_option(const std::string& name, std::optional<std::string> value);
Edit association_edit(const Association& row, const std::string& key, const std::string& value);
// Gives the limit another value, on the QOS or association that sets it.
Edit limit_edit(const Site& site, const EffectiveLimit& limit, const std::string& value);

// Lowers a default in each partition to what `fair` gives for its poorest node. `fair` gives
// kUnlimited for a node that asks for no change.
using FairDefault = std::function<Count(PartitionId, const NodeClass&)>;
Remedy fair_default(const Site& site, const std::string& key, Setting<Count> JobDefaults::*setting,
                    const FairDefault& fair, std::string cost);
// A default memory with which every CPU can be used.
Remedy memory_per_cpu(const Site& site);

// Those that change something.
std::vector<Remedy> with_edits(std::vector<Remedy> remedies);

}  // namespace sverify

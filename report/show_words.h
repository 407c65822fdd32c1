#pragma once

#include <string>
#include <vector>

#include "model/site.h"

// Settings in Slurm's own spelling, for the text and the JSON of `sverify show`.
namespace sverify {

// False for accounting data alone.
bool has_configuration(const Site& site);
// Moab always does.
inline bool enforces_limits(const Site& site) { return site.moab || *site.enforce.limits; }

// "64G" where that is exact, else "64000M"
std::string memory_text(Megabytes amount);
std::string minutes_text(Minutes time);
// "GrpTRES=mem=64G", "MaxWall=1-00:00:00"
std::string limit_text(const Limit& limit, bool of_qos);
// The same, with the entries of one TRES list together.
NameList limit_words(const std::vector<Limit>& limits, bool of_qos);
std::string mode_name(PreemptMode mode);
std::string state_name(PartitionState state);
std::string unit_name(AllocationUnit unit);
std::string over_subscribe_text(const OverSubscribe& setting);
// With the devices of one type together, whatever cores they are bound to.
NameList gres_words(const NodeClass& node_class);
std::string node_names(const Site& site, const NodeClass& node_class);
NameList flag_names(const Qos& qos);

// What differs from Slurm's defaults, as Key=value.
NameList partition_words(const Partition& partition);
NameList qos_words(const Qos& qos);

}  // namespace sverify

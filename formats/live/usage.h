#pragma once

#include "formats/text_file.h"
#include "model/live_state.h"

// What is in use. Each reader adds what `state` lacks so far, and says whether there was any.
namespace sverify::live {

// `scontrol show node` (SHO-7)
bool read_node_load(const TextFile& file, const Site& site, LiveState& state);
// `scontrol show licenses`
bool read_license_use(const TextFile& file, LiveState& state);
// `scontrol show reservation`. The site gains those of licences alone, counted from `zero`.
void read_reservations(const TextFile& file, Seconds zero, Site& site, LiveState& state);
// `sshare -l`
bool read_fair_shares(const TextFile& file, LiveState& state);
// `scontrol show assoc_mgr` (SHO-9)
bool read_limit_use(const TextFile& file, LiveState& state);

}  // namespace sverify::live

#pragma once

#include <string_view>

namespace sverify::conf {

// slurmctld's order of nodes: by name, with runs of digits compared as numbers, except that a run
// which starts with 0 is compared digit by digit. So n2 < n10, and n01 < n1.
bool node_before(std::string_view first, std::string_view second);

}  // namespace sverify::conf

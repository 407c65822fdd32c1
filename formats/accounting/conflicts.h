#pragma once

#include "formats/accounting/records.h"

namespace sverify::accounting {

// ACC-1: among listings of one form the first wins, so each contradiction gets a warning.
void warn_of_conflicts(const std::vector<Listing>& listings, Problems& problems);

}  // namespace sverify::accounting

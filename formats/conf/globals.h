#pragma once

#include "formats/conf/problems.h"
#include "formats/conf/statement.h"
#include "model/site.h"

namespace sverify::conf {

// The cluster-wide settings, with the defaults of site.release.
void read_globals(const Record& globals, Site& site, Problems& problems);

}  // namespace sverify::conf
